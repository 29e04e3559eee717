"""Intraclass correlations (Shrout and Fleiss 1979), with their F intervals."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import fdtri

from storylab.ratings.crossed import Crossed
from storylab.ratings.patterns import Patterns, weighted_sum
from storylab.stats.intervals import CONFIDENCE
from storylab.stats.ratios import share


class Anova(NamedTuple):
    """Mean squares, with an entry for each resample."""

    items: np.ndarray
    error: np.ndarray
    raters: np.ndarray  # equal to the error where raters' severity is not told apart from it
    n: np.ndarray  # items
    k: np.ndarray  # ratings per item; where that varies, its weighted mean k0
    error_df: np.ndarray

    def icc(self, averaged: bool) -> np.ndarray:
        item_variance = (self.items - self.error) / self.k
        noise = self.error + (self.raters - self.error) / self.n
        total = item_variance + noise / (self.k if averaged else 1)
        return share(item_variance, total, tiny=1e-13 * (self.items + self.error))

    def interval(self, averaged: bool) -> tuple[float, float]:
        """For the first entry. Satterthwaite's df allow for raters who are a sample (ICC 2)."""
        items, error, raters, n, k, df = (float(each[0]) for each in self)
        if raters != error and (single := float(self.icc(False)[0])) < 1:
            of_raters = k * single * raters
            of_error = (n * (1 + (k - 1) * single) - k * single) * error
            df = df * (of_raters + of_error) ** 2 / ((n - 1) * of_raters**2 + of_error**2 or np.nan)
        tail = (1 + CONFIDENCE) / 2
        low, high = (
            float(self._replace(items=np.array([items * factor])).icc(averaged)[0])
            for factor in (1 / fdtri(n - 1, df, tail), fdtri(df, n - 1, tail))
        )
        return low, high


def one_way(patterns: Patterns, weights: np.ndarray) -> Anova:
    """Over the items rated at least twice, by any raters."""
    weights, sizes = weights * patterns.pairable, patterns.sizes
    sums, squares = patterns.moments
    n, total = weights.sum(axis=1), weighted_sum(weights, sizes)
    raw = weighted_sum(weights, sums**2 / sizes)
    between = raw - share(weighted_sum(weights, sums) ** 2, total)
    between = np.where(between > 1e-13 * raw, between, 0)
    within = weighted_sum(weights, squares)
    error = share(np.where(within > 1e-13 * raw, within, 0), total - n)
    k = share(total - share(weighted_sum(weights, sizes**2), total), n - 1)
    return Anova(share(between, n - 1), error, error, share(n, n > 0), k, total - n)


def less_shared_severity(
    anova: Anova, items: np.ndarray, raters: np.ndarray, values: np.ndarray
) -> Anova:
    """A one-way analysis, less the severity that cancels because items share raters.

    The error moves from the one-way value to the two-way residual by the share of raters that
    two items have in common: none gives icc1k, and all gives icc3k. Every item has two ratings.
    """
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import lsqr

    n, sizes, loads = len(values), np.bincount(items), np.bincount(raters)
    effects = np.column_stack([items, len(sizes) + raters]).ravel()
    design = csr_array((np.ones(2 * n), (np.arange(n).repeat(2), effects)))
    df = n - len(sizes) - len(loads) + connected_components(design.T @ design)[0]
    if df < 1:
        return anova
    residual = lsqr(design, values - values.mean(), atol=1e-10, btol=1e-10)[3] ** 2 / df
    shared = np.minimum(anova.k * (loads @ loads - n) / (n**2 - sizes @ sizes), 1)
    error = (1 - shared) * anova.error + shared * residual
    error_df = (1 - shared) * anova.error_df + shared * df
    return anova._replace(error=error, raters=error, error_df=error_df)


def two_way(crossed: Crossed, weights: np.ndarray, raters_fixed: bool) -> Anova:
    grid = crossed.grid - crossed.grid[0, 0]
    n, k = weights.sum(axis=1), grid.shape[1]
    n = share(n, n > 1)
    item_means = grid.mean(axis=1)
    offsets = grid - item_means[:, None]
    between = weighted_sum(weights, item_means**2) - weighted_sum(weights, item_means) ** 2 / n
    severity = (np.einsum("ri,ik->rk", weights, offsets) ** 2).sum(axis=1) / n
    residual = np.maximum(weighted_sum(weights, (offsets**2).sum(axis=1)) - severity, 0)
    error = residual / ((n - 1) * (k - 1))
    raters = error if raters_fixed else severity / (k - 1)
    return Anova(k * between / (n - 1), error, raters, n, np.full(len(n), k), (n - 1) * (k - 1))
