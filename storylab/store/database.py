"""Opening a SQLite file of a known kind and format version."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from storylab.errors import InputError

_WAIT_SECONDS = 60


class Format(NamedTuple):
    name: str
    application_id: int
    version: int
    schema: str


class Database:
    """Each use is a connection and a transaction of its own, so any thread or process may write.

    The journal is a rollback one, not WAL: the one file is always whole, wherever it is copied.
    """

    def __init__(self, path: str | Path, kind: Format, create: bool = False) -> None:
        self.path = Path(path).expanduser().absolute()
        self.kind = kind
        if create and not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(0o600)
        if not self.path.is_file():
            raise InputError(f"{path}: no such file. Check the path; it is read from {Path.cwd()}.")
        with self.transaction(write=create) as connection:
            if create and not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in kind.schema.split(";"):
                    connection.execute(statement)
                connection.execute(f"PRAGMA application_id = {kind.application_id}")
                connection.execute(f"PRAGMA user_version = {kind.version}")
            if connection.execute("PRAGMA application_id").fetchone()[0] != kind.application_id:
                raise InputError(f"{path} is not a storylab {kind.name}. Choose another file.")
            if connection.execute("PRAGMA user_version").fetchone()[0] > kind.version:
                raise InputError(f"{path} is from a later storylab. Upgrade to open it.")

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.as_uri()}?mode=rw"
        try:
            opened = sqlite3.connect(address, _WAIT_SECONDS, uri=True, isolation_level=None)
            with closing(opened) as connection:
                connection.row_factory = sqlite3.Row
                connection.execute("PRAGMA foreign_keys = ON")
                # A journal that comes and goes breaks JupyterLab's listing of the folder.
                connection.execute("PRAGMA journal_mode = TRUNCATE")
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
                connection.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            cause = f"cannot be used as a storylab {self.kind.name} ({error})"
            raise InputError(f"{self.path}: {cause}.") from None

    def rows(self, query: str, *values: Any) -> list[dict[str, Any]]:
        with self.transaction(write=False) as connection:
            return [dict(row) for row in connection.execute(query, values)]


def results_file(path: str | Path) -> Path:
    """The file beside a YAML configuration; any other path is taken for that file itself."""
    path = Path(path).expanduser().absolute()
    return (
        path.with_suffix(".sqlite") if path.suffix.lower() in (".yaml", ".yml", ".json") else path
    )


def is_database(path: str | PathLike[str]) -> bool:
    path = Path(path).expanduser()
    if not path.is_file():
        return path.suffix.lower() in (".sqlite", ".db")
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def insert(
    connection: sqlite3.Connection, table: str, row: Mapping[str, Any], replace: bool = False
) -> int:
    """Returns the row's id. The table's and columns' names come from storylab, never from users."""
    verb = "REPLACE" if replace else "INSERT"
    statement = f"{verb} INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return connection.execute(statement, list(row.values())).lastrowid or 0
