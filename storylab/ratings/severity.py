"""Mean ratings that allow for harsh and lenient raters."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from storylab.ratings.panels import Panel, leading_columns, ordered_panels, require_raters
from storylab.stats import intervals
from storylab.stats.columns import Columns, as_list, groups, renumber, require_columns, signed, tidy
from storylab.stats.scale import Declared


class _Fit(NamedTuple):
    means: np.ndarray
    errors: np.ndarray
    rater_sd: float = np.nan
    note: str = ""


def adjusted_means(
    ratings: pd.DataFrame, by: Columns | None = "model", scale: Declared = None
) -> pd.DataFrame:
    """Each group's mean rating as an average rater would give it.

    A statsmodels mixed model fits a mean for each group and a random offset for each rater. The
    intervals also allow for several ratings of one item.

    Returns:
        criterion, ``by``, mean, ci_low, ci_high, raw_mean, rater_sd (the spread of severity),
        n (ratings), n_raters, note.
    """
    by = [name for name in as_list(by) if name != "criterion"]
    require_columns(ratings, by)
    found = ordered_panels(ratings, scale, None, None)
    require_raters(ratings)
    rows: list[dict[str, Any]] = []
    for panel in (panel for panel in found if len(panel.values)):
        cells = list(groups(ratings[by].iloc[panel.rows], by))
        design = np.zeros((len(panel.values), len(cells)))
        for index, (_, members) in enumerate(cells):
            design[members, index] = 1
        raters = renumber(np.asarray(panel.raters))
        fit = _fit(panel, raters, design)
        for (labels, members), mean, error in zip(cells, fit.means, fit.errors, strict=True):
            n_raters, n_items = (len(np.unique(units[members])) for units in (raters, panel.items))
            interval = intervals.t_inference(mean, error, min(raters.max(), n_items - 1))
            rows.append(
                {
                    **panel.labels,
                    **labels,
                    "mean": mean,
                    "ci_low": interval.low,
                    "ci_high": interval.high,
                    "raw_mean": panel.values[members].mean(),
                    "rater_sd": fit.rater_sd,
                    "n": len(members),
                    "n_raters": n_raters,
                    "note": intervals.join_notes(fit.note or interval.note, panel.note),
                }
            )
    columns = ["mean", "ci_low", "ci_high", "raw_mean", "rater_sd", "n", "n_raters", "note"]
    return signed(tidy(rows, leading_columns(ratings, by), columns), model="random raters, REML")


def _fit(panel: Panel, raters: np.ndarray, design: np.ndarray) -> _Fit:
    from statsmodels.regression.mixed_linear_model import MixedLM

    nothing = np.full(design.shape[1], np.nan)
    loads = np.bincount(raters)
    raw_means = panel.values @ design / design.sum(axis=0)
    if len(loads) < 2 or loads.max() < 2 or np.allclose(panel.values, design @ raw_means):
        return _Fit(
            nothing,
            nothing,
            note="undefined: needs varying ratings by several raters, some with two",
        )
    try:
        with warnings.catch_warnings():
            # It warns when raters hardly differ, which is a result. Convergence is checked below.
            warnings.simplefilter("ignore")
            # The gradient methods fail when the raters' variance is near zero.
            result = MixedLM(panel.values, design, raters).fit(method="nm")
    except np.linalg.LinAlgError:
        return _Fit(nothing, nothing, note="undefined: the mixed model is singular")
    if not result.converged:
        return _Fit(nothing, nothing, note="undefined: the mixed model did not converge")
    rater_variance, rest = float(np.asarray(result.cov_re)[0, 0]), result.scale

    # statsmodels would cross items with raters in dense matrices. The means are a weighted sum
    # of the ratings, so the items' share of their variance can be added afterwards instead.
    pull = rater_variance / (rest + loads * rater_variance)
    weighted = (design - (pull[:, None] * _sums(design, raters))[raters]) / rest
    covariance = np.linalg.inv(design.T @ weighted)
    weights = weighted @ covariance
    means = panel.values @ weights
    items = renumber(panel.items)
    residuals = (panel.values - design @ means)[:, None]
    n_pairs = _over_pairs(np.ones_like(residuals), items)[0]
    item_variance = np.clip(_over_pairs(residuals, items)[0] / max(n_pairs, 1), 0, rest)
    variances = np.diag(covariance) + item_variance * _over_pairs(weights, items)
    return _Fit(means, np.sqrt(variances), np.sqrt(rater_variance))


def _sums(columns: np.ndarray, units: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(units, column) for column in columns.T])


def _over_pairs(columns: np.ndarray, items: np.ndarray) -> np.ndarray:
    """For each column, the sum of products over ordered pairs of ratings of one item."""
    return (_sums(columns, items) ** 2).sum(axis=0) - (columns**2).sum(axis=0)
