"""``storylab play`` and ``storylab playtest``."""

import re
from pathlib import Path
from typing import Annotated

import typer

from storylab.player.scene import MAX_SECONDS, MAX_STEPS

commands = typer.Typer()

Work = Annotated[
    Path,
    typer.Argument(
        metavar="PATH",
        help="An .ink, ink .json, .twee or .html file, or a folder with index.html or Twee files.",
    ),
]
Seed = Annotated[int, typer.Option(help="Fixes the work's random numbers.")]
StoryFormat = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The format.js that turns Twee into a page.")
]


@commands.command()
def play(
    work: Work,
    path: Annotated[
        str | None, typer.Option(metavar='"0 1 1"', help="Replay these choices without asking.")
    ] = None,
    seed: Seed = 0,
    story_format: StoryFormat = None,
) -> None:
    """Play a story in the terminal, or replay a path. Type a number, or q to leave."""
    from storylab.player import replay

    if path is not None:
        _show(replay.play(work, path, seed=seed, story_format=story_format).transcript)
        return
    result = replay.converse(work, _ask, _show, seed=seed, story_format=story_format)
    _show(f'To replay: --path "{result.path}"' if result.passage else result.transcript)


@commands.command()
def playtest(
    work: Work,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save the transcript, screenshots, errors and graph."),
    ] = None,
    max_steps: Annotated[int, typer.Option(help="The most actions to take.")] = MAX_STEPS,
    max_seconds: Annotated[float, typer.Option(help="The most time to explore for.")] = MAX_SECONDS,
    seed: Seed = 0,
    story_format: StoryFormat = None,
    vision: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A model that steers canvas games.")
    ] = None,
) -> None:
    """Explore a story or game with no network, and print the verdict and its structure."""
    from storylab.player import output
    from storylab.player.playtest import playtest

    result = playtest(
        work,
        out=out,
        max_steps=max_steps,
        max_seconds=max_seconds,
        seed=seed,
        story_format=story_format,
        vision=vision,
    )
    _show(result.summary())
    if out and len(result.passages):
        from storylab.report.graph import graph_files

        output.save(out.expanduser(), graph_files(result.passages, result.choices), replace=False)


def _ask() -> str | None:
    try:
        answer = input("? ")
    except EOFError:
        return None
    return None if answer.strip().lower() in ("q", "quit") else answer


def _show(text: str) -> None:
    # The work wrote this text, and control characters would let it command the terminal.
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), end="\n\n")
