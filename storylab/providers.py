"""Calls to models through Inspect, and what came of each."""

import asyncio
import base64
import os
import re
import threading
from collections.abc import Callable, Coroutine, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from storylab.errors import InputError, missing_extra, quote

Result = TypeVar("Result")

# Providers whose own web search Inspect can switch on.
SEARCHING_PROVIDERS = (
    *("anthropic", "google", "grok", "mistral"),
    *("openai", "openrouter", "perplexity"),
)
# Inspect's own default is to wait and retry without end.
_PATIENCE = {"max_retries": 6, "attempt_timeout": 1200}
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_SECRET_IN_URL = re.compile(r"(?<=://)[^/\s]{1,300}(?=@)|(?<=key=)[\w.-]+", re.IGNORECASE)
_MASKED_SECRET = re.compile(r"[\w-]{0,12}\*{4,200}[\w-]{0,8}")
# Some chat templates open the tag in the prompt, so that the reply only closes it, on a line of
# its own. Elsewhere the tag is part of the answer.
_THINKING = re.compile(
    r"\A(?:\s*<(think|thinking)>.*?(?:</\1>|\Z)|(?:(?!<think>).)*?^</think>$)",
    re.DOTALL | re.MULTILINE,
)
_DECLINES = re.compile(
    r"(?:(?:I['’]m sorry|I am sorry|Sorry|I apologi[sz]e|Unfortunately)[,.]? (?:but )?)?"
    r"I(?: can['’]?t| cannot| won['’]t| will not| must decline to|(?:['’]m| am) (?:unable|not "
    r"able) to) (?:(?:help|assist)(?: you)? with(?: \w+ing)?|comply with|fulfil+|write|create"
    r"|generate|produce|provide|continue with) (?:content|a story|stories|(?:that|this|such|your)"
    r"(?: (?:an? |\w+ of |\w+ )?(?:request|story|scene|content|material|task|for you|as|because)"
    r"|(?! \w)))\b"
)
_LONGEST_REFUSAL = 600


class Media(NamedTuple):
    type: str  # such as image/png
    content: bytes

    @property
    def kind(self) -> str:
        return self.type.partition("/")[0]

    @property
    def uri(self) -> str:
        return f"data:{self.type};base64,{base64.b64encode(self.content).decode()}"


class Message(NamedTuple):
    role: str  # system, user or assistant
    text: str
    media: Sequence[Media] = ()


class Reply(NamedTuple):
    outcome: str  # ok, truncated, runaway-thinking, refused, empty or error
    text: str = ""
    detail: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    media: Sequence[Media] = ()
    search: str = ""  # if web search was asked for: used, unused or unavailable


def connect(
    name: str,
    base_url: str | None = None,
    settings: Mapping[str, Any] | None = None,
    arguments: Mapping[str, Any] | None = None,
) -> Any:
    """Inspect's model of this name. A missing key or provider package shows here."""
    try:
        from inspect_ai.model import GenerateConfig, get_model
    except ImportError:
        raise missing_extra("Calling a model", "benchmark") from None
    try:
        config = GenerateConfig(**{**_PATIENCE, **(settings or {})})
        return get_model(name, config=config, base_url=base_url, **(arguments or {}))
    except Exception as error:
        cause = re.sub(r"\[/?(?:bold|blue)\]", "", " ".join(without_secrets(str(error)).split()))
        raise InputError(f"The model {quote(name)} cannot be used: {cause}") from None


async def ask(
    model: Any, messages: Sequence[Message], search: bool = False, **settings: Any
) -> Reply:
    """One call, with Inspect's retries. A failure is an outcome, never an exception."""
    from inspect_ai.model import GenerateConfig

    tools = []
    if search:
        from inspect_ai.tool import web_search

        tools.append(web_search())
    try:
        chat = [_for_inspect(message) for message in messages]
        output = await model.generate(chat, tools=tools, config=GenerateConfig(**settings))
    except Exception as error:
        # tenacity wraps the last failure once the retries are spent.
        cause = error.last_attempt.exception() if hasattr(error, "last_attempt") else error
        lines = without_secrets(f"{type(cause).__name__}: {cause}").splitlines()
        # Inspect puts the whole request, with the rated work, between its first and last lines.
        return Reply("error", detail=" ".join(dict.fromkeys([lines[0][:300], lines[-1][:500]])))
    reply = _reply(output, search)
    if search and output.choices and output.message.tool_calls:
        # The model wants us to search for it, so its provider has no search of its own.
        again = await ask(model, messages, **settings)
        return again._replace(
            search="unavailable",
            input_tokens=again.input_tokens + reply.input_tokens,
            output_tokens=again.output_tokens + reply.output_tokens,
        )
    return reply


def redact(text: str) -> str:
    """Text without the environment's keys, which providers echo in their errors."""
    for name, value in os.environ.items():
        if len(value) >= 8 and _SECRET_NAME.search(name) and not value.isalpha():
            text = text.replace(value, "[key]")
    return text


def wait_for(work: Coroutine[Any, Any, Result]) -> Result:
    """Run a coroutine from any thread, a notebook's included. An interrupt cancels it."""
    future = asyncio.run_coroutine_threadsafe(work, _loop())
    try:
        return future.result()
    finally:
        future.cancel()


def vision_model(name: str) -> Callable[[str, bytes], str]:
    """A function from a prompt and a PNG to the model's answer, which is empty if it failed."""
    model = connect(name)

    def look(prompt: str, png: bytes) -> str:
        return wait_for(ask(model, [Message("user", prompt, [Media("image/png", png)])])).text

    return look


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for the process: Inspect's clients and semaphores belong to the first loop they meet."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="storylab-models", daemon=True).start()
    return loop


def _for_inspect(message: Message) -> Any:
    from inspect_ai import model

    kinds = {
        "image": lambda uri: model.ContentImage(image=uri),
        "audio": lambda uri: model.ContentAudio(audio=uri, format="mp3"),
        "video": lambda uri: model.ContentVideo(video=uri, format="mp4"),
    }
    media: list[Any] = [kinds[each.kind](each.uri) for each in message.media]
    content = [*media, model.ContentText(text=message.text)] if media else message.text
    return getattr(model, f"ChatMessage{message.role.title()}")(content=content)


def _reply(output: Any, search: bool) -> Reply:
    content = output.message.content if output.choices else ""
    parts = [] if isinstance(content, str) else content
    stop = output.stop_reason if output.choices else "stop"
    usage = output.usage.model_dump(exclude_none=True) if output.usage else {}
    whole = redact(output.completion).encode(errors="replace").decode()
    text = _THINKING.sub("", whole).strip()
    images = (re.fullmatch(r"data:(.+);base64,(.*)", p.image) for p in parts if p.type == "image")
    media = [Media(found[1], base64.b64decode(found[2])) for found in images if found]
    thought = whole.strip() != text or usage.get("reasoning_tokens")
    thought = thought or any(part.type == "reasoning" for part in parts)
    declined = len(text) <= _LONGEST_REFUSAL and _DECLINES.match(text)
    if stop == "content_filter" or declined or any(getattr(p, "refusal", False) for p in parts):
        outcome = "refused"
    elif output.error or (stop == "model_length" and not usage.get("output_tokens")):
        # For a prompt that is too long, Inspect gives the provider's error as the completion.
        return Reply("error", detail=without_secrets(output.error or text)[:500])
    elif stop in ("max_tokens", "model_length"):
        outcome = "truncated" if text else "runaway-thinking" if thought else "empty"
    else:
        outcome = "ok" if text or media else "empty"
    searched = any(
        not part.error if part.type == "tool_use" else getattr(part, "citations", None)
        for part in parts
    )
    return Reply(
        outcome,
        text,
        input_tokens=sum(count for name, count in usage.items() if name.startswith("input_")),
        output_tokens=usage.get("output_tokens", 0),
        media=media,
        search=("used" if searched else "unused") if search else "",
    )


def without_secrets(error: str) -> str:
    """An error may also hold a key in a URL, or the two ends of one."""
    return _MASKED_SECRET.sub("[key]", _SECRET_IN_URL.sub("[key]", redact(error)))
