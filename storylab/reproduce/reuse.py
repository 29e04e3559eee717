"""Whether an earlier run of a notebook still holds."""

import ast
import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import storylab
from storylab.datasets.source import digest
from storylab.reproduce.manifest import Entry
from storylab.reproduce.notebook import Notebook, find_notebooks, is_parameters
from storylab.resources import DATA, sha256, tree_digest


class Fingerprints:
    """One hash of all that a notebook's results depend on."""

    def of(self, notebook: Notebook, values: dict[str, Any]) -> str | None:
        """None for a notebook with code of the user's, which could read anything."""
        if _code(notebook) not in self._shipped_code:
            return None
        values = {name: each.default for name, each in notebook.parameters.items()} | values
        files = [digest(path) for path in named_paths(values)]
        is_open = values.get("data") == "open" or values.get("variant") == "storium"
        parts = [sha256(notebook.path), values, files, self._software, is_open and self._open_data]
        return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()

    @cached_property
    def _shipped_code(self) -> list[list[str]]:
        return [_code(notebook) for notebook in find_notebooks([])]

    @cached_property
    def _software(self) -> list[Any]:
        package = Path(storylab.__file__).parent
        sources = (path for path in package.rglob("*") if path.suffix in (".py", ".j2", ".js"))
        installed = {path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")}
        code = tree_digest(package, [path.relative_to(package).as_posix() for path in sources])
        return [code, digest(DATA), sys.version, sorted(installed)]

    @cached_property
    def _open_data(self) -> str:
        """Downloads are pinned by their hashes in ``DATA``, but a local copy may change."""
        folder = Path(os.environ.get("STORYLAB_DATA", "")).expanduser()
        return digest(folder) if os.environ.get("STORYLAB_DATA") and folder.is_dir() else ""


def named_paths(values: dict[str, Any]) -> Iterator[Path]:
    """The files and folders that parameters name."""
    for name, value in values.items():
        if isinstance(value, str) and value and name not in ("data", "out"):
            # Most text is no path, and some is too long to be one.
            with suppress(OSError, RuntimeError):
                if (path := Path(value).expanduser()).exists():
                    yield path


def copy_if_current(
    entry: Entry | None, fingerprint: str | None, source: Path, target: Path
) -> bool:
    """Copy the earlier results, if they came from the same things and are as they were written."""
    if not (entry and fingerprint and entry.get("fingerprint") == fingerprint):
        return False
    for name, expected in entry["outputs"].items():
        if not (source / name).is_file() or expected not in (None, sha256(source / name)):
            return False
    for name in entry["outputs"]:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)
    return True


def _code(notebook: Notebook) -> list[str]:
    """The code cells, less a parameters cell that only gives names their literal values."""
    cells = [cell for cell in notebook.content.cells if cell.cell_type == "code"]
    return [cell.source for cell in cells if not (is_parameters(cell) and _is_literal(cell.source))]


def _is_literal(source: str) -> bool:
    try:
        for statement in ast.parse(source).body:
            ast.literal_eval(statement.value)  # type: ignore[attr-defined]
    except (SyntaxError, ValueError, AttributeError):
        return False
    return True
