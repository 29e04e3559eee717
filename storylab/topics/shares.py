"""Shares of counts, with intervals from resampling whole stories."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from storylab.stats.intervals import effective_size, wilson_interval
from storylab.stats.ratios import share
from storylab.stats.resample import bootstrap


class Shares(NamedTuple):
    """Sources by targets. A source's shares sum to 1, or are NaN if it never occurs."""

    counts: np.ndarray
    shares: np.ndarray
    bounds: np.ndarray  # low and high
    lifts: np.ndarray  # over the target's share after any source
    lift_bounds: np.ndarray
    n_stories: np.ndarray  # that have the source


def story_shares(stories: csr_array, n_targets: int, n_boot: int, seed: int) -> Shares:
    """``stories`` has a row for each story, and a column for each source and target."""
    n_stories, n_cells = stories.shape
    counts = stories.sum(axis=0).reshape(-1, n_targets)
    n = counts.sum(axis=1, keepdims=True)
    base = share(counts.sum(axis=0), n.sum())
    shares = share(counts, n)
    cells = stories.tocoo()
    sources = csr_array((cells.data, (cells.row, cells.col // n_targets)), (n_stories, len(n)))
    # Kish's count of each source's stories.
    units = share(n[:, 0] ** 2, sources.power(2).sum(axis=0))[:, None]
    variances = np.full((2, *counts.shape), np.nan)
    if n_boot > 1 and n_stories > 1:
        statistic = partial(_squared_errors, stories.T.tocsr().astype(np.float32), shares, base)
        squares, n_defined = bootstrap(statistic, [n_stories], n_boot, seed, n_cells).sum(axis=0)
        variances = share(squares, n_defined)
    bounds, scaled_lift_bounds = (_interval(shares, n, each, units) for each in variances)
    lifts, lift_bounds = share(shares, base), share(scaled_lift_bounds, base)
    return Shares(counts, shares, bounds, lifts, lift_bounds, sources.count_nonzero(axis=0))


def _squared_errors(
    cells: csr_array, shares: np.ndarray, base: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """A batch's summed squared errors of the shares, and of the lifts in units of shares.

    Only sums leave a batch, because all resamples of all cells would not fit in memory.
    """
    counts = (cells @ weights.T.astype(np.float32)).reshape(*shares.shape, len(weights))
    n, targets = counts.sum(axis=1), counts.sum(axis=0)
    resampled = counts / np.maximum(n, 1)[:, None]
    rescale = (base[:, None] * n.sum(axis=0) / np.maximum(targets, 1)).astype(np.float32)
    has_source, has_target = (n > 0)[:, None], targets > 0
    sums = []
    for values, defined in [
        (resampled, has_source),
        (resampled * rescale, has_source & has_target),
    ]:
        errors = (values - np.nan_to_num(shares).astype(np.float32)[..., None]) * defined
        n_defined = np.broadcast_to(defined.sum(axis=2), shares.shape)
        sums.append([np.einsum("stb,stb->st", errors, errors), n_defined])
    return np.swapaxes(sums, 0, 1)[None]


def _interval(
    shares: np.ndarray, n: np.ndarray, variances: np.ndarray, units: np.ndarray
) -> np.ndarray:
    """Wilson's interval on the number of independent entries that the stories are worth.

    Percentiles of a few stories are far too narrow, and have no width for a count of zero.
    """
    df = np.where(units > 1, np.maximum(units - 1, 1), np.nan)
    variances = variances * (df + 1) / df
    independent = shares * (1 - shares) / np.maximum(n, 1)
    design_effect = np.maximum(1, share(variances, np.where(independent > 0, independent, 1)))
    return np.array(wilson_interval(shares, effective_size(n / design_effect, df)))
