"""What every engine shows the explorer, whatever the format."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

# An option's position from zero, or a free move such as "click:120,300" or "key:ArrowUp".
Action = int | str
WAIT = "wait"
MAX_STEPS = 20_000
MAX_SECONDS = 60.0
MAX_TEXT = 20_000
SCREEN = {"width": 1024, "height": 768}


class BrokenError(Exception):
    """The work cannot be loaded, or had to be stopped. The message names no folder."""


class Option(NamedTuple):
    label: str
    key: str  # the same wherever the work offers this option again
    target: str = ""  # the passage that the source says it leads to
    is_choice: bool = True  # False for the player's guesses: waiting, keys, typed words


@dataclass(frozen=True, slots=True)
class Scene:
    """The work at rest, waiting for the player."""

    route: tuple[str, ...]  # the passages passed since the last action, in order
    text: str
    options: tuple[Option, ...] = ()
    state: str = ""  # equal only where the work would go on alike
    outcome: str = ""  # equal after two choices that made no difference; "" if unknown
    view: str = ""  # equal where the player sees the same
    facts: frozenset[tuple[str, str]] = frozenset()  # variables and their values
    errors: tuple[str, ...] = ()
    ending: str = ""  # which ending this is, if any
    saved: str | None = None  # lets the engine come back without replaying
    has_canvas: bool = False

    @property
    def passage(self) -> str:
        return self.route[-1]


@dataclass(frozen=True)
class Mechanics:
    """What the source says before anything is played. A browser game declares no passages."""

    links: Mapping[str, list[str]] = field(default_factory=dict)  # every passage's targets
    reads: Mapping[str, set[str]] = field(default_factory=dict)  # and the variables it reads
    cut_off: frozenset[str] = frozenset()  # passages that nothing in the source leads to
    helpers: frozenset[str] = frozenset()  # passages shown inside others, never visited


class Engine(Protocol):
    mechanics: Mechanics
    patience: int  # steps without anything new after which exploring stops
    is_exact: bool  # whether trying every option in every state shows all there is
    note: str  # what a reader of the results should know
    refused: list[str]  # addresses and files that the work asked for in vain

    def start(self) -> Scene: ...

    def act(self, scene: Scene, action: Action) -> Scene:
        """Act in the latest scene, or in any that is ``saved``."""

    def screenshot(self) -> bytes | None: ...

    def close(self) -> None: ...


def digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=10).hexdigest()
