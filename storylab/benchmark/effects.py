"""Take a rater's severity or a task's difficulty out of scores.

Raters skip their own family and models fail some tasks, so plain means would compare scores from
different raters on different tasks. When everyone has scored everything, nothing changes.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

_LEAST_RIDGE = 1e-9


class Layout(NamedTuple):
    """Values in blocks (works, or models), each at a level (its rater, or its task)."""

    values: np.ndarray
    blocks: np.ndarray
    levels: np.ndarray

    def where(self, kept: np.ndarray) -> "Layout":
        return Layout(*(column[kept] for column in self))

    def within(self, values: np.ndarray) -> np.ndarray:
        sizes = np.maximum(np.bincount(self.blocks), 1)
        return values - (np.bincount(self.blocks, values) / sizes)[self.blocks]

    def adjusted(self, ridge: float) -> np.ndarray:
        """The values less their levels' effects, which come from comparisons within blocks."""
        if ridge == np.inf:
            return self.values
        n = self.levels.max() + 1

        def normal(effects: np.ndarray) -> np.ndarray:
            return np.bincount(self.levels, self.within(effects[self.levels])) + ridge * effects

        target = np.bincount(self.levels, self.within(self.values))
        operator = LinearOperator((n, n), normal, dtype=float)
        effects, _ = cg(operator, target, rtol=1e-10, atol=1e-10)
        return self.values - effects[self.levels]

    def ridge(self) -> float:
        """Noise over the levels' variance, by moments: a level seen rarely moves scores little."""
        n_within = len(self.values) - len(np.unique(self.blocks))
        n_effects = len(np.unique(self.levels)) - len(np.unique(self.islands()))
        if not 0 < n_effects < n_within:
            return np.inf
        total = np.sum(self.within(self.values) ** 2)
        residual = np.sum(self.within(self.adjusted(_LEAST_RIDGE)) ** 2)
        noise = residual / (n_within - n_effects)
        variance = (total - residual - n_effects * noise) / n_within
        return max(noise / variance, _LEAST_RIDGE) if variance > 1e-12 else np.inf

    def islands(self) -> np.ndarray:
        """For each value, a number shared by all that blocks and levels link it to."""
        offset = self.blocks.max() + 1
        n = offset + self.levels.max() + 1
        links = csr_array((np.ones(len(self.values)), (self.blocks, offset + self.levels)), (n, n))
        return connected_components(links, directed=False)[1][self.blocks]


def means_by(codes: np.ndarray, values: np.ndarray, n: int) -> np.ndarray:
    """NaN for a code with no values."""
    counts = np.bincount(codes, minlength=n)
    return np.bincount(codes, values, n) / np.where(counts > 0, counts, np.nan)
