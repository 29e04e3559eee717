"""What each stored result was made with, so that one name never stands for two things."""

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from storylab.benchmark.config import Config, Endpoint
from storylab.benchmark.lock import sole_runner
from storylab.benchmark.playing import story_format_name
from storylab.errors import InputError, check_choice, quote
from storylab.resources import sha256
from storylab.store.database import insert
from storylab.store.runs import RunStore

# These decide how a call travels, not what comes back.
_TRANSPORT = {
    *("max_connections", "adaptive_connections", "max_retries", "max_transient_retries"),
    *("timeout", "attempt_timeout", "stream_idle_timeout", "batch", "cache_prompt"),
}
_RESULTS = {
    "model": "works WHERE model = ? AND NOT imported AND answers != '[]'",
    "task": "works WHERE task = ? AND (imported OR answers != '[]')",
    "rater": "ratings WHERE rater = ? AND NOT human AND outcome != 'error'",
    "rubric": "ratings WHERE rubric = ? AND outcome != 'error'",
}


class Definition(NamedTuple):
    kind: str
    name: str
    digest: str
    body: str  # JSON, for those who read the run


def record_definitions(store: RunStore, config: Config) -> None:
    """Store the configuration, unless it changes something that has results."""
    with store.transaction() as connection:
        for new in _definitions(config):
            query = "SELECT digest FROM definitions WHERE kind = ? AND name = ?"
            old = connection.execute(query, new[:2]).fetchone()
            if old and old["digest"] != new.digest and _has_results(connection, new):
                raise InputError(
                    f"The {new.kind} {quote(new.name)} has changed since {store.path.name} got "
                    "results from it. Undo the change, give it a new name, or drop those results "
                    f"with: storylab benchmark forget {store.path.name} {new.kind} {new.name}"
                )
            insert(connection, "definitions", new._asdict(), replace=True)


def forget_results(run: str | Path, kind: str, name: str) -> Path:
    """Drop the results of a model, task, rater or rubric, so that the next run makes them again.

    Returns the path of a copy of the whole run as it was.
    """
    check_choice("kind", kind, _RESULTS)
    store = RunStore(run)
    table = _RESULTS[kind].split()[0]
    check_choice(
        kind, name, [row[kind] for row in store.rows(f"SELECT DISTINCT {kind} FROM {table}")]
    )
    copies = (store.path.with_suffix(f".before-{n}{store.path.suffix}") for n in count(1))
    copy = next(path for path in copies if not path.exists())
    with sole_runner(store.path):
        copy.touch(0o600)
        with store.transaction(write=False) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
        with store.transaction() as connection:
            connection.execute(f"DELETE FROM {table} WHERE {kind} = ?", [name])
    return copy


def _has_results(connection: sqlite3.Connection, definition: Definition) -> bool:
    query = f"SELECT 1 FROM {_RESULTS[definition.kind]}"
    return connection.execute(query, [definition.name]).fetchone() is not None


def _definitions(config: Config) -> Iterator[Definition]:
    for model in config.models:
        yield _endpoint("model", model)
    for rater in config.raters:
        yield _endpoint("rater", rater)
    for task in config.tasks:
        assets = {Path(asset).name: sha256(Path(asset)) for asset in task.assets}
        story_format = story_format_name(config) if task.medium == "twee" else ""
        body = {"title": task.title or task.name, "medium": task.medium, "rubrics": task.rubrics}
        yield _definition("task", task.name, [task.turns, task.medium, assets, story_format], body)
    for rubric in config.rubrics:
        whole = msgspec.to_builtins(rubric)
        yield _definition("rubric", rubric.name, whole, whole)
    # Caps are applied when a run is read, so they may change freely.
    yield _definition("caps", "production", "", config.caps)


def _endpoint(kind: str, endpoint: Endpoint) -> Definition:
    settings = {k: v for k, v in endpoint.settings.items() if k not in _TRANSPORT}
    body = {"model": endpoint.model, "family": endpoint.family}
    return _definition(kind, endpoint.name, [endpoint.model, settings, endpoint.arguments], body)


def _definition(kind: str, name: str, identity: Any, body: Collection[Any]) -> Definition:
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True, default=str).encode())
    return Definition(kind, name, digest.hexdigest(), json.dumps(body))
