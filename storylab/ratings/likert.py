"""Means, distributions and comparisons between models, for ratings or any other score."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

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
from storylab.stats.scale import Scale

MAX_LEVELS = 21
N_BINS = 10


def mean_scores(
    frame: pd.DataFrame,
    criteria: Columns | None = None,
    by: Columns | None = None,
    cluster: str | None = None,
    scale: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """The mean of each criterion in each group, with a 95% t interval.

    Args:
        criteria: numeric columns, such as ratings or ``user_precision``. Leave it out for a
            long table from ``read_ratings`` or ``read_mturk``, whose clusters default to items.
        cluster: a column whose rows are not independent, such as the writer.
        scale: the lowest and highest possible value. Intervals stop there.

    Returns:
        ``by``, criterion, mean, ci_low, ci_high, sd (the sample's), n, n_dropped, note.
    """
    cluster = _default_cluster(frame, criteria, cluster)
    rows = []
    for labels, criterion, values, units, n_dropped in _cells(frame, criteria, by, cluster, scale):
        mean = Mean.of(values, units)
        found = mean.inference(scale or (-np.inf, np.inf))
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
    scale: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """How often each value was given. With a ``scale``, its unused whole points are listed too.

    More than 21 distinct values are put in ten equal bins, each named by its midpoint.

    Returns:
        ``by``, criterion, value, count, share, ci_low, ci_high, n, n_dropped. The interval is
        Wilson's, on a sample size reduced by the clusters' design effect.
    """
    cluster = _default_cluster(frame, criteria, cluster)
    cells = list(_cells(frame, criteria, by, cluster, scale))
    levels = np.unique(np.concatenate([[], *(values for _, _, values, _, _ in cells)]))
    if scale is None and _is_long(frame, criteria):
        scale = _remembered_ends(frame)
    if scale:
        points = np.arange(np.ceil(scale[0]), min(scale[1], scale[0] + MAX_LEVELS + 1) + 1e-9)
        levels = np.union1d(levels, points)
    cuts, binned = levels[1:], len(levels) > MAX_LEVELS
    if binned:
        edges = np.histogram_bin_edges(levels, N_BINS, scale)
        levels, cuts = (edges[:-1] + edges[1:]) / 2, edges[1:-1]
    rows = []
    for labels, criterion, values, units, n_dropped in cells:
        places = np.searchsorted(cuts, values, side="right")
        for place, level in enumerate(levels if len(values) else []):
            given = places == place
            share = Mean.of(given.astype(float), units)
            size: float = len(values)
            if cluster and share.variance > 0:
                size = min(size, share.estimate * (1 - share.estimate) / share.variance)
            low, high = intervals.wilson_interval(share.estimate, size)
            rows.append(
                {
                    **labels,
                    "criterion": criterion,
                    "value": level,
                    "count": int(given.sum()),
                    "share": share.estimate,
                    "ci_low": low,
                    "ci_high": high,
                    "n": len(values),
                    "n_dropped": n_dropped,
                }
            )
    columns = ["criterion", "value", "count", "share", "ci_low", "ci_high", "n", "n_dropped"]
    return signed(
        tidy(rows, by, columns),
        interval="95% Wilson",
        cluster=cluster,
        bins=N_BINS if binned else None,
    )


def compare_models(
    frame: pd.DataFrame,
    criteria: Columns | None = None,
    by: str = "model",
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
    means: dict[str, list[tuple[Any, Mean, int, int]]] = defaultdict(list)
    for labels, criterion, values, units, n_dropped in _cells(frame, criteria, by, cluster, None):
        means[criterion].append((labels.get(by), Mean.of(values, units), len(values), n_dropped))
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


def _remembered_ends(ratings: pd.DataFrame) -> tuple[float, float] | None:
    """The range of the scales that the ratings were read with."""
    scales = [Scale.of(declared) for declared in ratings.attrs.get("scale", {}).values()]
    points = [point for scale in scales for point in scale.points]
    covers_all = len(scales) >= (ratings["criterion"].nunique() if "criterion" in ratings else 1)
    return (min(points), max(points)) if covers_all and points else None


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
    scale: tuple[float, float] | None,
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
        if scale and (outside := (values < scale[0]) | (values > scale[1])).any():
            raise InputError(
                f"Column {quote(name)}, row {frame.index[outside.argmax()]}: "
                f"{values[outside][0]:g} is off the scale {scale[0]:g} to {scale[1]:g}. "
                "Correct the value or the scale."
            )
    for labels, rows in groups(frame, by):
        for name, values in columns.items():
            kept = rows[~np.isnan(values[rows]) & (units[rows] >= 0)]
            yield labels, name, values[kept], units[kept], len(rows) - len(kept)
