"""Which maker a model's name points to."""

import re
from typing import NamedTuple


class Family(NamedTuple):
    distinct: str  # names that mean the model or its maker wherever they stand
    common: str = ""  # names that a character, an animal or a wind may have too


FAMILIES = {
    "openai": Family(r"open-?ai|(?:chat|distil)?gpt|dall[-·]?e", r"sora|codex|o[134]"),
    "anthropic": Family(r"anthropic(?! principle)", r"claude|opus|sonnet|haiku"),
    "google": Family(r"deepmind|synthid", r"google|gemini|gemma|bard|imagen|veo|lyria"),
    "meta": Family(r"musicgen|codellama", r"meta|llama"),
    "mistral": Family(r"mistralai|mixtral|codestral|ministral|pixtral", r"mistral|magistral"),
    "alibaba": Family(r"qwen|qwq|tongyi", r"alibaba"),
    "deepseek": Family(r"deepseek"),
    "xai": Family(r"x\.?ai", r"grok"),
    "microsoft": Family("", r"microsoft|phi|copilot"),
    "huggingface": Family(r"hugging ?face(?:tb)?|smollm"),
    "moonshot": Family(r"moonshotai", r"moonshot|kimi"),
    "zhipu": Family(r"zhipu|(?:chat)?glm"),
    "cohere": Family(r"cohereforai", r"cohere"),
    "perplexity": Family("", r"perplexity|sonar"),
    "stability": Family(r"stable[- ](?:diffusion|audio)|stabilityai|sdxl"),
    "midjourney": Family(r"midjourney"),
    "suno": Family("", r"suno"),
    "udio": Family(r"udio"),
}
_PATTERNS = {
    name: re.compile(rf"(?<![a-z])(?:{'|'.join(filter(None, [name, *family]))})(?![a-z])")
    for name, family in FAMILIES.items()
}


def family_of(model: str) -> str:
    """The maker, if the name's last part shows it; otherwise that part's first word.

    The provider does not count: ``openai/my-llama`` is a Llama behind OpenAI's protocol.
    """
    name = model.rpartition("/")[2].casefold().strip()
    found = {match.start(): family for family, p in _PATTERNS.items() if (match := p.search(name))}
    word = re.match(r"[^\W\d_]{3,}", name)
    return found[min(found)] if found else word[0] if word else name
