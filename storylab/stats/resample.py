"""The one resampler: seeded batches of bootstrap counts and of random swaps, and the jackknife.

A resample is a count for each sampled unit, never a copy of the rows, so a statistic is
prepared once and then only reweighted.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from math import comb
from numbers import Integral
from typing import Any

import numpy as np

from storylab.chunks import map_chunks
from storylab.errors import InputError, check_whole, quote

MAX_RESAMPLES = 1_000_000
_CELLS_PER_BATCH = 2_000_000
_MOST_REPLICATES = 100

# How many units there are or, where many are alike, how many there are of each kind.
Units = int | np.ndarray
Batch = tuple[int, np.random.SeedSequence]


def check_resampling(seed: object, **counts: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {quote(seed)}.")
    for name, count in counts.items():
        check_whole(name, count, 0, MAX_RESAMPLES)


def bootstrap(
    statistic: Callable[..., np.ndarray],
    n_units: Sequence[Units],
    n_boot: int,
    seed: int,
    cost: int,
) -> np.ndarray:
    """The statistic of ``n_boot`` resamples.

    It is called with one (resamples, units) matrix of counts for each entry of ``n_units``;
    these are drawn independently. ``cost`` is the cells one resample needs, which bounds a batch.
    """
    return _in_batches(partial(_bootstrap_batch, statistic, n_units), n_boot, seed, cost)


def jackknife(statistic: Callable[[np.ndarray], Any], n_units: int, width: int) -> np.ndarray:
    """A row of ``width`` values with each unit left out; beyond 100, with each hundredth.

    ``statistic`` takes a mask of the units that stay.
    """
    if n_units < 2:
        return np.full((1, width), np.nan)
    groups = np.arange(n_units) % _MOST_REPLICATES
    replicates = [statistic(groups != group) for group in range(groups.max() + 1)]
    return np.reshape(replicates, (-1, width))


def swap_test(
    difference: Callable[[np.ndarray], np.ndarray],
    n_units: int,
    n_perm: int,
    seed: int,
    cost: int,
    alternative: str,
) -> float:
    """The p-value of a paired permutation test. It is never zero.

    ``difference`` takes a (permutations, units) matrix that is true where a unit's pair swaps.
    When there are no more than ``n_perm`` ways to swap, all are tried and the test is exact.
    """
    observed = difference(np.zeros((1, n_units), bool))[0]
    if n_units < n_perm.bit_length():
        every_swap = np.arange(1, 2**n_units)[:, None] >> np.arange(n_units) & 1 == 1
        null = _of_all(difference, every_swap, cost)
    else:
        null = _in_batches(partial(_swap_batch, difference, n_units), n_perm, seed, cost)
    orient = {"two-sided": np.abs, "greater": np.positive, "less": np.negative}[alternative]
    return _p_value(orient(observed), orient(null))


def shuffle_test(
    statistic: Callable[[np.ndarray], np.ndarray],
    sizes: tuple[int, int],
    n_perm: int,
    seed: int,
    cost: int,
) -> tuple[float, float, float]:
    """Shuffle units between two groups: the statistic, its mean over shuffles, and the p-value.

    ``statistic`` takes a (shuffles, units) matrix that is true for the first group, whose units
    come first. Large values count against the null. With few enough ways, all are tried.
    """
    units = np.arange(sum(sizes))
    observed = statistic(units[None] < sizes[0])[0]
    if comb(len(units), sizes[0]) <= n_perm:
        every_choice = [np.isin(units, chosen) for chosen in combinations(units, sizes[0])]
        null = _of_all(statistic, np.array(every_choice[1:]), cost)
    else:
        null = _in_batches(partial(_shuffle_batch, statistic, sizes), n_perm, seed, cost)
    return float(observed), float(np.append(null, observed).mean()), _p_value(observed, null)


def _of_all(
    statistic: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, cost: int
) -> np.ndarray:
    parts = np.array_split(rows, -(-len(rows) // _batch_size(cost)))
    return np.concatenate([statistic(part) for part in parts])


def _p_value(observed: float, null: np.ndarray) -> float:
    null = null[~np.isnan(null)]
    # The margin keeps rounding from hiding a permutation that equals the observed one.
    as_extreme = np.count_nonzero(null >= observed - 1e-12)
    return (1 + int(as_extreme)) / (1 + len(null))


def _batch_size(cost: int) -> int:
    return max(1, _CELLS_PER_BATCH // max(cost, 1))


def _in_batches(
    work: Callable[[Batch], np.ndarray], total: int, seed: int, cost: int
) -> np.ndarray:
    # Each batch has its own stream, so the result does not depend on the number of workers.
    step = _batch_size(cost)
    sizes = [min(step, total - start) for start in range(0, total, step)]
    batches = list(zip(sizes, np.random.SeedSequence(seed).spawn(len(sizes)), strict=True))
    return np.concatenate(list(map_chunks(work, batches, "Resampling")))


def _bootstrap_batch(
    statistic: Callable[..., np.ndarray], n_units: Sequence[Units], batch: Batch
) -> np.ndarray:
    size, stream = batch
    generator = np.random.default_rng(stream)
    counts = []
    for units in n_units:
        n = int(np.sum(units))
        if isinstance(units, np.ndarray) and len(units) < n:
            counts.append(generator.multinomial(n, units / n, size).astype(float))
            continue
        drawn = generator.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        counts.append(np.bincount(drawn.ravel(), minlength=size * n).reshape(size, n).astype(float))
    return statistic(*counts)


def _swap_batch(
    difference: Callable[[np.ndarray], np.ndarray], n_units: int, batch: Batch
) -> np.ndarray:
    size, stream = batch
    return difference(np.random.default_rng(stream).integers(2, size=(size, n_units), dtype=bool))


def _shuffle_batch(
    statistic: Callable[[np.ndarray], np.ndarray], sizes: tuple[int, int], batch: Batch
) -> np.ndarray:
    size, stream = batch
    in_first = np.tile(np.arange(sum(sizes)) < sizes[0], (size, 1))
    return statistic(np.random.default_rng(stream).permuted(in_first, axis=1))
