"""Means, distributions and comparisons between models, for ratings or any other score."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from storylab.errors import InputError, quote
from storylab.ratings.panels import ordered_panels
from storylab.stats import intervals
from storylab.stats.columns import (
    Columns,
    as_list,
    groups,
    numbers,
    require_columns,
    signed,
    tidy,
    unit_codes,
)
from storylab.stats.means import Mean, compare_means
from storylab.stats.scale import Declared, Scale

MAX_LEVELS = 21
N_BINS = 10


def mean_scores(
    frame: pd.DataFrame,
    criteria: Columns | None = None,
    by: Columns | None = None,
    cluster: str | None = None,
    scale: Declared = None,
) -> pd.DataFrame:
    """The mean of each criterion in each group, with a 95% t interval.

    Args:
        criteria: numeric columns, such as ratings or ``user_precision``. Leave it out for a
            long table from ``read_ratings`` or ``read_mturk``, whose clusters default to items.
        cluster: a column whose rows are not independent, such as the writer.
        scale: the lowest and highest possible value, or a dict of them by criterion.
            Intervals stop there.

    Returns:
        ``by``, criterion, mean, ci_low, ci_high, sd (the sample's), n, n_dropped, note.
    """
    cluster = _default_cluster(frame, criteria, cluster)
    rows = []
    for labels, criterion, values, units, n_dropped in _cells(frame, criteria, by, cluster, scale):
        mean = Mean.of(values, units)
        declared = _scale_of(frame, scale, criterion)
        found = mean.inference(
            (declared.points[0], declared.points[-1]) if declared else (-np.inf, np.inf)
        )
        rows.append(
            {
                **labels,
                "criterion": criterion,
                "mean": mean.estimate,
                "ci_low": found.low,
                "ci_high": found.high,
                "sd": values.std(ddof=1) if len(values) > 1 else np.nan,
                "n": len(values),
                "n_dropped": n_dropped,
                "note": intervals.join_notes(
                    found.note if len(values) else "no values",
                    intervals.few_units_note(len(mean.clusters), cluster),
                    intervals.dropped_note(n_dropped),
                ),
            }
        )
    columns = ["criterion", "mean", "ci_low", "ci_high", "sd", "n", "n_dropped", "note"]
    return signed(tidy(rows, by, columns), interval="95% t", cluster=cluster)


def rating_distribution(
    frame: pd.DataFrame,
    criteria: Columns | None = None,
    by: Columns | None = None,
    cluster: str | None = None,
    scale: Declared = None,
) -> pd.DataFrame:
    """How often each value was given. With a ``scale``, its unused whole points are listed too.

    More than 21 distinct values are put in ten equal bins, each valued at its midpoint.

    Returns:
        ``by``, criterion, value, point (as text: its label, or its bin's ends), count, share,
        ci_low, ci_high, n, n_dropped, note. The interval is Wilson's, on the sample size that the
        clusters are worth.
    """
    cluster = _default_cluster(frame, criteria, cluster)
    cells = list(_cells(frame, criteria, by, cluster, scale))
    given = defaultdict(list)
    for _, criterion, values, _, _ in cells:
        given[criterion].append(values)
    bins = {
        name: _levels(np.concatenate(parts), _scale_of(frame, scale, name))
        for name, parts in given.items()
    }
    # Criteria on a coarse scale share it, so that one whose top point nobody chose lists it too.
    coarse = [name for name in bins if not bins[name].binned and not _scale_of(frame, scale, name)]
    shared = _levels(np.concatenate([[], *(bins[name].levels for name in coarse)]), None)
    bins |= {} if shared.binned else dict.fromkeys(coarse, shared)
    rows = []
    for labels, criterion, values, units, n_dropped in cells:
        places = np.searchsorted(bins[criterion].cuts, values, side="right")
        for place, level in enumerate(bins[criterion].levels if len(values) else []):
            chosen = places == place
            share = Mean.of(chosen.astype(float), units)
            if cluster:
                low, high = share.share_interval(len(values))
            else:
                low, high = intervals.wilson_interval(share.estimate, len(values))
            rows.append(
                {
                    **labels,
                    "criterion": criterion,
                    "value": level,
                    "point": bins[criterion].names[place],
                    "count": int(chosen.sum()),
                    "share": share.estimate,
                    "ci_low": low,
                    "ci_high": high,
                    "n": len(values),
                    "n_dropped": n_dropped,
                    "note": intervals.few_units_note(len(share.clusters), cluster)
                    or (share.inference().note if np.isnan(low) else ""),
                }
            )
    columns = ["criterion", "value", "point", "count", "share", "ci_low", "ci_high", "n"]
    return signed(
        tidy(rows, by, [*columns, "n_dropped", "note"]),
        interval="95% Wilson",
        cluster=cluster,
        bins=N_BINS if any(each.binned for each in bins.values()) else None,
    )


def compare_models(
    frame: pd.DataFrame,
    criteria: Columns | None = None,
    by: Columns = "model",
    cluster: str | None = None,
    adjust: str | None = "holm",
) -> pd.DataFrame:
    """The difference in means between each two models, with a 95% interval and a t test.

    Without ``cluster`` this is Welch's test. With it, a writer or prompt that met both models
    is compared with itself.

    Returns:
        criterion, model_a, model_b, difference (a less b), ci_low, ci_high, p, p_adjusted
        (``"holm"`` or ``"fdr"``, over the whole table), n_a, n_b, note.
    """
    cluster = _default_cluster(frame, criteria, cluster)
    intervals.check_adjustment(adjust)
    names = as_list(by)
    if not names:
        raise InputError("by must name the column of models.")
    means: dict[str, list[tuple[Any, Mean, int, int]]] = defaultdict(list)
    for labels, criterion, values, units, n_dropped in _cells(frame, criteria, by, cluster, None):
        means[criterion].append(
            (
                " / ".join(str(labels[name]) for name in names)
                if len(names) > 1
                else labels[names[0]],
                Mean.of(values, units),
                len(values),
                n_dropped,
            )
        )
    rows = []
    for criterion, models in means.items():
        for (name_a, a, n_a, dropped_a), (name_b, b, n_b, dropped_b) in combinations(models, 2):
            found = compare_means(a, b)
            rows.append(
                {
                    "criterion": criterion,
                    "model_a": name_a,
                    "model_b": name_b,
                    "difference": a.estimate - b.estimate,
                    "ci_low": found.low,
                    "ci_high": found.high,
                    "p": found.p,
                    "n_a": n_a,
                    "n_b": n_b,
                    "note": intervals.join_notes(
                        found.note if n_a and n_b else "no values",
                        intervals.few_units_note(min(len(a.clusters), len(b.clusters)), cluster),
                        intervals.dropped_note(dropped_a + dropped_b),
                    ),
                }
            )
    columns = ["criterion", "model_a", "model_b", "difference", "ci_low", "ci_high", "p"]
    result = tidy(rows, None, [*columns, "p_adjusted", "n_a", "n_b", "note"])
    result["p_adjusted"] = intervals.adjusted(result["p"], adjust)
    test = "cluster-robust t" if cluster else "Welch t"
    return signed(result, test=test, cluster=cluster, adjust=adjust)


def _is_long(frame: pd.DataFrame, criteria: Columns | None) -> bool:
    return criteria is None or (as_list(criteria) == ["value"] and "item" in frame)


class _Levels(NamedTuple):
    levels: np.ndarray
    cuts: np.ndarray  # the lowest value of each level but the first
    binned: bool
    names: Sequence[str]


def _levels(values: np.ndarray, scale: Scale | None) -> _Levels:
    levels = scale.categories(values) if scale else np.unique(values)
    if len(levels) <= MAX_LEVELS:
        labels = scale.labels if scale else ()
        return _Levels(levels, levels[1:], False, labels or [f"{level:g}" for level in levels])
    edges = np.histogram_bin_edges(levels, N_BINS)
    # Two digits of a bin's width tell its ends apart, wherever the scale lies.
    ends = edges.round(1 - int(np.floor(np.log10(edges[1] - edges[0])))) + 0
    names = [f"{low:.10g} to {high:.10g}" for low, high in pairwise(ends)]
    return _Levels((edges[:-1] + edges[1:]) / 2, edges[1:-1], True, names)


def _scale_of(frame: pd.DataFrame, scale: Declared, criterion: str) -> Scale | None:
    """The scale given for a criterion, or the one that it was read with."""
    scale = frame.attrs.get("scale") if scale is None else scale
    declared = scale.get(criterion) if isinstance(scale, Mapping) else scale
    return None if declared is None else Scale.of(declared)


def _default_cluster(
    frame: pd.DataFrame, criteria: Columns | None, cluster: str | None
) -> str | None:
    """Several ratings of one item are not independent."""
    return cluster or ("item" if _is_long(frame, criteria) else None)


def _cells(
    frame: pd.DataFrame,
    criteria: Columns | None,
    by: Columns | None,
    cluster: str | None,
    scale: Declared,
) -> Iterator[tuple[dict[str, Any], str, np.ndarray, np.ndarray, int]]:
    """Each group and criterion, with its values, their clusters and the rows dropped."""
    require_columns(frame, [*as_list(criteria), *as_list(by), cluster])
    units = unit_codes(frame, cluster) if cluster else np.arange(len(frame))
    if _is_long(frame, criteria):
        for panel in ordered_panels(frame, scale, by, None):
            known = units[panel.rows] >= 0
            n_dropped = panel.n_dropped + int((~known).sum())
            name = panel.labels.get("criterion", "value")
            yield panel.labels, name, panel.values[known], units[panel.rows][known], n_dropped
        return
    columns = {name: numbers(frame, name) for name in as_list(criteria)}
    for name, values in columns.items():
        declared = _scale_of(frame, scale, name)
        if declared and (outside := declared.excludes(values)).any():
            raise InputError(
                f"Column {quote(name)}, row {frame.index[outside.argmax()]}: "
                f"{values[outside][0]:g} is off the scale {declared}. Correct it or scale=."
            )
    for labels, rows in groups(frame, by):
        for name, values in columns.items():
            kept = rows[~np.isnan(values[rows]) & (units[rows] >= 0)]
            yield labels, name, values[kept], units[kept], len(rows) - len(kept)
