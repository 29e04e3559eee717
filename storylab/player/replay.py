"""Plays a work one action at a time: from a recorded path, or for a person at a terminal."""

import re
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from os import PathLike

from storylab.errors import InputError, located, quote
from storylab.player.engines import StoryFormat, open_engine
from storylab.player.scene import Action, BrokenError, Scene
from storylab.player.trail import Step, take
from storylab.player.transcript import playthrough, told
from storylab.player.work import find_work

_ACTION = re.compile(r"click:\d+,\d+|[^\s,]+")
_FREE_MOVE = re.compile(r"wait|click:\d{1,4},\d{1,4}|key:\w{1,20}|type:.{1,200}")


@dataclass(frozen=True, repr=False)
class Play:
    """Where a path led. ``errors`` holds every error on the way."""

    transcript: str
    path: str
    passage: str
    options: list[str]
    errors: list[str]
    ended: bool

    def __repr__(self) -> str:
        return self.transcript


def play(
    path: str | PathLike[str],
    choices: str | Iterable[Action] = (),
    *,
    seed: int = 0,
    story_format: StoryFormat = None,
) -> Play:
    """Replay a path, such as "0 1 1" or [0, 1, 1], with the seed of the playtest that found it."""
    words = _ACTION.findall(choices) if isinstance(choices, str) else list(map(str, choices))
    numbered = enumerate(words, start=1)

    def recorded(step: Step) -> Action | None:
        for number, word in numbered:
            with located(f"Step {number} of the path"):
                return _action(word, step)
        return None

    return _play(path, recorded, seed, story_format)


def converse(
    path: str | PathLike[str],
    ask: Callable[[], str | None],
    show: Callable[[str], None],
    *,
    seed: int = 0,
    story_format: StoryFormat = None,
) -> Play:
    """Show each scene and ask what to do, until nothing is on offer or ``ask`` gives None."""

    def chosen(step: Step) -> Action | None:
        show(told(step))
        while _is_open(step.scene) and (answer := ask()) is not None:
            try:
                return _action(answer.strip(), step)
            except InputError as error:
                show(str(error))
        return None

    return _play(path, chosen, seed, story_format)


def _play(
    path: str | PathLike[str],
    choose: Callable[[Step], Action | None],
    seed: int,
    story_format: StoryFormat,
) -> Play:
    try:
        with closing(open_engine(find_work(path), seed, story_format)) as engine:
            step = Step(engine.start())
            while (action := choose(step)) is not None:
                step = take(engine, step, action)
    except BrokenError as error:
        return Play(f"[error] {error}", "", "", [], [str(error)], ended=False)
    return Play(
        playthrough(step),
        step.path,
        step.scene.passage,
        [option.label for option in step.scene.options],
        [message for earlier in step.history() for message in earlier.scene.errors],
        bool(step.scene.ending),
    )


def _is_open(scene: Scene) -> bool:
    return bool(scene.options) or scene.has_canvas


def _action(word: str, step: Step) -> Action:
    count = len(step.scene.options)
    if re.fullmatch(r"[0-9]{1,6}", word) and int(word) < count:
        return int(word)
    if _FREE_MOVE.fullmatch(word) and not step.is_fatal and not step.scene.saved:
        return word
    offer = f"Choose from 0 to {count - 1}" if count else "Play has stopped by then"
    raise InputError(f"{quote(word)} is not on offer. {offer}.")
