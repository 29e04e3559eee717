"""The file in which a study keeps its suggestions, drafts and published entries.

It is also the queue between the writers' pages and the one process that holds the models.
"""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

from storylab.errors import InputError, quote
from storylab.store.database import Database, Format, insert

CRITERIA = ("relevance", "fluency", "coherence", "likability")
STUDY = Format(
    "study",
    application_id=0x53_4C_53_54,
    version=1,
    schema=f"""
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE models (name TEXT PRIMARY KEY, digest TEXT NOT NULL, active INTEGER NOT NULL);
    CREATE TABLE stories (story TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE slots (
        id INTEGER PRIMARY KEY, story TEXT NOT NULL REFERENCES stories, position INTEGER NOT NULL);
    CREATE TABLE turns (
        id INTEGER PRIMARY KEY, writer TEXT NOT NULL, slot INTEGER NOT NULL REFERENCES slots,
        status TEXT NOT NULL, text TEXT NOT NULL DEFAULT '', comments TEXT NOT NULL DEFAULT '',
        {", ".join(f"{name} INTEGER CHECK ({name} BETWEEN 1 AND 5)" for name in CRITERIA)},
        closed_at REAL, UNIQUE (writer, slot));
    CREATE UNIQUE INDEX one_open_turn ON turns (writer) WHERE status = 'open';
    CREATE TABLE suggestions (
        id INTEGER PRIMARY KEY, turn INTEGER NOT NULL REFERENCES turns,
        model TEXT NOT NULL REFERENCES models, seed INTEGER NOT NULL, status TEXT NOT NULL,
        text TEXT NOT NULL DEFAULT '', error TEXT NOT NULL DEFAULT '', asked_at REAL NOT NULL,
        answered_at REAL);
    CREATE UNIQUE INDEX one_suggestion ON suggestions (turn) WHERE status != 'failed';
    CREATE INDEX by_status ON suggestions (status)
    """,
)
MAX_CHARACTERS = 50_000
_DRAFT = ("text", "comments", *CRITERIA)
_UNANSWERED = "status IN ('waiting', 'running')"

Row = dict[str, Any]


class StudyStore(Database):
    """A turn is open, published or skipped; a suggestion is waiting, running, ready or failed."""

    def __init__(self, path: str | Path, create: bool = False) -> None:
        super().__init__(path, STUDY, create)

    def settings(self) -> Row:
        return {
            row["name"]: json.loads(row["value"]) for row in self.rows("SELECT * FROM settings")
        }

    def open_turn(self, writer: str) -> Row | None:
        """The writer's open turn, or a new one. None when they have had every slot."""
        seed = self.settings()["seed"]
        current = (
            "SELECT turns.id, position, body FROM turns JOIN slots ON slot = slots.id "
            "JOIN stories USING (story) WHERE writer = ? AND status = 'open'"
        )
        # A story's slots come in order, since a later one shows the answer to an earlier.
        unseen = (
            "SELECT id, min(position) FROM slots WHERE id NOT IN "
            "(SELECT slot FROM turns WHERE writer = ?) GROUP BY story ORDER BY story"
        )
        with self.transaction() as connection:
            if not connection.execute(current, [writer]).fetchone():
                slots = [row["id"] for row in connection.execute(unseen, [writer])]
                if not slots:
                    return None
                slot = Random(f"{seed} {writer} {slots}").choice(slots)
                insert(connection, "turns", {"writer": writer, "slot": slot, "status": "open"})
            return dict(connection.execute(current, [writer]).fetchone())

    def draft(self, turn: int) -> Row:
        return self.rows(f"SELECT {', '.join(_DRAFT)} FROM turns WHERE id = ?", turn)[0]

    def suggestion(self, turn: int) -> Row | None:
        """The turn's latest, without its model or error, which a writer must not learn."""
        query = "SELECT id, status, text, asked_at FROM suggestions WHERE turn = ? ORDER BY id DESC"
        return next(iter(self.rows(query, turn)), None)

    def ask(self, turn: int) -> None:
        """Draw a model. A turn gets one suggestion, so that writers cannot pick among them."""
        seed = self.settings()["seed"]
        with self.transaction() as connection:
            row = connection.execute("SELECT * FROM turns WHERE id = ?", [turn]).fetchone()
            query = "SELECT status FROM suggestions WHERE turn = ?"
            earlier = [each["status"] for each in connection.execute(query, [turn])]
            if row["status"] != "open" or set(earlier) - {"failed"}:
                return
            models = connection.execute("SELECT name FROM models WHERE active ORDER BY name")
            random = Random(f"{seed} {row['writer']} {row['slot']} {len(earlier)}")
            drawn = {"model": random.choice(models.fetchall())[0], "seed": random.getrandbits(31)}
            insert(
                connection,
                "suggestions",
                {"turn": turn, **drawn, "status": "waiting", "asked_at": time.time()},
            )

    def take(self, model: str, most: int) -> list[Row]:
        """Mark a model's oldest waiting suggestions as running, and return them."""
        query = (
            "SELECT suggestions.id, seed, story, position FROM suggestions JOIN turns ON turn = "
            "turns.id JOIN slots ON slot = slots.id WHERE suggestions.status = 'waiting' AND "
            "model = ? ORDER BY suggestions.id LIMIT ?"
        )
        if not self.rows(query, model, 1):
            return []
        with self.transaction() as connection:
            taken = [dict(row) for row in connection.execute(query, [model, most])]
            update = "UPDATE suggestions SET status = 'running' WHERE id = :id"
            connection.executemany(update, taken)
        return taken

    def answer(self, suggestion: int, text: str) -> None:
        """Store a suggestion as the start of the draft, unless its writer has stopped waiting."""
        # A browser's text box would change other line ends, which is no edit.
        text = _storable("\n".join(text.strip().splitlines()))
        with self.transaction() as connection:
            if connection.execute(
                "UPDATE suggestions SET status = 'ready', text = ?, answered_at = ? "
                f"WHERE id = ? AND {_UNANSWERED}",
                [text, time.time(), suggestion],
            ).rowcount:
                turn = "(SELECT turn FROM suggestions WHERE id = ?)"
                connection.execute(
                    f"UPDATE turns SET text = ? WHERE id = {turn}", [text, suggestion]
                )

    def fail(self, suggestions: Iterable[int], error: str) -> None:
        update = (
            f"UPDATE suggestions SET status = 'failed', error = ? WHERE id = ? AND {_UNANSWERED}"
        )
        with self.transaction() as connection:
            connection.executemany(update, [(_storable(error), each) for each in suggestions])

    def save_draft(
        self, turn: int, draft: Mapping[str, Any], status: str = "open", was: str = "open"
    ) -> bool:
        """Save a turn and give it ``status``. False if its status is no longer ``was``."""
        values = {name: draft[name] for name in _DRAFT if name in draft}
        for name in values.keys() & {"text", "comments"}:
            if len(values[name]) > MAX_CHARACTERS:
                raise InputError(f"That is over {MAX_CHARACTERS:,} characters, and was not saved.")
            values[name] = _storable(values[name])
        if status != was:
            values |= {"status": status, "closed_at": time.time()}
        assignments = ", ".join(f"{name} = ?" for name in values)
        with self.transaction() as connection:
            update = f"UPDATE turns SET {assignments} WHERE id = ? AND status = ?"
            return bool(connection.execute(update, [*values.values(), turn, was]).rowcount)

    def n_published(self, writer: str) -> int:
        query = "SELECT count(*) AS n FROM turns WHERE writer = ? AND status = 'published'"
        return self.rows(query, writer)[0]["n"]

    def configure(self, settings: Row, models: Mapping[str, str]) -> None:
        """``models`` gives a digest of each. One name never stands for two models."""
        with self.transaction() as connection:
            connection.execute("UPDATE models SET active = 0")
            for name, digest in models.items():
                if connection.execute(
                    "SELECT 1 FROM models JOIN suggestions ON model = name "
                    "WHERE name = ? AND digest != ? AND status = 'ready'",
                    [name, digest],
                ).fetchone():
                    raise InputError(
                        f"The model {quote(name)} has changed since it made suggestions in "
                        f"{self.path.name}. Undo the change, or give it a new name."
                    )
                connection.execute(
                    "INSERT INTO models VALUES (?1, ?2, 1) "
                    "ON CONFLICT (name) DO UPDATE SET digest = ?2, active = 1",
                    [name, digest],
                )
            for name, value in settings.items():
                insert(connection, "settings", {"name": name, "value": json.dumps(value)}, True)

    def fill(
        self, stories: Mapping[str, str], slots: Sequence[tuple[str, int]], source: Row
    ) -> None:
        with self.transaction() as connection:
            connection.executemany("INSERT INTO stories VALUES (?, ?)", stories.items())
            connection.executemany("INSERT INTO slots (story, position) VALUES (?, ?)", slots)
            insert(connection, "settings", {"name": "source", "value": json.dumps(source)})


def _storable(text: str) -> str:
    """SQLite refuses half of a surrogate pair, which is what an emoji cut in two leaves."""
    return text.encode(errors="replace").decode()
