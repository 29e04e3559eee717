"""Where a person rates a benchmark's works without knowing who made them."""

from pathlib import Path
from random import Random
from typing import Any

import ipywidgets as ui

from storylab.apps.widgets import button, columns, html, likert, part, show, text_box
from storylab.benchmark.config import PLAYABLE, Rubric, load_config
from storylab.benchmark.prompts import blinded_work
from storylab.errors import InputError
from storylab.providers import Media
from storylab.store.database import results_file
from storylab.store.runs import DELIVERED, RunStore


class RatingPanel(ui.VBox):
    """Each person meets the works in an order of their own, and sees no one else's scores."""

    def __init__(self, config: Path, rater: str) -> None:
        self.config_path, self.rater = config, rater
        self.store = RunStore(results_file(config))
        self.skipped: set[int] = set()
        self.progress, self.text, self.message = html(), html(), html()
        self.media, self.questions = ui.VBox(), ui.VBox()
        self.reason = text_box("Your reason (optional)", 3)
        self.submit = button("Submit rating", self._submit, self.message, primary=True)
        actions = ui.HBox([self.submit, button("Skip", self._skip, self.message)])
        self.body = columns(
            [self.text, self.media], [self.questions, self.reason, self.message, actions]
        )
        super().__init__([self.progress, self.body])
        self.draw()

    def draw(self) -> None:
        config = load_config(self.config_path)
        tasks = {task.name: task for task in config.tasks}
        rated = {
            (r["work"], r["rubric"]) for r in self.store.human_ratings() if r["rater"] == self.rater
        }
        played = {row["work"] for row in self.store.rows("SELECT work FROM playtests")}
        left: list[tuple[dict[str, Any], list[Rubric]]] = []
        for work in self.store.works():
            task = tasks.get(work["task"])
            if (
                task
                and work["outcome"] in DELIVERED
                and (task.medium not in PLAYABLE or work["id"] in played)
            ):
                names = [name for name in task.rubrics if (work["id"], name) not in rated]
                left += [(work, [r for r in config.rubrics if r.name in names])] * bool(names)
        self.progress.value = part("notice", f"{self.rater}: {len(left):,} works left to rate.", "")
        show(self.body, left)
        if not left:
            return
        self.work, self.rubrics = min(
            left,
            key=lambda x: (
                x[0]["id"] in self.skipped,
                Random(f"{self.rater} {x[0]['id']}").random(),
            ),
        )
        blinded = blinded_work(self.store, config, self.work)
        self.text.value = part("work", blinded)
        for old in (*self.media.children, *self.questions.children):
            old.close()
        self.media.children = [_player(each) for each in blinded.media]
        pairs = {d: likert(d, text) for r in self.rubrics for d, text in r.dimensions.items()}
        self.scores = {name: buttons for name, (buttons, _) in pairs.items()}
        self.questions.children = [
            html("<h3>Your scores</h3>"),
            *(line for _, line in pairs.values()),
        ]
        self.reason.value = ""

    def _submit(self) -> None:
        if unrated := [name for name, buttons in self.scores.items() if buttons.value is None]:
            raise InputError(f"Please score {', '.join(unrated)}.")
        self.store.save_human_ratings(
            (
                self.work["id"],
                self.rater,
                r.name,
                {d: self.scores[d].value for d in r.dimensions},
                self.reason.value,
            )
            for r in self.rubrics
        )
        self.draw()

    def _skip(self) -> None:
        self.skipped = {self.work["id"]} | (
            set() if self.work["id"] in self.skipped else self.skipped
        )
        self.draw()


def _player(media: Media) -> ui.Widget:
    options = {
        "value": media.content,
        "format": media.type.partition("/")[2],
        "layout": {"max_width": "100%"},
    }
    if media.kind == "image":
        return ui.Image(**options)
    return (ui.Audio if media.kind == "audio" else ui.Video)(**options, autoplay=False, loop=False)
