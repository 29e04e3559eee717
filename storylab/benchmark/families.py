"""Which maker a model's name points to."""

import re
from typing import NamedTuple


class Family(NamedTuple):
    distinct: str  # names that mean the model or its maker wherever they stand
    common: str = ""  # names that a character, an animal or a wind may have too


FAMILIES = {
    "openai": Family(r"open-?ai|(?:chat|distil)?gpt|dall[-·]?e", r"sora|codex|o[13-9]"),
    "anthropic": Family(r"anthropic(?! (?:principle|reasoning|bias))", r"claude|opus|sonnet|haiku"),
    "google": Family(
        r"deepmind|synthid|(?:code|med|pali)gemma", r"google|gemini|gemma|bard|imagen|veo|lyria"
    ),
    "meta": Family(r"musicgen|(?:code|tiny)llama", r"meta|llama"),
    "mistral": Family(r"mistralai|(?:mix|codes|devs|minis|pix|vox)tral", r"mistral|magistral"),
    "alibaba": Family(r"qwen|qwq|tongyi", r"alibaba"),
    "deepseek": Family(r"deepseek"),
    "xai": Family(r"(?-i:xAI)|(?<=//)x\.ai", r"grok|x[.-]?ai"),
    "microsoft": Family("", r"microsoft|phi|copilot"),
    "huggingface": Family(r"hugging ?face(?:tb)?|smollm"),
    "moonshot": Family(r"moonshotai", r"moonshot|kimi"),
    "zhipu": Family(r"zhipu|(?:chat)?glm"),
    "cohere": Family(r"cohereforai|command-r", r"cohere"),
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
    """The maker that the name's last part shows, or the part before; otherwise its first word."""
    *_, owner, name = ["", *model.strip().split("/")]
    # Any model may be served through OpenAI's protocol.
    owner = "" if owner.casefold().startswith("openai") else owner
    word = re.match(r"[^\W\d_]{3,}", name)
    return _maker(name) or _maker(owner) or (word[0] if word else name).casefold()


def stated_family(family: str) -> str:
    """A family as a user wrote it: "Claude" is anthropic, but "lab-a" is not "lab-b"."""
    return _maker(family) or family.strip().casefold()


def _maker(name: str) -> str:
    for spelling in (name.casefold(), re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()):
        found = {m.start(): family for family, p in _PATTERNS.items() if (m := p.search(spelling))}
        if found:
            return found[min(found)]
    return ""
