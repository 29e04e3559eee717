"""The one process that holds a study's models: ``python -m storylab.apps.worker RESULTS``.

The study comes as a line of JSON on standard input. Each model has a thread, so a slow one holds up
no other. A thread that hangs cannot be stopped, so then the process ends and its host starts
another.
"""

import faulthandler
import math
import os
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
from filelock import FileLock

from storylab.apps.study import Study
from storylab.errors import InputError
from storylab.generation.interface import Model, Request, load_model
from storylab.generation.story import Story
from storylab.providers import without_secrets
from storylab.store.studies import MAX_CHARACTERS, StudyStore

BATCH = 10
_POLL_SECONDS = 0.05
_STARTUP_SECONDS = 1800
_SHUTDOWN_SECONDS = 5
# Libraries such as transformers are not safe to import from two threads at once.
_STARTING = threading.Lock()
_WATCHING = threading.Lock()
_DEADLINES: dict[str, float] = {}


class ModelThread(threading.Thread):
    def __init__(
        self, store: StudyStore, name: str, path: str, properties: Any, timeout: float
    ) -> None:
        super().__init__(name=name, daemon=True)
        self.store, self.source, self.timeout = store, (path, properties), timeout
        self.model: Model | None = None
        self._data: dict[str, Any] = {}

    def run(self) -> None:
        self._attempt([])
        while True:
            if taken := self.store.take(self.name, BATCH):
                self._attempt(taken)
            else:
                time.sleep(_POLL_SECONDS)

    def _attempt(self, taken: list[dict[str, Any]]) -> None:
        try:
            self._answer(taken)
        except BaseException as error:
            cause = without_secrets(f"{type(error).__name__}: {error}")[:500]
            print(f"storylab: the model {self.name} failed. {cause}", file=sys.stderr, flush=True)
            self.store.fail([row["id"] for row in taken], cause)
        _allow(self.name, math.inf)

    def _answer(self, taken: list[dict[str, Any]]) -> None:
        if self.model is None:
            with _STARTING:
                _allow(self.name, _STARTUP_SECONDS)
                self.model = load_model(*self.source)
        if not taken:
            return
        _allow(self.name, self.timeout)
        requests = []
        for row in taken:
            story, entry = _story(self.store, row["story"]).before(row["position"])
            data = self._data[story.story] = self.model.preprocess(
                story, self._data.get(story.story)
            )
            requests.append(Request(story, entry, data, row["seed"]))
        texts = self.model.generate(requests)
        if isinstance(texts, str) or len(texts) != len(taken):
            raise InputError("generate must return a list with one text for each request.")
        for row, text in zip(taken, texts, strict=True):
            if isinstance(text, str) and 0 < len(text.strip()) <= MAX_CHARACTERS:
                self.store.answer(row["id"], text)
            else:
                self.store.fail([row["id"]], "The suggestion was empty, too long or not text.")


def _allow(model: str, seconds: float) -> None:
    """End the process, showing where it hung, unless the model is done within ``seconds``.

    faulthandler's timer is a C thread, so it fires even if the model keeps the interpreter's lock.
    """
    with _WATCHING:
        now = time.monotonic()
        _DEADLINES[model] = now + seconds
        left = min(_DEADLINES.values()) - now
        if left < math.inf:
            faulthandler.dump_traceback_later(max(left, 0.001), exit=True)
        else:
            faulthandler.cancel_dump_traceback_later()


@cache
def _story(store: StudyStore, name: str) -> Story:
    [row] = store.rows("SELECT body FROM stories WHERE story = ?", name)
    return msgspec.json.decode(row["body"], type=Story)


def _leave_with_host(threads: list[ModelThread]) -> None:
    """The host holds the other end of standard input, which closes however the host ends."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    _allow("", _SHUTDOWN_SECONDS)
    for thread in threads:
        with suppress(Exception):
            if thread.model:
                thread.model.shutdown()
    os._exit(0)


def main(results: str) -> None:
    study = msgspec.json.decode(sys.stdin.buffer.readline(), type=Study)
    threads: list[ModelThread] = []
    threading.Thread(target=_leave_with_host, args=[threads], daemon=True).start()
    # A second host's worker waits here, with no model loaded, until the first has gone.
    with FileLock(f"{results}.lock"):
        store = StudyStore(results)
        left = store.rows("SELECT id FROM suggestions WHERE status = 'running'")
        store.fail([row["id"] for row in left], "The models' process stopped.")
        for model in study.models:
            threads.append(
                ModelThread(store, model.name, model.path, study.properties(model), study.timeout)
            )
            threads[-1].start()
        while all(each.is_alive() for each in threads):
            time.sleep(0.2)
        os._exit(1)


if __name__ == "__main__":
    main(sys.argv[1])
