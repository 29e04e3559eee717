"""Agreement between pairs of ratings, and its corrections for chance.

With unequal numbers of ratings these follow Gwet: agreement is averaged over the items rated at
least twice, and the categories' shares over all items.
"""

import numpy as np
from scipy.sparse import csr_array

from storylab.ratings.crossed import Crossed
from storylab.ratings.patterns import Patterns, weighted_sum
from storylab.stats.ratios import share


def percent(patterns: Patterns, weights: np.ndarray) -> np.ndarray:
    return 1 - _mean_over_pairs(patterns, weights, patterns.unequal_pairs)


def fleiss(patterns: Patterns, weights: np.ndarray) -> np.ndarray:
    return _beyond_chance(percent(patterns, weights), 1 - _diversity(patterns, weights))


def gwet_ac1(patterns: Patterns, weights: np.ndarray) -> np.ndarray:
    chance = _diversity(patterns, weights) / (len(patterns.categories) - 1 or np.nan)
    return _beyond_chance(percent(patterns, weights), chance)


def gwet_ac2(patterns: Patterns, weights: np.ndarray) -> np.ndarray:
    """With quadratic weights: 1 less the squared difference, as a share of the scale's range."""
    categories, q = patterns.categories, len(patterns.categories)
    widest = np.ptp(categories) ** 2 or np.nan
    distance = _mean_over_pairs(patterns, weights, 2 * patterns.sizes * patterns.moments[1])
    mean_weight = 1 - 2 * categories.var() / widest
    chance = mean_weight * q / max(q - 1, 1) * _diversity(patterns, weights)
    return _beyond_chance(1 - distance / widest, chance)


def cohen(crossed: Crossed, weights: np.ndarray) -> np.ndarray:
    values, codes = np.unique(crossed.grid, return_inverse=True)
    codes, n = codes.reshape(-1, 2), weights.sum(axis=1)
    ones, items, shape = np.ones(len(codes)), np.arange(len(codes)), (len(values), len(codes))
    first, second = (csr_array((ones, (given, items)), shape) @ weights.T for given in codes.T)
    observed = share(weighted_sum(weights, codes[:, 0] == codes[:, 1]), n)
    return _beyond_chance(observed, share((first * second).sum(axis=0), n**2))


def _mean_over_pairs(patterns: Patterns, weights: np.ndarray, summed: np.ndarray) -> np.ndarray:
    per_pair = summed / np.maximum(patterns.sizes * (patterns.sizes - 1), 1)
    return share(weighted_sum(weights, per_pair), weighted_sum(weights, patterns.pairable))


def _diversity(patterns: Patterns, weights: np.ndarray) -> np.ndarray:
    """The chance that two ratings drawn from the categories' shares differ."""
    totals = patterns.totals(weights / patterns.sizes)
    return 1 - share((totals**2).sum(axis=1), weights.sum(axis=1) ** 2)


def _beyond_chance(observed: np.ndarray, chance: np.ndarray) -> np.ndarray:
    return share(observed - chance, 1 - chance, tiny=1e-12)
