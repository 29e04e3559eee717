"""Correlations between metrics and ratings, with intervals."""

import math
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from storylab.chunks import map_chunks
from storylab.correlation.coefficients import dense_ranks
from storylab.correlation.levels import Design, Level
from storylab.stats import intervals
from storylab.stats.columns import (
    Columns,
    Group,
    as_list,
    groups,
    numbers,
    require_columns,
    signed,
    tidy,
)
from storylab.stats.means import Mean
from storylab.stats.resample import bootstrap, check_resampling

_COLUMNS = ["x", "y", "estimate", "ci_low", "ci_high", "p", "p_adjusted", "n", "n_dropped", "note"]


def correlate(
    frame: pd.DataFrame,
    x: Columns,
    y: Columns | None = None,
    method: str = "pearson",
    by: Columns | None = None,
    level: str = "item",
    system: str | None = None,
    prompt: str | None = None,
    cluster: str | None = None,
    n_boot: int = 1000,
    seed: int = 0,
    *,
    adjust: str | None = "holm",
    resample: str | None = None,
) -> pd.DataFrame:
    """Correlate every ``x`` column with every ``y`` column, with 95% bootstrap intervals.

    Without ``y``, each two ``x`` columns are correlated. Rows are dropped pair by pair where a
    value is missing. Checked against SciPy.

    Args:
        method: pearson, spearman or kendall (tau-b).
        by: columns to split on, such as the model.
        level: ``"item"`` correlates rows; ``"system"`` the means of each ``system``;
            ``"prompt"`` averages the correlations found within each ``prompt``.
        cluster: a column whose rows are not independent, such as the writer. Whole clusters
            are resampled, and at item level ``p`` comes from those resamples.
        n_boot: resamples; 0 gives no interval.
        adjust: ``"holm"``, ``"fdr"`` or None, for ``p_adjusted`` over the whole table.
        resample: at system level, what is drawn: ``"systems"`` (the default), ``"prompts"``
            or ``"both"``. A ``cluster`` stands in for the prompts and makes both the default.

    Returns:
        ``by``, x, y, estimate, ci_low, ci_high, p, p_adjusted, n, n_dropped, note.
        ``n`` counts rows, systems or prompts, as the level does.
    """
    check_resampling(seed, n_boot=n_boot)
    intervals.check_adjustment(adjust)
    names = as_list([*as_list(x), *as_list(y)])
    require_columns(frame, [*names, *as_list(by)])
    design = Design.of(
        frame, level, method, resample, system=system, prompt=prompt, cluster=cluster
    )
    job = _Job(design, {name: numbers(frame, name) for name in names}, cluster, n_boot, seed)
    pairs = combinations(as_list(x), 2) if y is None else product(as_list(x), as_list(y))
    cells = list(product(groups(frame, by), pairs))
    result = tidy(list(map_chunks(job, cells, "Correlating")), by, _COLUMNS)
    result["p_adjusted"] = intervals.adjusted(result["p"], adjust)
    return signed(
        result,
        method=method,
        level=level,
        cluster=cluster,
        resample=design.resample if n_boot else None,
        n_boot=n_boot,
        seed=seed if n_boot else None,
        adjust=adjust,
    )


@dataclass(frozen=True)
class _Job:
    design: Design
    columns: dict[str, np.ndarray]
    cluster: str | None
    n_boot: int
    seed: int

    def __call__(self, cell: tuple[Group, tuple[str, str]]) -> dict[str, Any]:
        (labels, rows), (x, y) = cell
        level, n_dropped = self.design.select([self.columns[x], self.columns[y]], rows)
        estimate, found = np.nan, intervals.Inference(note=level.problem)
        if not level.problem:
            estimate = float(level.estimates()[0])
            found = self._infer(level, estimate)
        return {
            **labels,
            "x": x,
            "y": y,
            "estimate": estimate,
            "ci_low": found.low,
            "ci_high": found.high,
            "p": found.p,
            "n": level.n,
            "n_dropped": n_dropped,
            "note": intervals.join_notes(found.note, level.note, intervals.dropped_note(n_dropped)),
        }

    def _infer(self, level: Level, estimate: float) -> intervals.Inference:
        found = self._interval(level, estimate) if self.n_boot else intervals.Inference()
        if self.design.level == "prompt":
            p = Mean.of(level.points[0], level.units).inference().p
        elif self.design.level == "item" and self.cluster:
            p = found.p
            if not self.n_boot:
                found = found._replace(note="no p: clustered rows need n_boot above 0")
        else:
            p = _independent_p(level.points, estimate, self.design.method)
        few = intervals.few_units_note(level.n_units[0], self.cluster)
        return found._replace(p=p, note=intervals.join_notes(found.note, few))

    def _interval(self, level: Level, estimate: float) -> intervals.Inference:
        resamples = bootstrap(level.resampled, level.n_units, self.n_boot, self.seed, level.cost)
        if self.design.level == "prompt":
            # A mean of correlations, on the scale of its t test.
            found = intervals.bootstrap_inference(estimate, resamples[:, 0], level.evidence)
            return found._replace(low=np.maximum(found.low, -1), high=np.minimum(found.high, 1))
        found = intervals.fisher_inference(
            estimate, resamples[:, 0], level.n, level.evidence, level.wants_percentiles
        )
        perfect_ranking = self.design.method != "pearson" and abs(estimate) == 1
        if self.design.resample != "prompts" and (level.n < intervals.FEW_UNITS or perfect_ranking):
            low, high = _normal_theory_interval(estimate, level.n, self.design.method)
            note = f"only {level.n} points" if level.n < intervals.FEW_UNITS else ""
            return intervals.Inference(
                np.fmin(found.low, low), np.fmax(found.high, high), found.p, note
            )
        return found


def _normal_theory_interval(estimate: float, n: int, method: str) -> tuple[float, float]:
    """For when resamples show too little: of a few points, or of two rankings that agree.

    The variances of Fisher's z for ranks are those of Fieller, Hartley and Pearson (1957).
    """
    variance, lost = {"pearson": (1, 3), "spearman": (1.06, 3), "kendall": (0.437, 4)}[method]
    if n <= lost:
        return -1, 1
    shrink = 1 - 1e-12 if method == "pearson" else 1 - 1 / n
    margin = intervals.t_inference(0, np.sqrt(variance / (n - lost)), np.inf).high
    low, high = np.tanh(np.arctanh(shrink * estimate) + np.array([-margin, margin])) / shrink
    return max(low, -1), min(high, 1)


def _independent_p(points: np.ndarray, estimate: float, method: str) -> float:
    if method == "kendall":
        from scipy.stats import kendalltau

        return float(kendalltau(*dense_ranks(points)).pvalue)
    df = points.shape[1] - 2
    if abs(estimate) == 1:
        # The t formula gives 0, but two of the n! orders of ranks agree this well.
        return 2 * math.exp(-math.lgamma(df + 3)) if method == "spearman" else 0.0
    return intervals.t_p_value(estimate * np.sqrt(df / (1 - estimate**2)), df)
