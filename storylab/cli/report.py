"""``storylab report``."""

from pathlib import Path
from typing import Annotated

import typer

import storylab
from storylab.errors import InputError, quote

commands = typer.Typer()


# Typer has no repeatable option of two values, so -p arrives among the arguments.
@commands.command(context_settings={"ignore_unknown_options": True})
def report(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NOTEBOOK]... [-p NAME VALUE]...",
            help="Notebooks by name or path (default: all), and values for their parameters.",
        ),
    ] = None,
    data: Annotated[
        str, typer.Option(metavar="sample|open", help="The synthetic sample, or open datasets.")
    ] = "sample",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Default: reports/DATA, or reports/custom with -p."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Also run what has not changed.")] = False,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Notebooks at once. Default: one a core.")
    ] = None,
) -> None:
    """Run notebooks and write DIR/index.html, with every table and figure.

    For example: storylab report storium_table5 -p edits my_edits.csv
    """
    notebooks, parameters = _split_parameters(arguments or [])
    print(storylab.run_report(notebooks, data, out, parameters, force=force, jobs=jobs))


@commands.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Copy the notebooks into DIR, to edit."""
    from storylab.resources import NOTEBOOKS, copy_shipped

    copy_shipped(sorted(NOTEBOOKS.glob("*.ipynb")), folder)
    print(f"Open them with: jupyter lab {folder}")


def _split_parameters(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    notebooks, parameters = [], {}
    words = iter(arguments)
    for word in words:
        if word == "-p":
            name, value = next(words, None), next(words, None)
            if name is None or value is None:
                raise InputError("-p needs a name and a value, as in -p n_boot 2000.")
            if name in parameters:
                raise InputError(f"-p {name} is given twice. Write a list with commas: a,b.")
            parameters[name] = value
        elif word.startswith("-"):
            raise InputError(f"Unknown option {quote(word)}. See storylab report --help.")
        else:
            notebooks.append(word)
    return notebooks, parameters
