"""The calls that a run still has to make."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from storylab.benchmark.config import MEDIA, PLAYABLE, Config, Endpoint, Model, Rater, Rubric, Task
from storylab.benchmark.playing import story_format_name, why_unplayable
from storylab.store.runs import DELIVERED, WORK_KEY, RunStore

VISION_CALLS = 30
_LEAST_RATERS = {"audio": 2, "video": 2}
_RETRIED = ("unfinished", "error")


class Rating(NamedTuple):
    rater: Rater
    rubric: Rubric
    run: int


@dataclass
class Job:
    """What is left to do for one work."""

    work: dict[str, Any]
    task: Task
    model: Model | None  # if it has turns to answer
    play: bool
    vision: Rater | None
    ratings: list[Rating]

    @cached_property
    def calls(self) -> list[tuple[Endpoint, str]]:
        """Each call's model and purpose. A failed work is not rated, so this is the most."""
        turns = len(self.work["prompts"]) - len(self.work["answers"])
        calls: list[tuple[Endpoint, str]] = [(self.model, "write")] * turns if self.model else []
        calls += [(self.vision, "steer")] * VISION_CALLS if self.vision else []
        return calls + [(rating.rater, "rate") for rating in self.ratings]


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def calls(self) -> pd.DataFrame:
        counts = Counter((each.name, purpose) for job in self.jobs for each, purpose in job.calls)
        rows = [(*key, n) for key, n in sorted(counts.items(), key=lambda x: x[0][1] != "write")]
        return pd.DataFrame(rows, columns=["model", "purpose", "calls"])

    def __repr__(self) -> str:
        calls = self.calls
        lines = [f"Up to {calls['calls'].sum():,} calls for {len(self.jobs):,} works."]
        lines += [f"{n:>8,}  {model}, to {purpose}" for model, purpose, n in calls.to_numpy()]
        return "\n".join([*lines, *dict.fromkeys(self.notes)])


def make_plan(store: RunStore, config: Config) -> Plan:
    stored = {tuple(work[key] for key in WORK_KEY): work for work in store.works()}
    played = {row["work"] for row in store.rows("SELECT work FROM playtests")}
    query = "SELECT work, rater, rubric, run FROM ratings WHERE NOT human AND outcome != 'error'"
    rated = {tuple(row.values()) for row in store.rows(query)}
    vision = next((each for each in config.raters if each.name == config.player.vision), None)
    plan = Plan()
    for task in config.tasks:
        if config.only is not None and task.name not in config.only:
            continue
        works = list(_works(config, task, stored))
        if task.medium in MEDIA and not works:
            plan.notes.append(f"{task.name}: left out, as no {task.medium} is made or imported.")
        to_play = task.medium in PLAYABLE and any(w.get("id") not in played for w, _ in works)
        if to_play and (cure := why_unplayable(config, task)):
            plan.notes.append(f"{task.name}: left out. {cure}")
            continue
        for work, model in works:
            if work["outcome"] not in (*DELIVERED, *_RETRIED):
                continue
            ratings = [
                Rating(rater, rubric, run)
                for rater, rubric in _panel(config, task, work, plan.notes)
                for run in range(1, config.runs + 1)
                if (work.get("id"), rater.name, rubric.name, run) not in rated
            ]
            play = task.medium in PLAYABLE and work.get("id") not in played
            writer = model if work["outcome"] in _RETRIED else None
            if writer or play or ratings:
                eyes = vision if play and task.medium == "html" else None
                plan.jobs.append(Job(work, task, writer, play, eyes, ratings))
    return plan


def _works(
    config: Config, task: Task, stored: dict[tuple[Any, ...], dict[str, Any]]
) -> Iterator[tuple[dict[str, Any], Model | None]]:
    """Models take turns, so that a budget which runs out leaves them with the same tasks."""
    medium = task.medium if task.medium in MEDIA else "text"
    story_format = story_format_name(config) if task.medium == "twee" else ""
    for variant in task.cases:
        for sample in range(1, config.samples + 1):
            for model in (model for model in config.models if medium in model.makes):
                key = (model.name, task.name, variant, sample)
                new = dict(zip(WORK_KEY, key, strict=True))
                new |= {"imported": False, "outcome": "unfinished", "detail": "", "answers": []}
                work = stored.get(key, new)
                if not work["imported"]:
                    prompts = task.prompts(variant, story_format)
                    yield work | {"family": model.family, "prompts": prompts}, model
    yield from ((w, None) for w in stored.values() if w["imported"] and w["task"] == task.name)


def _panel(
    config: Config, task: Task, work: dict[str, Any], notes: list[str]
) -> Iterator[tuple[Rater, Rubric]]:
    least = _LEAST_RATERS.get(task.medium, 1)
    for rubric in (rubric for rubric in config.rubrics if rubric.name in task.rubrics):
        raters = [
            rater
            for rater in config.raters
            if (config.own_family or rater.family != work["family"])
            and (rater.rubrics is None or rubric.name in rater.rubrics)
            and (task.medium not in MEDIA or task.medium in rater.accepts)
        ]
        if len(raters) >= least:
            yield from ((rater, rubric) for rater in raters)
        else:
            needed = "a rater" if least == 1 else f"{least} raters"
            medium = f", with accepts: [{task.medium}]" if task.medium in MEDIA else ""
            family = "" if config.own_family else f" outside the family {work['family']}"
            notes.append(
                f"{work['model']}: not rated on {rubric.name} without {needed}{family}{medium}."
            )
