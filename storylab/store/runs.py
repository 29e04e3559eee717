"""The file in which a benchmark keeps every result as it arrives."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from storylab.store.database import Database, Format, insert

_OF_WORK = "work INTEGER NOT NULL REFERENCES works ON DELETE CASCADE"
RUN = Format(
    "benchmark run",
    application_id=0x53_4C_42_52,
    version=1,
    schema=f"""
    CREATE TABLE definitions (
        kind TEXT NOT NULL, name TEXT NOT NULL, digest TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (kind, name));
    CREATE TABLE works (
        id INTEGER PRIMARY KEY, model TEXT NOT NULL, task TEXT NOT NULL, variant TEXT NOT NULL,
        sample INTEGER NOT NULL, family TEXT NOT NULL, imported INTEGER NOT NULL,
        outcome TEXT NOT NULL, detail TEXT NOT NULL, prompts TEXT NOT NULL, answers TEXT NOT NULL,
        truncated INTEGER NOT NULL DEFAULT 0,
        UNIQUE (model, task, variant, sample));
    CREATE TABLE files (
        {_OF_WORK}, role TEXT NOT NULL, name TEXT NOT NULL, type TEXT NOT NULL,
        content BLOB NOT NULL, PRIMARY KEY (work, role, name));
    CREATE TABLE playtests (
        {_OF_WORK} UNIQUE, verdict TEXT NOT NULL, reason TEXT NOT NULL, transcript TEXT NOT NULL,
        findings TEXT NOT NULL);
    CREATE TABLE ratings (
        {_OF_WORK}, rater TEXT NOT NULL, human INTEGER NOT NULL, rubric TEXT NOT NULL,
        run INTEGER NOT NULL, outcome TEXT NOT NULL, scores TEXT NOT NULL, reason TEXT NOT NULL,
        reply TEXT NOT NULL, search TEXT NOT NULL, PRIMARY KEY (work, rater, human, rubric, run));
    CREATE TABLE calls (
        model TEXT NOT NULL, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
        dollars REAL NOT NULL)
    """,
)
WORK_KEY = ("model", "task", "variant", "sample")
# A work with any other outcome has nothing to rate.
DELIVERED = ("ok", "truncated")

Row = Mapping[str, Any]


class RunStore(Database):
    """A result and the call that paid for it are written in one transaction."""

    def __init__(self, path: str | Path, create: bool = False) -> None:
        super().__init__(path, RUN, create)

    def definitions(self, kind: str) -> dict[str, Any]:
        rows = self.rows("SELECT name, body FROM definitions WHERE kind = ? ORDER BY rowid", kind)
        return {row["name"]: json.loads(row["body"]) for row in rows}

    def works(self) -> list[dict[str, Any]]:
        rows = self.rows(f"SELECT * FROM works ORDER BY {', '.join(WORK_KEY)}")
        return [row | {k: json.loads(row[k]) for k in ("prompts", "answers")} for row in rows]

    def human_ratings(self) -> list[dict[str, Any]]:
        rows = self.rows("SELECT * FROM ratings WHERE human")
        return [row | {"scores": json.loads(row["scores"])} for row in rows]

    def files(self, work: int, role: str) -> list[dict[str, Any]]:
        """``role`` is media (blinded), source (an imported folder's files) or screenshot."""
        return self.rows(
            "SELECT * FROM files WHERE work = ? AND role = ? ORDER BY name", work, role
        )

    def save_works(
        self, works: Iterable[tuple[Row, Iterable[Row]]], call: Row | None = None
    ) -> list[int]:
        """Add or update works, each with its files. Returns their ids."""
        ids = []
        with self.transaction() as connection:
            for work, files in works:
                ids.append(insert(connection, "works", encoded(work), replace="id" in work))
                for file in files:
                    insert(connection, "files", {"work": ids[-1], **file})
            if call:
                insert(connection, "calls", call)
        return ids

    def save_playtest(self, playtest: Row, screenshots: Iterable[Row]) -> None:
        with self.transaction() as connection:
            insert(connection, "playtests", encoded(playtest))
            for file in screenshots:
                insert(connection, "files", {"work": playtest["work"], **file})

    def save_ratings(self, ratings: Iterable[Row], call: Row | None = None) -> None:
        with self.transaction() as connection:
            for rating in ratings:
                insert(connection, "ratings", encoded(rating), replace=True)
            if call:
                insert(connection, "calls", call)

    def save_human_ratings(self, ratings: Iterable[tuple[int, str, str, Row, str]]) -> None:
        """Each is a work, a rater, a rubric, its scores and a reason."""
        fixed = {"human": True, "run": 1, "outcome": "ok", "reply": "", "search": ""}
        names = ("work", "rater", "rubric", "scores", "reason")
        self.save_ratings(fixed | dict(zip(names, rating, strict=True)) for rating in ratings)


def encoded(row: Row) -> dict[str, Any]:
    """Lists and dicts are stored as JSON."""
    return {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in row.items()}
