"""From a notebook's parameters to its data: the sample, an open dataset or the user's files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from storylab.datasets import sample
from storylab.datasets.download import open_file
from storylab.datasets.hanna import CRITERIA, JUDGES, SCALE, hanna, hanna_source
from storylab.datasets.lamp import lamp, lamp_source
from storylab.datasets.source import Source
from storylab.errors import InputError, check_choice, listing, quote
from storylab.readers.criteria import STORIUM_CRITERIA, USUAL_CRITERIA, criterion_name
from storylab.readers.edits import read_edits
from storylab.readers.header import Need, find_column, resolve
from storylab.readers.scores import read_scores
from storylab.stats.columns import numbers

DATA_CHOICES = ("sample", "open")
Names = str | Sequence[str]


@dataclass(frozen=True)
class EditStudy:
    """Edits with a ``model`` column, and the columns to analyse."""

    edits: pd.DataFrame
    criteria: list[str]
    cluster: str | None
    scale: tuple[float, float] | None
    source: Source

    def overview(self) -> pd.DataFrame:
        """What each model has, and what it lacks."""
        edits = self.edits
        counts = pd.DataFrame(
            {
                "suggestions": 1,
                "empty suggestions": edits["generated"].str.strip() == "",
                "empty edits": edits["edited"].str.strip() == "",
                "missing ratings": edits[self.criteria].isna().sum(axis=1),
            }
        )
        overview = counts.groupby(edits["model"]).sum()
        if self.cluster:
            overview.insert(1, "clusters", edits.groupby("model")[self.cluster].nunique())
        overview = overview.reset_index()
        unmatched = edits.attrs.get("unmatched_ratings")
        note = f"{unmatched} rows of ratings match no edit and are left out" if unmatched else ""
        return overview.assign(note=note)


@dataclass(frozen=True)
class MetricStudy:
    """A row per story and criterion: system, prompt, criterion, human, and the metrics."""

    scores: pd.DataFrame
    metrics: list[str]  # judges included
    off_scale: pd.DataFrame  # judge, a count for each criterion, and the number of stories
    source: Source


def edit_study(
    data: str = "sample",
    edits: str | Path = "",
    ratings: str | Path = "",
    *,
    generated: str = "",
    edited: str = "",
    model: str = "",
    criteria: Names = (),
    scale: Sequence[float] | str = (),
    cluster: str = "",
    on: str = "",
    sheet: str = "",
    variant: str = "exact",
) -> EditStudy:
    """Load the user's ``edits`` file or, without one, the sample or LAMP.

    An empty argument takes the dataset's own default. ``cluster="none"`` turns clustering off.
    """
    check_choice("data", data, DATA_CHOICES)
    wanted = split_names(criteria)
    ends = split_scale(scale, "scale") if scale else None
    if edits:
        frame = read_edits(
            edits,
            generated or None,
            edited or None,
            ratings=ratings or None,
            on=on or None,
            criteria=wanted,
            scale=ends,
            sheet=sheet or None,
        )
        source = Source.own(filter(None, [edits, ratings]))
        usual = [name for name in USUAL_CRITERIA if name in frame]
        usual_cluster = find_column(frame, ["writer", "author", "story"], str(edits))
    elif ratings or generated or edited or on or sheet or scale:
        raise InputError("Those parameters describe a file of your own. Give its path as edits.")
    elif data == "open":
        frame, source, ends = lamp(), lamp_source(), (1, 10)
        usual, usual_cluster = ["score_before"], "paragraph"
    else:
        frame, ends = sample.sample_edits(), (1, 5)
        source = sample.sample_source(sample.EDITS, sample.FEEDBACK)
        usual, usual_cluster = list(STORIUM_CRITERIA), "writer"
    if variant == "storium":
        stopwords = open_file("storium-stopwords", "stopwords.txt")
        source = replace(source, files=(*source.files, stopwords))

    where = str(edits or source.provenance)

    def column(name: str, option: str) -> str:
        return resolve(list(frame), {name: Need([criterion_name(name)], option)}, where)[name]

    names = [column(name, "criteria") for name in wanted] or usual
    if not names:
        raise InputError(
            f"{where}: no ratings found among {listing(frame)}. Name their columns with the "
            "parameter criteria, or give a file of them as ratings."
        )
    if model:
        frame["model"] = frame[column(model, "model")]
    frame["model"] = frame["model"].astype("str").fillna("(missing)") if "model" in frame else "all"
    if cluster:
        usual_cluster = None if cluster.lower() == "none" else column(cluster, "cluster")
    elif usual_cluster and (
        frame[usual_cluster].isna().any() or frame[usual_cluster].nunique() < 2
    ):
        # Clustering that nobody asked for must not cost rows or intervals.
        usual_cluster = None
    return EditStudy(frame, names, usual_cluster, ends, source)


def metric_study(
    data: str = "sample",
    scores: str | Path = "",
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
        source = Source.own([scores])
        metrics = metrics or [
            name for name in frame.select_dtypes("number") if name not in criteria
        ]
    elif data == "open":
        frame, source, (low, high) = hanna(clean=False), hanna_source(), SCALE
        system, prompt = "system", "prompt"
        criteria = _chosen("criteria", criteria, list(CRITERIA))
        metrics = _chosen("metrics", metrics, [*frame.attrs["metrics"], *JUDGES])
        judges = [name for name in JUDGES if name in [*metrics, *judges]]
        # Each judge rated each criterion; the first of its four instructions is the plainest.
        judge_columns = {(j, c): f"{j} {CRITERIA[c]} 1" for j in judges for c in criteria}
    else:
        frame, source = sample.sample_metrics(), sample.sample_source(sample.METRICS)
        system, prompt, (low, high) = "system", "prompt", (1, 5)
        criteria = _chosen("criteria", criteria, sample.METRIC_CRITERIA)
        offered = [
            name for name in frame.select_dtypes("number") if name not in sample.METRIC_CRITERIA
        ]
        metrics = _chosen("metrics", metrics, offered)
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
    return MetricStudy(pd.concat(parts, ignore_index=True), metrics, off_scale, source)


def split_names(names: Names) -> list[str]:
    """Plain papermill passes a list as one string: ``-p criteria fluency,coherence``."""
    parts = names if isinstance(names, list | tuple) else str(names).split(",")
    return [name for part in parts if (name := str(part).strip())]


def split_scale(scale: Sequence[float] | str, argument: str) -> tuple[float, float]:
    try:
        low, high = map(float, scale.split(",") if isinstance(scale, str) else scale)
    except (TypeError, ValueError):
        low = high = 0
    if not low < high:
        raise InputError(f"{argument} must be the lowest and highest value, not {quote(scale)}.")
    return low, high


def _chosen(argument: str, wanted: list[str], offered: list[str]) -> list[str]:
    found = resolve(offered, {name: Need([name]) for name in wanted}, f"The parameter {argument}")
    return list(found.values()) or offered
