"""Krippendorff's alpha: from the ``krippendorff`` package, and in linear memory for resamples.

That package needs items x values² of memory and takes one sample at a time. The same ratio of
observed to expected disagreement follows here from sums of squares.
"""

from typing import Any

import krippendorff
import numpy as np

from storylab.chunks import keep_freed_memory
from storylab.ratings.patterns import Patterns, weighted_sum
from storylab.stats.ratios import share

_PACKAGE_CELLS = 10_000_000
_PACKAGE_VALUES = 101
_QUADRATURE_STEP = 0.3


def reported_alpha(patterns: Patterns, level: str) -> float:
    """Alpha of the sample itself."""
    own = float(alpha(level, patterns, patterns.frequencies[None].astype(float))[0])
    n_values = len(patterns.values)
    fits = n_values <= _PACKAGE_VALUES and patterns.n_pairable * n_values**2 <= _PACKAGE_CELLS
    if np.isnan(own) or not fits:
        return own
    # With items as the fastest axis, the package's broadcasts run several times faster.
    counts = patterns.counts.toarray().T
    counts = counts.astype(np.min_scalar_type(int(counts.max()) ** 2))
    per_item = np.repeat(counts, patterns.frequencies * patterns.pairable, axis=1).T
    keep_freed_memory()
    options: dict[str, Any] = {"value_domain": patterns.values, "level_of_measurement": level}
    return float(krippendorff.alpha(value_counts=per_item, **options))


def alpha(level: str, patterns: Patterns, weights: np.ndarray) -> np.ndarray:
    weights = weights * patterns.pairable
    n = weighted_sum(weights, patterns.sizes)
    within, overall = _DISAGREEMENT[level](patterns, weights, n)
    observed = weighted_sum(weights, within / np.maximum(patterns.sizes - 1, 1))
    return 1 - share(observed * (n - 1), overall)


# Each of these gives the summed distance over all ordered pairs of ratings: within each
# pattern, and within each resample as a whole.
Disagreement = tuple[np.ndarray, np.ndarray]


def _nominal(patterns: Patterns, weights: np.ndarray, n: np.ndarray) -> Disagreement:
    return patterns.unequal_pairs, n**2 - (patterns.totals(weights) ** 2).sum(axis=1)


def _interval(patterns: Patterns, weights: np.ndarray, n: np.ndarray) -> Disagreement:
    return _squared_differences(patterns, weights, n, *patterns.moments)


def _ordinal(patterns: Patterns, weights: np.ndarray, n: np.ndarray) -> Disagreement:
    """The ordinal distance is the interval distance between mid-ranks."""
    totals = patterns.totals(weights)
    ranks = totals.cumsum(axis=1) - (totals + n[:, None]) / 2
    return _squared_differences(patterns, weights, n, *patterns.moments_of(ranks))


def _squared_differences(
    patterns: Patterns, weights: np.ndarray, n: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> Disagreement:
    raw = weighted_sum(weights, squares + sums**2 / patterns.sizes)
    return 2 * patterns.sizes * squares, 2 * _spread(n, weighted_sum(weights, sums), raw)


def _ratio(patterns: Patterns, weights: np.ndarray, n: np.ndarray) -> Disagreement:
    """The distance (a - b)² / (a + b)², without visiting pairs.

    1 / (a + b)² is the integral of t exp(-ta) exp(-tb), in which a and b separate. The trapezoid
    rule over log t gives it to about twelve digits.
    """
    values, totals = patterns.values, patterns.totals(weights)
    within, overall = np.zeros(len(patterns.sizes)), np.zeros(len(weights))
    positive = values[values > 0]
    if not len(positive):
        return within, overall
    ends = np.log([5e-7 / positive.max(), 35 / positive.min()])
    for t in np.exp(np.arange(ends[0], ends[1], _QUADRATURE_STEP)):
        decay, scaled = np.exp(-t * values), t * (values - values[0])
        powers = decay, decay * scaled, decay * scaled**2
        within += _spread(*(patterns.counts @ power for power in powers))
        overall += _spread(*(weighted_sum(totals, power) for power in powers))
    return 2 * _QUADRATURE_STEP * within, 2 * _QUADRATURE_STEP * overall


def _spread(count: np.ndarray, total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Half the summed squared difference of all ordered pairs; exactly 0 for a constant."""
    spread = count * squares - total**2
    return np.where(spread > 1e-13 * count * squares, spread, 0)


_DISAGREEMENT = {"nominal": _nominal, "ordinal": _ordinal, "interval": _interval, "ratio": _ratio}
LEVELS = tuple(_DISAGREEMENT)
