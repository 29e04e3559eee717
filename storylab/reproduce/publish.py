"""Move a finished report into place, all of it or none."""

import contextlib
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from storylab.errors import InputError


def refuse_foreign(out: Path, files: Collection[str], owned: Collection[str]) -> None:
    """Only files that an earlier report wrote are ever replaced."""
    for file in files:
        if file not in owned and (out / file).exists():
            raise InputError(
                f"{out / file} is not part of a storylab report and would be overwritten. "
                "Move it, or choose another folder."
            )


def publish(finished: Path, out: Path, owned: Collection[str]) -> None:
    """Replace the ``owned`` files in ``out`` with those in ``finished``. Others are left alone."""
    files = [
        path.relative_to(finished).as_posix() for path in finished.rglob("*") if path.is_file()
    ]
    refuse_foreign(out, files, owned)
    out.mkdir(parents=True, exist_ok=True)
    # Copy first: it is slow and can fill the disk. After it come only renames.
    with tempfile.TemporaryDirectory(prefix=".incoming-", dir=out) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        shutil.copytree(finished, new)
        moves = [(out / file, old / file) for file in owned if (out / file).exists()]
        moves += [(new / file, out / file) for file in files]
        started = []
        try:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                started.append((source, target))
                source.rename(target)
        except BaseException:
            for source, target in reversed(started):
                with contextlib.suppress(FileNotFoundError):
                    target.rename(source)
            raise
