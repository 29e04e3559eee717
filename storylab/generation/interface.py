"""What a model must offer to suggest entries, and finding one by its import path."""

import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from storylab.errors import InputError, MissingError, check_choice, quote
from storylab.generation.story import Entry, Story
from storylab.text.sentences import split_sentences

SENTENCES = 4
SHIPPED = {
    "gpt2": "storylab.generation.gpt2:Gpt2",
    "inspect": "storylab.generation.chat:Chat",
    "retrieval": "storylab.generation.retrieval:Retrieval",
}


class Request(NamedTuple):
    story: Story  # so far
    entry: Entry  # the one to write: its character and cards, with no text
    data: Any = None  # what preprocess returned for the story
    seed: int = 0


@runtime_checkable
class Model(Protocol):
    """A class that takes no arguments. It need not inherit from this one."""

    def startup(self, properties: Mapping[str, Any]) -> object:
        """Load, once. Raise or return False on failure."""

    def shutdown(self) -> object:
        """Release what ``startup`` took."""

    def preprocess(self, story: Story, data: Any = None) -> Any:
        """Anything worth keeping about a story so far. ``data`` is the last result for it."""

    def generate(self, requests: Sequence[Request]) -> Sequence[str]:
        """A text for each request. An empty one counts as a failure."""


def load_model(path: str, properties: Mapping[str, Any] | None = None) -> Model:
    """Start ``gpt2``, ``inspect``, ``retrieval`` or your own ``package.module:Class``."""
    try:
        model = pkgutil.resolve_name(SHIPPED.get(path, path))()
    except MissingError:
        raise
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(
            f"No model {quote(path)} ({error}). Give {', '.join(SHIPPED)} or package.module:Class."
        ) from None
    if not isinstance(model, Model):
        raise InputError(f"{quote(path)} needs startup, shutdown, preprocess and generate methods.")
    if model.startup(dict(properties or {})) is False:
        raise InputError(f"{quote(path)} did not start.")
    return model


def first_sentences(text: str, n: int = SENTENCES) -> str:
    return "".join(split_sentences(text.strip())[:n]).rstrip()


def known_properties(properties: Mapping[str, Any], *names: str) -> None:
    for name in properties:
        check_choice("property", name, names)
