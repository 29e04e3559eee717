"""The metric scores that a notebook analyses: the sample, HANNA or the user's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from storylab.datasets import sample
from storylab.datasets.hanna import CRITERIA, JUDGES, SCALE, hanna, hanna_ratings, hanna_source
from storylab.datasets.parameters import DATA_CHOICES, Names, chosen, split_names, split_scale
from storylab.datasets.source import Source
from storylab.errors import InputError, check_choice, listing
from storylab.readers.criteria import spellings
from storylab.readers.header import find_column
from storylab.readers.ratings import read_ratings
from storylab.readers.scores import read_scores
from storylab.stats.columns import numbers


@dataclass(frozen=True)
class MetricStudy:
    """A row per story and criterion: system, prompt, criterion, human, and the metrics."""

    scores: pd.DataFrame
    metrics: list[str]  # judges included
    off_scale: pd.DataFrame  # judge, a count for each criterion, and the number of stories
    ratings: pd.DataFrame  # the single ratings behind the human means; empty if not given
    source: Source


def metric_study(
    data: str = "sample",
    scores: str | Path = "",
    ratings: str | Path = "",
    *,
    criteria: Names = (),
    metrics: Names = (),
    judges: Names = (),
    judge_scale: Sequence[float] | str = (1, 5),
    system: str = "system",
    prompt: str = "prompt",
) -> MetricStudy:
    """Load the user's ``scores`` file or, without one, the sample or HANNA.

    ``judges`` are metrics on a rating scale: their values outside ``judge_scale`` are failure
    codes, which are counted and made missing.
    """
    check_choice("data", data, DATA_CHOICES)
    criteria, metrics, judges = (split_names(names) for names in (criteria, metrics, judges))
    low, high = split_scale(judge_scale, "judge_scale")
    judge_columns = None
    if scores:
        if not criteria:
            raise InputError(
                f"{scores}: name its human rating columns with the parameter criteria."
            )
        frame = read_scores(scores, [*criteria, *metrics, *judges], [system, prompt])
        source = Source.own(filter(None, [scores, ratings]))
        singles = (
            read_ratings(ratings)
            if ratings
            else pd.DataFrame(columns=["item", "criterion", "value"])
        )
        metrics = metrics or [
            name for name in frame.select_dtypes("number") if name not in criteria
        ]
    elif ratings:
        raise InputError("ratings goes with a file of your own. Give its path as scores.")
    elif data == "open":
        singles = hanna_ratings(include_human=False)
        frame, source, (low, high) = hanna(clean=False), hanna_source(), SCALE
        system, prompt = "system", "prompt"
        criteria = chosen("criteria", criteria, list(CRITERIA))
        metrics = chosen("metrics", metrics, [*frame.attrs["metrics"], *JUDGES])
        judges = [name for name in JUDGES if name in [*metrics, *judges]]
        # Each judge rated each criterion; the first of its four instructions is the plainest.
        judge_columns = {(j, c): f"{j} {CRITERIA[c]} 1" for j in judges for c in criteria}
    else:
        frame, source = (
            sample.sample_metrics(),
            sample.sample_source(sample.METRICS, sample.METRIC_RATINGS),
        )
        singles = read_ratings(sample.METRIC_RATINGS)
        system, prompt, (low, high) = "system", "prompt", (1, 5)
        criteria = chosen("criteria", criteria, sample.METRIC_CRITERIA)
        offered = [
            name for name in frame.select_dtypes("number") if name not in sample.METRIC_CRITERIA
        ]
        metrics = chosen("metrics", metrics, offered)
        judges = ["judge"] if "judge" in metrics else []

    metrics = list(dict.fromkeys([*metrics, *judges]))
    if not metrics:
        raise InputError(
            f"{scores}: no numeric column is left to be a metric. Name them as metrics."
        )
    if taken := {"system", "prompt", "criterion", "human"} & set(metrics):
        raise InputError(
            f"{scores}: a metric cannot be called {listing(taken)}. Rename the column."
        )
    parts = []
    failures: dict[str, list[int]] = {name: [] for name in judges}
    for criterion in criteria:
        part = {"system": frame[system], "prompt": frame[prompt], "criterion": criterion}
        part["human"] = frame[criterion]
        for name in metrics:
            values = pd.Series(numbers(frame, (judge_columns or {}).get((name, criterion), name)))
            if name in judges:
                failed = (values < low) | (values > high)
                failures[name].append(int(failed.sum()))
                values = values.mask(failed)
            part[name] = values
        parts.append(pd.DataFrame(part))
    counts = [[name, *found, len(frame)] for name, found in failures.items()]
    off_scale = pd.DataFrame(counts, columns=["judge", *criteria, "stories"])
    spelled = {
        name: find_column(criteria, spellings(name), "criteria")
        for name in singles["criterion"].unique()
    }
    if len(spelled) == len(criteria) == 1:
        spelled = dict.fromkeys(spelled, criteria[0])
    if spelled and not any(spelled.values()):
        raise InputError(
            f"{ratings}: its criteria {listing(spelled)} are not among {listing(criteria)}. Rename them."
        )
    singles = singles.assign(criterion=singles["criterion"].map(spelled)).dropna(subset="criterion")
    return MetricStudy(pd.concat(parts, ignore_index=True), metrics, off_scale, singles, source)
