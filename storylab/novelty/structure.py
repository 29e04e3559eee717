"""Module 2: how far a story's tension differs from each previous story's, climax on climax."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit

from storylab.chunks import map_chunks
from storylab.novelty.pool import Pool
from storylab.stats.ratios import share

_PAIRS_PER_CHUNK = 1_000_000


class Curves(NamedTuple):
    values: np.ndarray
    offsets: np.ndarray
    n_previous: int

    def compared(self, tolerance: float, stories: np.ndarray) -> np.ndarray:
        """The differences and the overlaps, each as stories by previous stories."""
        return _compare(*self, stories, float(tolerance))

    def are_blank(self, stories: np.ndarray) -> np.ndarray:
        """Without tension in a story or any previous one, curves are equal and say nothing."""
        peaks = np.maximum.reduceat(self.values, self.offsets[:-1])
        return np.maximum(peaks[stories], peaks[: self.n_previous].max()) == 0


def structure_novelty(curves: Curves, stories: np.ndarray, tolerance: float) -> pd.DataFrame:
    """Each story's mean STN, its standard deviation, and its nearest previous story."""
    chunks = np.array_split(stories, 1 + len(stories) * curves.n_previous // _PAIRS_PER_CHUNK)
    parts = map_chunks(partial(_summed_up, curves, tolerance), chunks, "Comparing structures")
    table = pd.concat(parts, ignore_index=True)
    return table.assign(structure=table["structure"].mask(curves.are_blank(stories)))


def structure_pairs(
    pool: Pool, curves: Curves, stories: np.ndarray, tolerance: float
) -> pd.DataFrame:
    differences, overlaps = curves.compared(tolerance, stories).reshape(2, -1)
    new, old = np.indices((len(stories), pool.n_previous), np.int32).reshape(2, -1)
    # As categories, the ids of ten million pairs take 40 MB.
    return pd.DataFrame(
        {
            "story": pd.Categorical.from_codes(new, pool.ids[stories]),
            "previous": pd.Categorical.from_codes(old, pool.ids[pool.previous]),
            "overlap": overlaps,
            "coincidences": overlaps - differences,
            "differences": differences,
            "stn": np.where(curves.are_blank(stories)[new], np.nan, differences / overlaps),
        }
    )


def _summed_up(curves: Curves, tolerance: float, stories: np.ndarray) -> pd.DataFrame:
    differences, overlaps = curves.compared(tolerance, stories)
    others = np.arange(curves.n_previous) != stories[:, None]
    stn, n = differences / overlaps, others.sum(axis=1)
    mean = share(stn.sum(axis=1, where=others), n)
    squares = ((stn - mean[:, None]) ** 2).sum(axis=1, where=others)
    lowest = stn.min(axis=1, where=others, initial=1)
    # Of equally near stories, the one that is near for longest.
    nearest = (overlaps * (others & (stn == lowest[:, None]))).argmax(axis=1)
    sd = np.sqrt(share(squares, n - 1))
    return pd.DataFrame({"structure": mean, "sd": sd, "nearest": nearest, "lowest": lowest})


@njit(cache=True, nogil=True)
def _compare(
    values: np.ndarray, offsets: np.ndarray, n_previous: int, stories: np.ndarray, tolerance: float
) -> np.ndarray:
    peaks = np.empty(n_previous, np.int64)
    for old in range(n_previous):
        peaks[old] = offsets[old] + values[offsets[old] : offsets[old + 1]].argmax()
    found = np.empty((2, len(stories), n_previous), np.int32)
    for row, story in enumerate(stories):
        start, end = offsets[story], offsets[story + 1]
        peak = start + values[start:end].argmax()
        for old in range(n_previous):
            before = min(peak - start, peaks[old] - offsets[old])
            after = min(end - peak, offsets[old + 1] - peaks[old])
            differences = 0
            for step in range(-before, after):
                gap = values[np.uint64(peak + step)] - values[np.uint64(peaks[old] + step)]
                # The margin keeps rounding from splitting a gap of exactly the tolerance.
                differences += abs(gap) > tolerance + 1e-9
            found[0, row, old], found[1, row, old] = differences, before + after
    return found
