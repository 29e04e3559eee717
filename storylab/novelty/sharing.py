"""Which previous stories hold a thing, such as a pair of actions or an atom."""

import numpy as np
from scipy.sparse import csr_array

from storylab.novelty.pool import Pool

NOWHERE, SEVERAL = -1, -2
_CELLS_PER_BLOCK = 4_000_000


class Holders:
    """``things[i]`` occurs in the previous story ``stories[i]``."""

    def __init__(self, pool: Pool, things: np.ndarray, stories: np.ndarray, n_things: int) -> None:
        self.pool = pool
        self.matrix = csr_array(
            (np.ones(len(things), bool), (things, stories)), (n_things, pool.n_previous)
        )
        n_stories = np.diff(self.matrix.indptr)
        self.only_in = np.where(n_stories > 1, SEVERAL, NOWHERE)
        alone = n_stories == 1
        self.only_in[alone] = self.matrix.indices[self.matrix.indptr[:-1][alone]]

    def has(self, things: np.ndarray, stories: np.ndarray) -> np.ndarray:
        """Whether each thing is in a previous story other than the one that asks."""
        return (self.only_in[things] != NOWHERE) & (self.only_in[things] != stories)

    def nearest(self, things: np.ndarray, stories: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each new story, the previous one with most of its things, and how many."""
        n_previous, n_new = self.pool.n_previous, len(self.pool.new)
        cells = np.ones(len(things), np.int32), (stories - n_previous, things)
        own, held = csr_array(cells, (n_new, self.matrix.shape[0])), self.matrix.astype(np.int32)
        size, nearest, shared = max(1, _CELLS_PER_BLOCK // n_previous), [], []
        for start in range(0, n_new, size):
            counts = (own[start : start + size] @ held).toarray()
            nearest.append(counts.argmax(axis=1))
            shared.append(counts.max(axis=1))
        return np.concatenate(nearest), np.concatenate(shared)
