"""Chooses the engine for a work, and checks that its tools are there."""

import os
import shutil
from importlib.util import find_spec
from os import PathLike

from storylab.errors import MissingError, check_choice, check_whole, missing_extra
from storylab.player.ink import InkEngine
from storylab.player.ink_compiler import compile_ink, find_compiler
from storylab.player.scene import Engine
from storylab.player.twee import build_page, read_format
from storylab.player.work import KINDS, Work, read_bytes, read_source

StoryFormat = str | PathLike[str] | None
_CHROMIUMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def check_ready(suffix: str, story_format: StoryFormat = None) -> None:
    """Raise what playing a file with this suffix would raise for a missing tool."""
    check_choice("suffix", suffix.lower(), KINDS)
    kind = KINDS[suffix.lower()]
    if not find_spec("bink" if kind in (".ink", ".json") else "playwright"):
        raise missing_extra(f"Playing {kind} files", "player")
    if kind == ".ink":
        find_compiler()
    if kind in (".twee", ".html"):
        _find_chromium()
    if kind == ".twee":
        read_format(story_format)


def open_engine(work: Work, seed: int, story_format: StoryFormat) -> Engine:
    check_whole("seed", seed, 0, 2**31 - 1)
    seed = int(seed)
    check_ready(work.kind, story_format)
    if work.kind == ".ink":
        return InkEngine(compile_ink(work), seed)
    if work.kind == ".json":
        return InkEngine(read_source(work.files[0]), seed)

    from storylab.player.web import WebEngine

    if work.kind == ".twee":
        html, note = build_page(work, read_format(story_format))
    else:
        html, note = read_bytes(work.files[0]).decode("utf-8-sig", "replace"), ""
    return WebEngine(_find_chromium(), work, html, seed, note)


def _find_chromium() -> str:
    chosen = os.environ.get("STORYLAB_CHROMIUM")
    for name in [chosen] if chosen else _CHROMIUMS:
        if found := shutil.which(name):
            return found
    raise MissingError(
        "Playing in a browser needs Chromium or Chrome. Put it on PATH (apt install chromium), or "
        "set STORYLAB_CHROMIUM to the program."
    )
