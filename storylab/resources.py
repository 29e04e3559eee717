"""Where the shipped notebooks and data lie, and the fingerprints of files."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from storylab.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

DATA = _ROOT / "data"
NOTEBOOKS = _ROOT / "notebooks"
# Where a notebook's output records its files and sources.
METADATA_KEY = "storylab"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def tree_digest(root: Path, names: Iterable[str]) -> str:
    """The SHA-256 of what ``sha256sum`` prints for the files, sorted by name."""
    lines = "".join(f"{sha256(root / name)}  {name}\n" for name in sorted(names))
    return hashlib.sha256(os.fsencode(lines)).hexdigest()


def copy_shipped(paths: Sequence[Path], folder: Path) -> None:
    """Copy files and folders for the user to edit; none, if any is there already."""
    folder = folder.expanduser()
    for path in paths:
        if (folder / path.name).exists():
            raise InputError(f"{folder / path.name} exists. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        for file in path.iterdir() if path.is_dir() else [path]:
            (target := folder / file.relative_to(path.parent)).parent.mkdir(exist_ok=True)
            # Without the permissions, since an installed copy may be read-only.
            shutil.copyfile(file, target)
