"""Pearson's r, Spearman's rho and Kendall's tau-b of rows that carry whole-number weights.

A row of weight k counts exactly as k copies of it, so one kernel serves the estimate and all
its resamples, and nothing is sorted twice.
"""

import numpy as np
from numba import njit

METHODS = ("pearson", "spearman", "kendall")

# Means that are equal on paper differ in their last bits; they must still tie.
_TIE = 1e-13


class Coefficient:
    """Correlates ``x`` with ``y``. Each is one sample, or a matrix with a sample in each row."""

    def __init__(self, x: np.ndarray, y: np.ndarray, method: str) -> None:
        self.method = method
        self.x, self.y = (np.array(values, np.float64, order="C", ndmin=2) for values in (x, y))
        if method != "pearson":
            self.x, self.y = dense_ranks(self.x), dense_ranks(self.y)
        if method == "kendall":
            self.order = np.argsort(self.x * self.x.shape[1] + self.y, axis=1)

    def __call__(
        self, counts: np.ndarray | None = None, units: np.ndarray | None = None
    ) -> np.ndarray:
        """A value for each sample or each row of ``counts``; NaN where a side is constant.

        Observation ``i`` weighs ``counts[:, units[i]]``; by default each is its own unit.
        """
        n = self.x.shape[1]
        counts = np.ones((1, n)) if counts is None else np.ascontiguousarray(counts)
        units = np.arange(n) if units is None else np.array(units, np.int64)
        results = np.empty(max(len(self.x), len(self.y), len(counts)))
        if self.method == "kendall":
            _kendall(self.x, self.y, self.order, counts, units, results)
        elif self.method == "spearman":
            _spearman(self.x, self.y, counts, units, results)
        else:
            _pearson(self.x, self.y, counts, units, results)
        return np.clip(results, -1, 1)


def dense_ranks(values: np.ndarray) -> np.ndarray:
    """Rank each row from 0, with ties sharing a rank and no gaps after them."""
    order = np.argsort(values, axis=1)
    ascending = np.take_along_axis(values, order, axis=1)
    rises = np.diff(ascending, axis=1) > _TIE * np.abs(ascending[:, 1:])
    ranks = np.zeros(values.shape, np.int64)
    np.put_along_axis(ranks, order[:, 1:], np.cumsum(rises, axis=1), axis=1)
    return ranks


@njit
def _row(matrix: np.ndarray, sample: int) -> np.ndarray:
    """A matrix of one row stands for every sample."""
    return matrix[min(sample, len(matrix) - 1)]


@njit
def _spread(counts: np.ndarray, units: np.ndarray, weights: np.ndarray) -> None:
    for i in range(len(units)):
        weights[i] = counts[np.uint64(units[i])]


@njit
def _centre_and_scale(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The weighted mean and the inverse range, which is NaN for a constant."""
    total, weight, low, high = 0.0, 0.0, np.inf, -np.inf
    for i in range(len(values)):
        total += weights[i] * values[i]
        weight += weights[i]
        low = min(low, values[i] if weights[i] > 0 else np.inf)
        high = max(high, values[i] if weights[i] > 0 else -np.inf)
    if not high - low > _TIE * abs(high):
        return 0.0, np.nan
    return total / weight, 1 / (high - low)


@njit(error_model="numpy")
def _product_moment(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    x_mean, x_scale = _centre_and_scale(x, weights)
    y_mean, y_scale = _centre_and_scale(y, weights)
    xx = yy = xy = 0.0
    for i in range(len(x)):
        dx, dy = (x[i] - x_mean) * x_scale, (y[i] - y_mean) * y_scale
        xx += weights[i] * dx * dx
        yy += weights[i] * dy * dy
        xy += weights[i] * dx * dy
    return xy / np.sqrt(xx * yy)


@njit(cache=True, nogil=True)
def _pearson(
    xs: np.ndarray, ys: np.ndarray, counts: np.ndarray, units: np.ndarray, results: np.ndarray
) -> None:
    weights = np.empty(len(units))
    for sample in range(len(results)):
        _spread(_row(counts, sample), units, weights)
        results[sample] = _product_moment(_row(xs, sample), _row(ys, sample), weights)


@njit
def _midranks(ranks: np.ndarray, weights: np.ndarray, tally: np.ndarray, out: np.ndarray) -> None:
    tally[:] = 0
    for i in range(len(ranks)):
        tally[np.uint64(ranks[i])] += weights[i]
    below = 0.0
    for rank in range(len(tally)):
        tally[rank], below = below + tally[rank] / 2, below + tally[rank]
    _spread(tally, ranks, out)


@njit(cache=True, nogil=True)
def _spearman(
    xs: np.ndarray, ys: np.ndarray, counts: np.ndarray, units: np.ndarray, results: np.ndarray
) -> None:
    n = len(units)
    weights, tally, x, y = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    for sample in range(len(results)):
        _spread(_row(counts, sample), units, weights)
        _midranks(_row(xs, sample), weights, tally, x)
        _midranks(_row(ys, sample), weights, tally, y)
        results[sample] = _product_moment(x, y, weights)


@njit(cache=True, nogil=True, error_model="numpy")
def _kendall(
    xs: np.ndarray,
    ys: np.ndarray,
    orders: np.ndarray,
    counts: np.ndarray,
    units: np.ndarray,
    results: np.ndarray,
) -> None:
    """Walk the rows by x then y, and count discordant pairs in a Fenwick tree over y."""
    n_levels = 1
    for rank in ys.ravel():
        n_levels = max(n_levels, rank + 1)
    tree, at_level = np.empty(n_levels + 1), np.empty(n_levels)
    for sample in range(len(results)):
        x, y, count = _row(xs, sample), _row(ys, sample), _row(counts, sample)
        tree[:], at_level[:] = 0, 0
        seen = same_x = same_both = discordant = differ_x = differ_y = differ_both = 0.0
        last_x = last_y = -1
        for i in _row(orders, sample):
            weight = count[units[i]]
            if weight == 0:
                continue
            if x[i] != last_x:
                same_x = same_both = 0.0
            elif y[i] != last_y:
                same_both = 0.0
            last_x, last_y = x[i], y[i]
            not_above, node = 0.0, last_y + 1
            while node > 0:
                not_above += tree[node]
                node &= node - 1
            discordant += weight * (seen - not_above)
            differ_x += weight * (seen - same_x)
            differ_y += weight * (seen - at_level[last_y])
            differ_both += weight * (seen - same_x - at_level[last_y] + same_both)
            node = last_y + 1
            while node <= n_levels:
                tree[node] += weight
                node += node & -node
            at_level[last_y] += weight
            seen, same_x, same_both = seen + weight, same_x + weight, same_both + weight
        results[sample] = (differ_both - 2 * discordant) / np.sqrt(differ_x * differ_y)
