"""``storylab serve``."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def serve(
    page: Annotated[str, typer.Argument(metavar="studio|dashboard|benchmark")],
    config: Annotated[
        Path, typer.Argument(metavar="CONFIG", help="The study's or the benchmark's YAML file.")
    ],
    port: Annotated[
        int | None, typer.Option(metavar="N", help="Default: 8866, 8867 or 8868.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on.")
    ] = "127.0.0.1",
    rater: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Make a link for a blind rater. Repeatable."),
    ] = None,
) -> None:
    """Serve a page for writers or raters, and print each person's private link."""
    from storylab.apps.serve import serve

    serve(page, config, port, host, rater or [])
