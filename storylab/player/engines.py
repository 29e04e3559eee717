"""Chooses the engine for a work, and checks that its tools are there."""

from importlib.util import find_spec
from os import PathLike

from storylab.errors import check_choice, check_whole, missing_extra
from storylab.player.ink import InkEngine
from storylab.player.ink_compiler import compile_ink, find_compiler
from storylab.player.scene import Engine
from storylab.player.work import KINDS, Work, read_source

StoryFormat = str | PathLike[str] | None


def check_ready(suffix: str, story_format: StoryFormat = None) -> None:
    """Raise what playing a file with this suffix would raise for a missing tool."""
    check_choice("suffix", suffix.lower(), KINDS)
    kind = KINDS[suffix.lower()]
    if not find_spec("bink" if kind in (".ink", ".json") else "playwright"):
        raise missing_extra(f"Playing {kind} files", "player")
    if kind == ".ink":
        find_compiler()


def open_engine(work: Work, seed: int, story_format: StoryFormat) -> Engine:
    check_whole("seed", seed, 0, 2**31 - 1)
    seed = int(seed)
    check_ready(work.kind, story_format)
    if work.kind == ".ink":
        return InkEngine(compile_ink(work), seed)
    return InkEngine(read_source(work.files[0]), seed)
