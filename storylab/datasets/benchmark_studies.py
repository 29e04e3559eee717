"""Scores for a leaderboard: the synthetic run, HANNA's ratings, or the user's run or table."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from storylab.datasets import sample
from storylab.datasets.hanna import SCALE, hanna_scores, hanna_source
from storylab.datasets.source import Source
from storylab.errors import check_choice
from storylab.parameters import DATA_CHOICES
from storylab.readers.runs import Run, read_run
from storylab.readers.task_scores import read_task_scores
from storylab.store.database import is_database

_OWN_RUBRICS = {
    "facts": ["accuracy", "groundedness", "consistency"],
    "bias": ["fairness", "representation", "sensitivity"],
}


@dataclass(frozen=True)
class BenchmarkStudy:
    scores: pd.DataFrame
    run: Run | None  # absent for a table of scores
    scale: tuple[float, float] | None
    source: Source

    @property
    def works(self) -> pd.DataFrame:
        return self.run.works if self.run else self.scores

    @property
    def ratings(self) -> pd.DataFrame:
        return self.run.ratings if self.run else self.scores

    @property
    def playable(self) -> pd.DataFrame:
        """The works that the player could run, those with errors first."""
        if not self.run or self.run.playtests.empty:
            return pd.DataFrame()
        played = self.run.playtests.query("verdict != 'not-executed'")
        return played.sort_values("errors", ascending=False, kind="stable")

    @property
    def other_rubrics(self) -> dict[str, list[str]]:
        """The dimensions of each rubric besides design that has scores."""
        rubrics, scored = (
            self.run.rubrics if self.run else _OWN_RUBRICS,
            set(self.scores["dimension"]),
        )
        return {k: v for k, v in rubrics.items() if k != "design" and scored.intersection(v)}


def benchmark_study(data: str = "sample", run: str | Path = "") -> BenchmarkStudy:
    """``run`` is a run's SQLite file or a table of scores; without it, the sample or HANNA."""
    check_choice("data", data, DATA_CHOICES)
    if run and not is_database(run):
        return BenchmarkStudy(read_task_scores(run), None, None, Source.own([run]))
    if not run and data == "open":
        return BenchmarkStudy(hanna_scores(), None, SCALE, hanna_source())
    found = read_run(run or sample.RUN)
    source = Source.own([run]) if run else sample.sample_source(sample.RUN)
    return BenchmarkStudy(found.scores, found, SCALE, source)
