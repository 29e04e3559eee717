"""``storylab play`` and ``storylab playtest``."""

import typer

commands = typer.Typer()
