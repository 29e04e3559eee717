"""From counted words to one vector for each text."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from storylab.chunks import map_chunks
from storylab.text.counts import WordCounts
from storylab.topics.network import unit_rows

ROWS_PER_CHUNK = 8_000


class Lexicon(NamedTuple):
    """A model's words. ``adapted`` vectors carry their word's weight as their length."""

    words: pd.Index
    vectors: np.ndarray
    adapted: bool

    def table_for(self, counts: WordCounts) -> tuple[np.ndarray, np.ndarray]:
        """The known columns of the counts, and their vectors."""
        rows = self.words.get_indexer(counts.words)
        return np.flatnonzero(rows >= 0), self.vectors[rows[rows >= 0]]


def embed(matrix: csr_array, vectors: np.ndarray, adapted: bool) -> np.ndarray:
    """Each text's mean word vector. If adapted, a repeat counts less and the length is 1."""
    return np.concatenate(
        list(map_chunks(partial(embed_block, vectors, adapted), row_blocks(matrix), "Embedding"))
    )


def embed_block(
    vectors: np.ndarray, adapted: bool, block: csr_array, columns: np.ndarray | None = None
) -> np.ndarray:
    block = block if columns is None else block[:, columns]
    if adapted:
        return unit_rows(damped(block) @ vectors)
    return block @ vectors / np.maximum(block.sum(axis=1), 1)[:, None]


def row_blocks(matrix: csr_array) -> list[csr_array]:
    """Views of the rows; SciPy's own slices would copy them."""
    blocks = []
    for row in range(0, max(matrix.shape[0], 1), ROWS_PER_CHUNK):
        bounds = matrix.indptr[row : row + ROWS_PER_CHUNK + 1]
        block, cells = csr_array((len(bounds) - 1, matrix.shape[1])), slice(bounds[0], bounds[-1])
        block.data, block.indices = matrix.data[cells], matrix.indices[cells]
        block.indptr = bounds - bounds[0]
        blocks.append(block)
    return blocks


def damped(matrix: csr_array) -> csr_array:
    return csr_array((1 + np.log(matrix.data), matrix.indices, matrix.indptr), matrix.shape)
