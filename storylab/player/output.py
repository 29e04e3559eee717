"""Saves a playtest's files, and never overwrites one that it did not write."""

import json
from pathlib import Path

from storylab.errors import InputError
from storylab.resources import sha256

_LEDGER = "playtest.json"
_NAMES = (
    *("summary.txt", "transcript.txt", "errors.csv", "passages.csv", "choices.csv"),
    *("graph.svg", "graph.png", "screenshot-[0-9][0-9]-*.png"),
)


def own_files(folder: Path) -> dict[str, str]:
    """The hashes of an earlier playtest's files. Any other file in their place is refused."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file. Name a folder for the results.")
    ledger, written = folder / _LEDGER, {}
    if ledger.exists() or ledger.is_symlink():
        try:
            written = dict(json.loads(ledger.read_bytes())["storylab_playtest"])
        except (OSError, LookupError, TypeError, ValueError):
            raise _not_ours(ledger) from None
    present = [path for name in _NAMES for path in folder.glob(name)]
    present += [folder / name for name in _NAMES if (folder / name).is_symlink()]
    for path in present:
        if path.is_symlink() or not path.is_file() or written.get(path.name) != sha256(path):
            raise _not_ours(path)
    return {path.name: written[path.name] for path in present}


def save(folder: Path, files: dict[str, bytes], *, replace: bool) -> None:
    """With ``replace``, what is left of an earlier playtest goes."""
    hashes = own_files(folder)
    folder.mkdir(parents=True, exist_ok=True)
    while replace and hashes:
        (folder / hashes.popitem()[0]).unlink()
    try:
        for name, content in files.items():
            (folder / name).write_bytes(content)
            hashes[name] = sha256(folder / name)
    finally:
        (folder / _LEDGER).write_text(json.dumps({"storylab_playtest": hashes}, indent=1), "utf-8")


def _not_ours(path: Path) -> InputError:
    return InputError(
        f"{path}: is not as a playtest wrote it, and would be lost. Name another folder."
    )
