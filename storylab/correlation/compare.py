"""Does metric A track the ratings better than metric B?"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from storylab.chunks import map_chunks
from storylab.correlation.coefficients import Coefficient, dense_ranks
from storylab.correlation.levels import Design, Level
from storylab.correlation.williams import ALTERNATIVES, Williams, williams_test
from storylab.errors import InputError, check_choice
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
from storylab.stats.resample import bootstrap, check_resampling, swap_test

_COLUMNS = [
    *("target", "metric_a", "metric_b", "r_a", "r_b", "difference", "ci_low", "ci_high"),
    *("williams_t", "williams_df", "williams_p", "williams_p_adjusted"),
    *("permutation_p", "permutation_p_adjusted", "n", "n_dropped", "note"),
]

_Cell = tuple[Group, str, tuple[str, str]]


def compare_metrics(
    frame: pd.DataFrame,
    metrics: Columns,
    target: Columns,
    method: str = "pearson",
    by: Columns | None = None,
    level: str = "item",
    system: str | None = None,
    prompt: str | None = None,
    cluster: str | None = None,
    n_boot: int = 1000,
    seed: int = 0,
    *,
    n_perm: int = 1000,
    against: str | None = None,
    negate: Columns | None = None,
    alternative: str = "two-sided",
    adjust: str | None = "holm",
    resample: str | None = None,
) -> pd.DataFrame:
    """Test each two ``metrics`` for a difference in their correlation with ``target``.

    Correlations are signed. Both metrics are measured on the rows that have all three values.
    The shared arguments are ``correlate``'s.

    Williams's test needs independent points and Pearson or Spearman; otherwise it is NaN.
    The permutation test always applies: it swaps A and B within sampled units.

    Args:
        n_perm: permutations; 0 gives no permutation test.
        against: compare this one metric, as A, with each of the others.
        negate: metrics for which lower is better, such as an edit rate.
        alternative: ``"greater"`` asks only whether A is better, ``"less"`` whether B is.

    Returns:
        ``by``, target, metric_a, metric_b, r_a, r_b, difference (a less b), ci_low, ci_high,
        williams_t, williams_df, williams_p, permutation_p, each p again as ``_adjusted``,
        n, n_dropped, note.
    """
    check_resampling(seed, n_boot=n_boot, n_perm=n_perm)
    check_choice("alternative", alternative, ALTERNATIVES)
    intervals.check_adjustment(adjust)
    metrics = as_list([*as_list(against), *as_list(metrics)])
    if len(metrics) < 2 and against is None:
        raise InputError("A comparison needs at least two metrics.")
    names = as_list([*metrics, *as_list(target)])
    require_columns(frame, [*names, *as_list(by)])
    design = Design.of(
        frame, level, method, resample, system=system, prompt=prompt, cluster=cluster
    )
    columns = {name: numbers(frame, name) for name in names}
    for name in as_list(negate):
        check_choice("metric to negate", name, metrics)
        columns[name] = -columns[name]
    job = _Job(design, columns, cluster, alternative, n_boot, int(n_perm), seed)
    pairs = product([against], metrics[1:]) if against else combinations(metrics, 2)
    cells: list[_Cell] = list(product(groups(frame, by), as_list(target), pairs))
    result = tidy(list(map_chunks(job, cells, "Comparing metrics")), by, _COLUMNS)
    for test in ("williams_p", "permutation_p"):
        result[f"{test}_adjusted"] = intervals.adjusted(result[test], adjust)
    return signed(
        result,
        method=method,
        level=level,
        cluster=cluster,
        resample=design.resample if n_boot else None,
        negated=", ".join(as_list(negate)) or None,
        alternative=alternative,
        n_boot=n_boot,
        n_perm=n_perm,
        seed=seed,
        adjust=adjust,
    )


@dataclass(frozen=True)
class _Job:
    design: Design
    columns: dict[str, np.ndarray]
    cluster: str | None
    alternative: str
    n_boot: int
    n_perm: int
    seed: int

    def __call__(self, cell: _Cell) -> dict[str, Any]:
        (labels, rows), target, (a, b) = cell
        level, n_dropped = self.design.select([self.columns[name] for name in (a, b, target)], rows)
        row = {**labels, "target": target, "metric_a": a, "metric_b": b}
        row |= {"note": level.problem} if level.problem else self._compare(level)
        note = intervals.join_notes(row["note"], level.note, intervals.dropped_note(n_dropped))
        return row | {"n": level.n, "n_dropped": n_dropped, "note": note}

    def _compare(self, level: Level) -> dict[str, Any]:
        r_a, r_b = level.estimates()
        found = intervals.Inference()
        if self.n_boot:
            a, b = bootstrap(level.resampled, level.n_units, self.n_boot, self.seed, level.cost).T
            found = intervals.bootstrap_inference(
                r_a - r_b, a - b, level.evidence, level.wants_percentiles
            )
        williams, why_not = self._williams(level, r_a, r_b)
        permutation_p = np.nan
        if self.n_perm:
            n_units = int(level.units.max()) + 1
            permutation_p = swap_test(
                self._swapper(level), n_units, self.n_perm, self.seed, 4 * level.n, self.alternative
            )
        few = intervals.few_units_note(level.n_units[0], self.cluster or self.design.level)
        return {
            "r_a": r_a,
            "r_b": r_b,
            "difference": r_a - r_b,
            "ci_low": np.maximum(found.low, -2),
            "ci_high": np.minimum(found.high, 2),
            "williams_t": williams.t,
            "williams_df": williams.df,
            "williams_p": williams.p,
            "permutation_p": permutation_p,
            "note": intervals.join_notes(found.note, why_not, few),
        }

    def _williams(self, level: Level, r_a: float, r_b: float) -> tuple[Williams, str]:
        if self.design.level == "prompt":
            return Williams(), "no Williams test at prompt level"
        if self.design.method == "kendall":
            return Williams(), "no Williams test for Kendall's tau"
        if self.design.level == "item" and level.n_units[0] < level.n:
            return Williams(), "no Williams test for clustered rows"
        r_ab = Coefficient(level.points[0], level.points[1], self.design.method)()[0]
        williams = williams_test(r_a, r_b, r_ab, level.n, self.alternative)
        undefined = "no Williams test: too few points, or A and B are collinear"
        return williams, undefined if np.isnan(williams.t) else ""

    def _swapper(self, level: Level) -> Callable[[np.ndarray], np.ndarray]:
        """A's correlation less B's, once the marked units have swapped their A and B."""
        if self.design.level == "prompt":
            gaps = np.bincount(level.units, level.points[0] - level.points[1]) / level.n
            return lambda swaps: np.where(swaps, -gaps, gaps).sum(axis=1)
        method, target = self.design.method, level.points[-1]
        a, b = (_standardise(values, method) for values in level.points[:2])

        def difference(swaps: np.ndarray) -> np.ndarray:
            swapped = swaps[:, level.units]
            as_a = Coefficient(np.where(swapped, b, a), target, method)
            as_b = Coefficient(np.where(swapped, a, b), target, method)
            return as_a() - as_b()

        return difference


def _standardise(values: np.ndarray, method: str) -> np.ndarray:
    """Put a metric on a scale it can share with another, without changing its correlation."""
    if method != "pearson":
        ranks = dense_ranks(values[None])[0]
        tied = np.bincount(ranks)
        return (np.cumsum(tied) - tied / 2)[ranks]
    centred = (values - values.mean()) / np.ptp(values)
    return centred / centred.std()
