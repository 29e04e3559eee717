"""Where a writer asks for a suggestion, edits it, rates it and publishes."""

import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as ui
import msgspec

from storylab.apps.widgets import button, columns, framed, html, likert, part, show, text_box
from storylab.errors import InputError, check_choice
from storylab.generation.story import Story
from storylab.store.studies import CRITERIA, StudyStore

_QUESTIONS = {
    "relevance": "Does it fit the story so far?",
    "fluency": "Is its grammar sound?",
    "coherence": "Do its sentences hang together?",
    "likability": "Did you enjoy it?",
}
_ENTRIES_SHOWN = 300
_POLL_SECONDS = 0.1
_CLOSED = "This entry was closed in another window, so changes here are not saved. Reload to go on."


def studio(config: str | Path, writer: str = "") -> ui.VBox:
    """A writer's page in a notebook, by default the first writer's. It starts the models."""
    from storylab.apps.host import keep_hosted
    from storylab.apps.study import open_study

    store = open_study(config)
    writers = store.settings()["writers"]
    check_choice("writer", writer or writers[0], writers)
    keep_hosted(config)
    return Studio(store, writer or writers[0])


class Studio(ui.VBox):
    """Everything on the page is read from the study's file, so a reload brings it all back."""

    def __init__(self, store: StudyStore, writer: str) -> None:
        settings = store.settings()
        self.store, self.writer, self.timeout = store, writer, settings["timeout"]
        self.provenance = " · synthetic sample" * (settings["source"]["corpus"] == "sample")
        self._drawing = threading.RLock()
        self._closed_here: dict[int, str] = {}
        self.fields: dict[str, Any] = {}
        self.title, self.story, self.role, self.message = html(), html(), html(), html()
        self.ask = button("Get a suggestion", self._ask, self.message, primary=True)
        self.publish = button(
            "Publish", lambda: self._close("published"), self.message, primary=True
        )
        self.skip = button("Skip this entry", lambda: self._close("skipped"), self.message)
        self.editor = ui.VBox()
        actions = ui.HBox([self.ask, self.publish, self.skip])
        self.body = columns([self.story], [self.role, self.editor, self.message, actions])
        super().__init__([framed(self.title, self.body)])
        self._draw()

    def _draw(self) -> None:
        with self._drawing:
            turn = self.store.open_turn(self.writer)
            done = (
                f"{self.writer} · {self.store.n_published(self.writer)} published{self.provenance}"
            )
            self.title.value = part(
                "heading", "Write the next entry" if turn else "You have finished. Thank you.", done
            )
            show(self.body, turn)
            if not turn:
                return
            self.turn = turn["id"]
            story, entry = msgspec.json.decode(turn["body"], type=Story).before(turn["position"])
            self.story.value = part("story", story, _ENTRIES_SHOWN)
            self.role.value = part("role", story.character(entry), entry)
            suggestion = self.store.suggestion(self.turn)
            status = suggestion["status"] if suggestion else ""
            if suggestion and status in ("waiting", "running"):
                threading.Thread(
                    target=self._wait, args=[self.turn, suggestion], daemon=True
                ).start()
            if suggestion and status == "ready":
                self._new_editor(self.turn, suggestion["text"])
            else:
                self.fields, self.editor.children = {}, []
            self._show_status(status)

    def _new_editor(self, turn: int, suggestion: str) -> None:
        """Each turn has its own fields: on a slow line, the last keystrokes arrive after the click
        on Publish, and they belong to the entry that was published."""
        pairs = {name: likert(name, _QUESTIONS[name]) for name in CRITERIA}
        self.fields = {
            "text": text_box("Your entry", 7, live=True),
            "comments": text_box("Comments on the suggestion (optional)", 2, live=True),
            **{name: buttons for name, (buttons, _) in pairs.items()},
        }
        for name, value in self.store.draft(turn).items():
            self.fields[name].value = value
            self.fields[name].observe(partial(self._save, turn, name), "value")
        self.editor.children = [
            html("<h3>Edit the suggestion into your entry</h3>"),
            self.fields["text"],
            html("<h3>Rate the suggestion as it came, from 1 (worst) to 5</h3>"),
            html(part("original", suggestion)),
            *(line for _, line in pairs.values()),
            self.fields["comments"],
        ]

    def _show_status(self, status: str) -> None:
        is_waiting = status in ("waiting", "running")
        self.ask.description = "Try again" if status == "failed" else "Get a suggestion"
        self.ask.disabled = self.skip.disabled = is_waiting
        show(self.ask, status != "ready")
        show(self.publish, status == "ready")
        failed = part("notice", "No suggestion came this time. Please try again.", "error")
        self.message.value = (
            part("notice", "Writing a suggestion…", "")
            if is_waiting
            else failed * (status == "failed")
        )

    def _ask(self) -> None:
        self.store.ask(self.turn)
        self._draw()

    def _wait(self, turn: int, asked: dict[str, Any]) -> None:
        while (self.store.suggestion(turn) or asked)["status"] in ("waiting", "running"):
            if time.time() > asked["asked_at"] + self.timeout:
                self.store.fail([asked["id"]], f"No answer within {self.timeout:g} s.")
                break
            time.sleep(_POLL_SECONDS)
        self._draw()

    def _save(self, turn: int, name: str, change: dict[str, Any]) -> None:
        with self._drawing:
            status = self._closed_here.get(turn, "open")
            if status == "published" and name == "text" and not change["new"].strip():
                return
            try:
                if not self.store.save_draft(turn, {name: change["new"]}, status, was=status):
                    raise InputError(_CLOSED)
            except InputError as error:
                self.message.value = part("notice", str(error), "error")

    def _close(self, status: str) -> None:
        with self._drawing:
            draft = {name: field.value for name, field in self.fields.items()}
            if status == "published":
                if not draft["text"].strip():
                    raise InputError("Write something first, or skip this entry.")
                if unrated := [name for name in CRITERIA if draft[name] is None]:
                    raise InputError(f"Please rate {', '.join(unrated)}.")
            if not self.store.save_draft(self.turn, draft if status == "published" else {}, status):
                raise InputError(_CLOSED)
            self._closed_here[self.turn] = status
            self._draw()
            self.message.value = part("notice", f"{status.title()}. Here is your next entry.", "")
