"""How far raters agree, and whether they agree more in one condition than another."""

from collections import defaultdict
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from storylab.errors import check_choice
from storylab.ratings.coefficients import COEFFICIENTS, NOMINAL, Coefficient, set_up
from storylab.ratings.panels import Panel, leading_columns, panels, require_order
from storylab.ratings.patterns import Patterns
from storylab.stats import intervals
from storylab.stats.columns import Columns, as_list, signed, tidy
from storylab.stats.resample import bootstrap, check_resampling
from storylab.stats.scale import Declared


def agreement(
    ratings: pd.DataFrame,
    coefficients: Columns = ("alpha_ordinal",),
    scale: Declared = None,
    by: Columns | None = None,
    n_boot: int = 1000,
    seed: int = 0,
    *,
    duplicates: str = "error",
) -> pd.DataFrame:
    """Agreement on each criterion, with 95% intervals, from one row per rating.

    Needs ``item`` and ``value``, and uses ``rater``, ``criterion`` and ``rejected`` if present.
    Checked against krippendorff, irrCAC, statsmodels and pingouin.

    Args:
        coefficients: for a Likert scale, alpha_ordinal. Also alpha_nominal, alpha_interval,
            alpha_ratio, fleiss, gwet_ac1, gwet_ac2 (quadratic), percent, cohen (two raters),
            icc1 and icc1k (any design), and icc2, icc2k, icc3 and icc3k (crossed designs).
        scale: as in ``read_ratings``. Text labels need it for their order, and Gwet's
            coefficients for the points that nobody chose.
        by: columns to split on, such as the condition.
        n_boot: resamples of the items. ICCs have F intervals and need none.

    Returns:
        criterion, ``by``, coefficient, estimate, ci_low, ci_high, n_items (those with two
        ratings or more), n_ratings, n_dropped, note.
    """
    check_resampling(seed, n_boot=n_boot)
    rows = []
    for panel, coefficient in _set_up_all(ratings, coefficients, scale, by, duplicates):
        found = coefficient.interval(n_boot, seed)
        rows.append(
            {
                **panel.labels,
                "coefficient": coefficient.name,
                "estimate": coefficient.estimate,
                "ci_low": found.low,
                "ci_high": found.high,
                "n_items": coefficient.sample.n_pairable,
                "n_ratings": len(panel.values),
                "n_dropped": panel.n_dropped,
                "note": intervals.join_notes(coefficient.note, found.note, panel.note),
            }
        )
    columns = ["coefficient", "estimate", "ci_low", "ci_high", "n_items", "n_ratings"]
    result = tidy(rows, leading_columns(ratings, by), [*columns, "n_dropped", "note"])
    return signed(result, resample="items", n_boot=n_boot, seed=seed)


def compare_agreement(
    ratings: pd.DataFrame,
    by: str = "condition",
    coefficients: Columns = ("alpha_ordinal",),
    scale: Declared = None,
    n_boot: int = 1000,
    seed: int = 0,
    *,
    adjust: str | None = "holm",
    duplicates: str = "error",
) -> pd.DataFrame:
    """Test each two conditions for a difference in agreement.

    Items are resampled, and an item rated in both conditions is drawn for both at once.

    Returns:
        criterion, coefficient, condition_a, condition_b, estimate_a, estimate_b, difference
        (a less b), ci_low, ci_high, p, p_adjusted, n_a, n_b, note.
    """
    check_resampling(seed, n_boot=n_boot)
    intervals.check_adjustment(adjust)
    conditions: dict[Any, list[tuple[Panel, Coefficient]]] = defaultdict(list)
    for panel, coefficient in _set_up_all(ratings, coefficients, scale, by, duplicates):
        criterion = None if by == "criterion" else panel.labels.get("criterion")
        conditions[criterion, coefficient.name].append((panel, coefficient))
    rows = []
    for (criterion, name), members in conditions.items():
        for (panel_a, a), (panel_b, b) in combinations(members, 2):
            found = _difference(a, b, n_boot, seed)
            both = panel_a._replace(
                n_dropped=panel_a.n_dropped + panel_b.n_dropped,
                n_rejected=panel_a.n_rejected + panel_b.n_rejected,
            )
            rows.append(
                {
                    "criterion": criterion,
                    "coefficient": name,
                    "condition_a": panel_a.labels[by],
                    "condition_b": panel_b.labels[by],
                    "estimate_a": a.estimate,
                    "estimate_b": b.estimate,
                    "difference": a.estimate - b.estimate,
                    "ci_low": found.low,
                    "ci_high": found.high,
                    "p": found.p,
                    "n_a": a.sample.n_pairable,
                    "n_b": b.sample.n_pairable,
                    "note": intervals.join_notes(a.note, b.note, found.note, both.note),
                }
            )
    columns = ["coefficient", "condition_a", "condition_b", "estimate_a", "estimate_b"]
    columns += ["difference", "ci_low", "ci_high", "p", "p_adjusted", "n_a", "n_b", "note"]
    result = tidy(rows, [name for name in leading_columns(ratings) if name != by], columns)
    result["p_adjusted"] = intervals.adjusted(result["p"], adjust)
    return signed(result, resample="items", n_boot=n_boot, seed=seed, adjust=adjust)


def _set_up_all(
    ratings: pd.DataFrame, names: Columns, scale: Declared, by: Columns | None, duplicates: str
) -> list[tuple[Panel, Coefficient]]:
    names = as_list(names)
    for name in names or [""]:
        check_choice("coefficient", name, COEFFICIENTS)
    found = panels(ratings, scale, by, duplicates)
    if not set(names) <= set(NOMINAL):
        require_order(found)
    return [
        (panel, set_up(name, panel, patterns))
        for panel, patterns in zip(found, map(Patterns, found), strict=True)
        for name in names
    ]


def _difference(a: Coefficient, b: Coefficient, n_boot: int, seed: int) -> intervals.Inference:
    if not n_boot or np.isnan(a.estimate - b.estimate):
        return intervals.Inference()
    # A kind of item is its pattern in each condition, with 0 where it was not rated.
    items = np.union1d(a.sample.items, b.sample.items)
    patterns = np.zeros((len(items), 2), np.int64)
    for side, sample in enumerate((a.sample, b.sample)):
        patterns[np.searchsorted(items, sample.items), side] = sample.of_item + 1
    kinds, frequencies = np.unique(patterns, axis=0, return_counts=True)
    ones, columns = np.ones(len(kinds)), np.arange(len(kinds))
    maps = [csr_array((ones, (side, columns)))[1:] for side in kinds.T]
    statistic = partial(_resampled_difference, a, b, maps)
    resamples = bootstrap(statistic, [frequencies], n_boot, seed, len(kinds) + a.cost + b.cost)
    n = min(a.sample.n_pairable, b.sample.n_pairable)
    return intervals.bootstrap_inference(a.estimate - b.estimate, resamples, n)


def _resampled_difference(
    a: Coefficient, b: Coefficient, maps: list[csr_array], counts: np.ndarray
) -> np.ndarray:
    return a.of_weights((maps[0] @ counts.T).T) - b.of_weights((maps[1] @ counts.T).T)
