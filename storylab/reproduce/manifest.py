"""The record of what a report was made from, and which files belong to it."""

import json
import platform
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any

import nbformat

from storylab import __version__
from storylab.errors import InputError
from storylab.reproduce.notebook import Notebook, title_of
from storylab.resources import METADATA_KEY, sha256

MANIFEST = "manifest.json"
FORMAT = 1
_LIBRARIES = (
    "numpy",
    "pandas",
    "pyarrow",
    "scipy",
    "numba",
    "statsmodels",
    "matplotlib",
    "papermill",
)

Entry = dict[str, Any]


def describe(
    notebook: Notebook, executed: nbformat.NotebookNode, parameters: dict[str, Any], folder: Path
) -> Entry:
    """One notebook's entry, once its files are in ``folder``."""
    records = [record_of(output) for cell in executed.cells for output in cell.get("outputs", [])]
    sources = [record for record in records if "provenance" in record]
    defaults = {name: each.default for name, each in notebook.parameters.items() if name != "out"}
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {
        "notebook": notebook.path.name,
        "notebook_sha256": sha256(notebook.path),
        "provenance": [record["provenance"] for record in sources],
        "public": bool(sources) and all(record["public"] for record in sources),
        "inputs": [found for record in records for found in record.get("inputs", [])],
        "parameters": defaults | parameters,
        "versions": {"storylab": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        # An executed notebook holds its run's times, so its hash would never repeat.
        "outputs": {
            path.relative_to(folder).as_posix(): None if path.suffix == ".ipynb" else sha256(path)
            for path in files
        },
    }


def describe_unrun(notebook: Notebook) -> Entry:
    title = title_of(notebook.content.cells, notebook.name)
    return {"notebook": notebook.path.name, "title": title, "provenance": [], "outputs": {}}


def record_of(output: nbformat.NotebookNode) -> dict[str, Any]:
    """What a ``Page`` noted in a cell's output."""
    return output.get("metadata", {}).get(METADATA_KEY, {})


def read_manifest(folder: Path) -> dict[str, Entry]:
    """The entries of the report in a folder, if it holds one."""
    path = folder / MANIFEST
    if not path.exists():
        return {}
    try:
        manifest = json.loads(path.read_text("utf-8"))
        entries, found = manifest["notebooks"], manifest["storylab_report"]
        files = [PurePosixPath(file) for file in owned_files(entries)]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not a storylab manifest. Choose another folder.") from None
    if found != FORMAT:
        raise InputError(f"{path} is from a later storylab. Upgrade, or choose another folder.")
    if any(file.is_absolute() or ".." in file.parts or "\\" in str(file) for file in files):
        raise InputError(f"{path} lists files outside its folder. Choose another folder.")
    return entries


def write_manifest(folder: Path, entries: dict[str, Entry]) -> None:
    text = json.dumps({"storylab_report": FORMAT, "notebooks": entries}, indent=1, default=str)
    (folder / MANIFEST).write_text(text + "\n", "utf-8")


def owned_files(entries: dict[str, Entry]) -> set[str]:
    return {f"{name}/{file}" for name, entry in entries.items() for file in entry["outputs"]}
