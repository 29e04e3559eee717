"""The one table reader under every loader."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from storylab.errors import InputError, listing, quote
from storylab.readers.cells import Table
from storylab.readers.delimited import read_delimited
from storylab.readers.header import Needs, column_names, resolve
from storylab.readers.records import read_records
from storylab.readers.workbook import read_workbook

Source: TypeAlias = str | PathLike[str] | pd.DataFrame

MAX_FILE_BYTES = 4 << 30
SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")


def read_table(
    source: Source, needs: Needs, sheet: str | None = None, encoding: str = "utf-8-sig"
) -> Table:
    """Read a table that has the needed columns and at least one row."""
    if isinstance(source, pd.DataFrame):
        table = _frame_table(source, "The DataFrame", source.index, needs)
    elif isinstance(source, str | PathLike):
        table = _read_file(Path(source).expanduser(), needs, sheet, encoding)
    else:
        raise InputError(f"Expected a file's path or a DataFrame, not {type(source).__name__}.")
    if table.frame.empty:
        raise InputError(f"{table.name}: there are no rows under the header. Export it again.")
    return table


def _read_file(path: Path, needs: Needs, sheet: str | None, encoding: str) -> Table:
    suffix = path.suffix.lower()
    with reading(path, encoding, MAX_FILE_BYTES):
        if suffix not in SUFFIXES:
            raise InputError(f"{path}: unknown file type. Save it as one of {listing(SUFFIXES)}.")
        if path.stat().st_size == 0:
            raise InputError(
                f"{path}, line 1: the file is empty. Export it again, with a header row."
            )
        if suffix == ".xlsx":
            return read_workbook(path, needs, sheet)
        if suffix == ".parquet":
            return _read_parquet(path, needs)
        if "json" in suffix:
            return read_records(path, needs, encoding)
        return read_delimited(path, needs, encoding)


@contextmanager
def reading(path: Path, encoding: str, max_bytes: int) -> Iterator[None]:
    """Check a file beforehand, and word what goes wrong in reading it."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path; it is read from {Path.cwd()}.")
    if path.stat().st_size > max_bytes:
        limit = f"{max_bytes / (1 << 30):g} GiB" if max_bytes >> 30 else f"{max_bytes >> 20} MiB"
        raise InputError(f"{path}: the file is over {limit}. Split it and read the parts in turn.")
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise InputError(f"Unknown encoding {quote(encoding)}.") from None
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{path}, line {_first_undecodable_line(path, encoding)}: the file is not "
            f'{encoding.removesuffix("-sig")} text. Save it as UTF-8 ("CSV UTF-8" in Excel), or '
            'pass its encoding, such as encoding="cp1252".'
        ) from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error}).") from None


def _first_undecodable_line(path: Path, encoding: str) -> int:
    with path.open(encoding=encoding, errors="replace") as file:
        marked = (number for number, line in enumerate(file, start=1) if "\ufffd" in line)
        return next(marked, 1)


def _read_parquet(path: Path, needs: Needs) -> Table:
    from storylab.readers.parquet import parquet_frame

    frame = parquet_frame(path)
    named = [name for name in frame.index.names if name and name not in frame]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    return _frame_table(frame, str(path), pd.RangeIndex(1, len(frame) + 1), needs)


def _frame_table(frame: pd.DataFrame, name: str, places: pd.Index, needs: Needs) -> Table:
    names = column_names(list(frame.columns), name)
    return Table(frame.set_axis(names, axis=1), name, "row", places, resolve(names, needs, name))
