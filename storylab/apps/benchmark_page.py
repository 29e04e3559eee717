"""Start a run, add a model, propose a task, browse the results, or rate works blind."""

import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as ui

import storylab as sl
from storylab.apps.rating_panel import RatingPanel
from storylab.apps.widgets import button, framed, html, part, text_box
from storylab.benchmark.additions import add_to_config
from storylab.benchmark.config import MEDIA, PLAYABLE, SCALE, load_config
from storylab.benchmark.lock import running_process
from storylab.benchmark.runner import open_run
from storylab.errors import InputError
from storylab.store.database import results_file

_WORKS_SHOWN = 100
_WIDE = {"style": {"description_width": "11em"}, "layout": {"width": "40em", "max_width": "95%"}}
# Sent on leaving the box, so that all of it arrives before a click.
_line = partial(ui.Text, continuous_update=False, **_WIDE)


def benchmark(config: str | Path, rater: str | None = None) -> ui.VBox:
    """The whole page or, for a named ``rater``, only the blind rating."""
    path = Path(config).expanduser().absolute()
    open_run(path, None)
    if rater:
        title = html(part("heading", "Rate these works", "You are not told who or what made them."))
        return framed(title, RatingPanel(path, rater))
    panels = {
        "Run": RunPanel(path),
        "Add a model": ModelForm(path),
        "Propose a task": TaskForm(path),
        "Results": ResultsPanel(path),
        "Rate blind": RatingPanel(path, "owner"),
    }
    tabs = ui.Tab(list(panels.values()), titles=list(panels))
    tabs.observe(lambda change: tabs.children[change["new"]].draw(), "selected_index")
    return framed(html(part("heading", path.stem, "storylab's narrative-design benchmark")), tabs)


class RunPanel(ui.VBox):
    """The run is a process of its own, so it goes on when the page is closed."""

    def __init__(self, config: Path) -> None:
        self.config, self.results = config, results_file(config)
        self.log_file = Path(f"{self.results}.log")
        self._process: subprocess.Popen[bytes] | None = None
        self.plan, self.output, self.message = html(), html(), html()
        self.start = button("Start the run", self._start, self.message, primary=True)
        self.stop = button("Stop", self._stop, self.message)
        actions = ui.HBox([self.start, self.stop, button("Refresh", self.draw, self.message)])
        super().__init__([self.plan, actions, self.message, self.output])
        self.draw()
        threading.Thread(target=self._follow, daemon=True).start()

    def _running(self) -> int | None:
        """The run's process. One that this page started counts before it has taken its lock."""
        if self._process and self._process.poll() is None:
            return self._process.pid
        return running_process(self.results)

    def draw(self) -> None:
        running, plan = bool(self._running()), sl.plan_benchmark(self.config)
        budget = load_config(self.config).budget
        limits = [
            f"{limit:,g} {unit}"
            for unit in budget.__struct_fields__
            if (limit := getattr(budget, unit)) is not None
        ]
        left = plan if plan.jobs else "Nothing is left to run. Add a model or a task."
        self.plan.value = part("plain", f"{left}\nBudget: {', '.join(limits) or 'none'}.")
        self.start.disabled, self.stop.disabled = running or not plan.jobs, not running
        printed = self.log_file.read_text("utf-8", "replace") if self.log_file.exists() else ""
        heading = "<h3>Running</h3>" if running else "<h3>The last run</h3>" * bool(printed)
        self.output.value = heading + part("plain", printed[-4000:])

    def _start(self) -> None:
        if self._running():
            raise InputError("A run is under way already.")
        command = [sys.executable, "-m", "storylab", "benchmark", "run", "--yes", str(self.config)]
        with self.log_file.open("w") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.config.parent,
                start_new_session=True,
            )
        self.draw()
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        while not self.stop.disabled:
            time.sleep(2)
            self.draw()

    def _stop(self) -> None:
        if not (process := self._running()):
            raise InputError("No run is under way.")
        os.kill(process, signal.SIGTERM)


class _Form(ui.VBox):
    def __init__(self, config: Path, fields: list[ui.Widget], action: str) -> None:
        self.config, self.message = config, html()
        self.submit = button(action, self._submit, self.message, primary=True)
        super().__init__([*fields, ui.HBox([self.submit]), self.message])

    def draw(self) -> None:
        self.message.value = ""

    def entry(self) -> tuple[str, dict[str, Any]]:
        raise NotImplementedError

    def _submit(self) -> None:
        file = add_to_config(self.config, *self.entry())
        self.message.value = part("notice", f"Added to {file.name}. The next run takes it up.", "")


class ModelForm(_Form):
    def __init__(self, config: Path) -> None:
        self.model = _line(description="Inspect's name", placeholder="provider/model")
        self.name = _line(description="Name to show", placeholder="optional")
        self.role = ui.Dropdown(
            options={"contestant": "models", "rater": "raters"}, description="Role", **_WIDE
        )
        self.prices = {
            side: ui.FloatText(description=f"$ per million {side}", **_WIDE)
            for side in ("input", "output")
        }
        hint = html("<p><small>Its key must be in the environment of the server.</small></p>")
        super().__init__(
            config, [self.model, self.name, self.role, *self.prices.values(), hint], "Add the model"
        )

    def entry(self) -> tuple[str, dict[str, Any]]:
        if "/" not in self.model.value.strip("/ "):
            raise InputError("Name the model as Inspect does, as provider/model.")
        entry = {"model": self.model.value.strip(), "name": self.name.value.strip()}
        price = {side: field.value for side, field in self.prices.items()}
        return self.role.value, entry | ({"price": price} if any(price.values()) else {})


class TaskForm(_Form):
    def __init__(self, config: Path) -> None:
        self.name = _line(description="Name", placeholder="such as heist")
        self.medium = ui.Dropdown(
            options=["text", *PLAYABLE, *MEDIA], description="Medium", **_WIDE
        )
        rubrics = [rubric.name for rubric in load_config(config).rubrics]
        self.rubrics = ui.SelectMultiple(
            options=rubrics, value=rubrics[:1], rows=3, description="Rubrics", **_WIDE
        )
        self.prompt = text_box("The prompt. A line of --- starts another turn.", 6)
        super().__init__(
            config, [self.name, self.medium, self.rubrics, self.prompt], "Add the task"
        )

    def entry(self) -> tuple[str, dict[str, Any]]:
        turns = [turn.strip() for turn in self.prompt.value.split("\n---\n") if turn.strip()]
        if not (self.name.value.strip() and turns and self.rubrics.value):
            raise InputError("A task needs a name, a rubric and a prompt.")
        entry = {"name": self.name.value.strip(), "medium": self.medium.value, "turns": turns}
        return "tasks", entry | {"rubrics": list(self.rubrics.value)}


class ResultsPanel(ui.VBox):
    def __init__(self, config: Path) -> None:
        self.results = results_file(config)
        self.tables, self.cards = html(), html()
        self.task = ui.Dropdown(description="Task")
        self.task.observe(lambda _: self._draw_cards(), "value")
        super().__init__(
            [self.tables, html("<h3>Works and their ratings</h3>"), self.task, self.cards]
        )

    def draw(self) -> None:
        self.run, page = sl.read_run(self.results), sl.report.Page(self.results.name)
        board = sl.report.leaderboard_table(sl.leaderboard(self.run.scores, scale=SCALE))
        outcomes = sl.report.rates_table(sl.outcome_rates(self.run.works))
        self.tables.value = (
            page.table("leaderboard", board, "The overall leaderboard.").html
            + page.table(
                "outcomes", outcomes, "What came of each model's attempts, in percent."
            ).html
        )
        chosen, tasks = self.task.value, sorted(self.run.works["task"].unique())
        self.task.options = tasks
        self.task.value = chosen if chosen in tasks else next(iter(tasks), None)
        self._draw_cards()

    def _draw_cards(self) -> None:
        self.cards.value = sl.report.rating_cards(self.run, _WORKS_SHOWN, self.task.value).html
