"""Run notebooks and write their report."""

import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
from tqdm import tqdm

from storylab.errors import InputError, MissingError, check_choice
from storylab.parameters import DATA_CHOICES
from storylab.reproduce.execute import execute
from storylab.reproduce.index import INDEX, render_index
from storylab.reproduce.manifest import (
    MANIFEST,
    describe,
    describe_unrun,
    owned_files,
    read_manifest,
    write_manifest,
)
from storylab.reproduce.notebook import assign_parameters, find_notebooks
from storylab.reproduce.publish import publish, refuse_foreign


def run_report(
    notebooks: str | Path | Sequence[str | Path] = (),
    data: str = "sample",
    out: str | Path | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> Path:
    """Run notebooks and write their tables, figures, manifest and page. Returns the page's path.

    Nothing in ``out`` changes unless every notebook succeeds. The results of notebooks that are
    not run again stay, as do files that storylab did not write. A notebook that lacks an extra or
    word vectors is passed over, and the page says how to get them.

    Args:
        notebooks: shipped notebooks' names, or paths. By default, the shipped ones that
            take all the parameters.
        data: ``"sample"`` or ``"open"``.
        out: by default ``reports/<data>``, or ``reports/custom`` for other data or parameters.
        parameters: each goes to the notebooks that declare it; text takes the declared type.
    """
    parameters = dict(parameters or {})
    for name in {"data", "out"} & set(parameters):
        raise InputError(f"Set {name} with --{name}, not as a parameter.")
    check_choice("data", data, DATA_CHOICES)
    chosen = find_notebooks([notebooks] if isinstance(notebooks, str | Path) else notebooks)
    if not notebooks:
        # Naming a file of edits asks for the notebooks that read one.
        chosen = [each for each in chosen if set(parameters) <= set(each.parameters)] or chosen
    assigned = assign_parameters(chosen, parameters)
    folder = _checked(Path(out or Path("reports", "custom" if parameters else data)).expanduser())

    with tempfile.TemporaryDirectory(prefix="storylab-") as scratch:
        finished, entries, unrun = Path(scratch), {}, []
        progress = tqdm(chosen, "Running notebooks", leave=False, disable=None)
        for notebook, values in zip(progress, assigned, strict=True):
            if "data" in notebook.parameters:
                values = {"data": data, **values}
            home = finished / notebook.name
            home.mkdir()
            try:
                executed = execute(notebook, values, home)
            except MissingError as error:
                tqdm.write(f"storylab: {notebook.name} was not run. {error}", sys.stderr)
                unrun.append((notebook, str(error)))
                shutil.rmtree(home)
                continue
            nbformat.write(executed, home / notebook.path.name)
            entries[notebook.name] = describe(notebook, executed, values, home)

        if not out and not all(entry["public"] for entry in entries.values()):
            # The open report is kept in git, where nothing from a private file may land.
            folder = _checked(Path("reports", "custom"))
        earlier = read_manifest(folder)
        replaced = owned_files({name: earlier[name] for name in earlier if name in entries})
        homes = dict.fromkeys(earlier, folder) | dict.fromkeys(entries, finished)
        for notebook, cure in unrun:
            kept = earlier.get(notebook.name) or describe_unrun(notebook)
            entries[notebook.name], homes[notebook.name] = kept | {"missing": cure}, folder
        entries = earlier | {notebook.name: entries[notebook.name] for notebook in chosen}
        write_manifest(finished, entries)
        (finished / INDEX).write_text(render_index(entries, homes), "utf-8")
        publish(finished, folder, replaced | ({INDEX, MANIFEST} if earlier else set()))
    return folder / INDEX


def _checked(folder: Path) -> Path:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the report.")
    refuse_foreign(folder, [INDEX], [INDEX] if read_manifest(folder) else [])
    return folder
