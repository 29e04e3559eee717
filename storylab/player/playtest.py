"""Plays a work automatically, and gives a verdict with the evidence."""

import atexit
import shutil
import tempfile
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from numbers import Real
from os import PathLike
from pathlib import Path

import pandas as pd

from storylab.errors import InputError, check_whole, quote
from storylab.player import output
from storylab.player.engines import StoryFormat, check_ready, open_engine
from storylab.player.explore import Explorer
from storylab.player.findings import Findings
from storylab.player.scene import MAX_SECONDS, MAX_STEPS, BrokenError, Engine, Mechanics
from storylab.player.structure import choice_table, passage_table, summarise
from storylab.player.transcript import full_transcript
from storylab.player.verdicts import judge
from storylab.player.vision import Vision, steer
from storylab.player.work import find_work
from storylab.text.spreadsheet import safe_csv

__all__ = ["Playtest", "check_ready", "playtest"]

_SHOWN_ERRORS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Playtest:
    """What playing a work showed. docs/player.md describes each table."""

    verdict: str
    reason: str
    transcript: str
    screenshots: list[Path]
    errors: pd.DataFrame
    structure: pd.Series
    passages: pd.DataFrame
    choices: pd.DataFrame
    refused: list[str]

    @property
    def out_of_budget(self) -> bool:
        """Whether play was cut short before any ending, so that the verdict is a lower bound."""
        return not self.structure["endings"] and self.structure["stopped"].startswith("max_")

    def summary(self) -> str:
        lines = [f"{self.verdict}: {self.reason}"]
        if self.verdict == "not-executed":
            return lines[0]
        measures = self.structure.dropna()
        for names in (
            ["endings", "dead_ends", "choices", "false_choices"],
            ["passages", "reached", "unreachable", "unexplored"],
        ):
            shown = (f"{n.replace('_', ' ')} {measures[n]:,}" for n in names if n in measures)
            lines.append(", ".join(shown).capitalize() + ".")
        if measures["note"]:
            lines.append(f"Note: {measures['note']}.")
        if not measures["complete"]:
            lines.append("Not every state was explored, so the work may hold more.")
        for error in self.errors.head(_SHOWN_ERRORS).itertuples():
            lines.append(f'Error in {error.passage}, by the path "{error.path}": {error.message}')
        if self.refused:
            lines.append(f"Requests refused: {len(self.refused)}, such as {self.refused[0]}")
        return "\n".join(lines)

    __repr__ = summary


def playtest(
    path: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    max_steps: int = MAX_STEPS,
    max_seconds: float = MAX_SECONDS,
    seed: int = 0,
    story_format: StoryFormat = None,
    vision: str | Vision | None = None,
) -> Playtest:
    """Explore an ink story, a Twine story or a browser game, with no network.

    A broken work gets a verdict. Only a missing tool or a wrong argument raises.

    Args:
        path: an .ink, ink .json, .twee or .html file, or a folder with index.html or Twee files.
        out: a folder for the summary, transcript, screenshots and tables.
        max_steps, max_seconds: the budget, counted from the work's opening.
        seed: fixes the explorer's choices and the work's own random numbers.
        story_format: the format.js that turns Twee into a page.
        vision: a model's name, or a function from a prompt and a PNG to an answer. It steers
            games drawn on a canvas.
    """
    check_whole("max_steps", max_steps, 1, 1_000_000)
    if not isinstance(max_seconds, Real) or not float(max_seconds) > 0:
        raise InputError(f"max_seconds must be a number above 0, not {quote(max_seconds)}.")
    work = find_work(path)
    folder = None if out is None else Path(out).expanduser()
    if folder:
        output.own_files(folder)
    model = _vision_model(vision)
    try:
        with closing(open_engine(work, seed, story_format)) as engine:
            found = _explore(engine, max_steps, max_seconds, int(seed), model)
    except BrokenError as error:
        found, result = Findings(), _not_executed(str(error))
    else:
        result = _result(found, engine)
    _keep(result, found, folder)
    return result


def _vision_model(vision: str | Vision | None) -> Vision | None:
    if isinstance(vision, str):
        from storylab.providers import vision_model

        return vision_model(vision)
    if vision is not None and not callable(vision):
        raise InputError(f"vision must be a model's name or a function, not {quote(vision)}.")
    return vision


def _explore(
    engine: Engine, max_steps: int, max_seconds: float, seed: int, vision: Vision | None
) -> Findings:
    explorer = Explorer(engine, max_steps, max_seconds, seed)
    opening = explorer.here.scene
    if not (opening.text or opening.has_canvas or any(o.is_choice for o in opening.options)):
        raise BrokenError(opening.errors[0] if opening.errors else "it shows nothing")
    return explorer.run(partial(steer, explorer, vision) if vision else None)


def _result(found: Findings, engine: Engine) -> Playtest:
    is_complete = found.stopped == "complete" and engine.is_exact
    passages = passage_table(found, engine.mechanics, is_complete)
    errors = [(message, passage, step.path) for (message, passage), step in found.errors.items()]
    return Playtest(
        *judge(found, is_complete),
        transcript=full_transcript(found),
        screenshots=[],
        errors=_error_table(errors),
        structure=summarise(found, passages, is_complete, engine.note),
        passages=passages,
        choices=choice_table(found, engine.mechanics),
        refused=engine.refused,
    )


def _not_executed(problem: str) -> Playtest:
    nothing = Findings(stopped="not executed")
    passages = passage_table(nothing, Mechanics(), is_complete=False)
    structure = summarise(nothing, passages, is_complete=False, note="")
    structure[["errors", "note"]] = 1, "the work did not run"
    return Playtest(
        "not-executed",
        f"The work did not run: {problem.rstrip('.')}.",
        transcript="",
        screenshots=[],
        errors=_error_table([(problem, "", "")]),
        structure=structure,
        passages=passages,
        choices=choice_table(nothing, Mechanics()),
        refused=[],
    )


def _error_table(rows: list[tuple[str, str, str]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["message", "passage", "path"], dtype="str")


def _keep(result: Playtest, found: Findings, folder: Path | None) -> None:
    pictures = {
        f"screenshot-{number:02}-{kind}.png": png
        for number, (kind, png) in enumerate(found.screenshots, start=1)
    }
    files = dict(pictures)
    if folder:
        files["summary.txt"] = (result.summary() + "\n").encode()
        files["transcript.txt"] = result.transcript.encode()
        for name in ("errors", "passages", "choices"):
            files[f"{name}.csv"] = safe_csv(getattr(result, name)).encode()
    elif pictures:
        folder = Path(tempfile.mkdtemp(prefix="storylab-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if folder:
        output.save(folder, files, replace=True)
        result.screenshots.extend(folder / name for name in pictures)
