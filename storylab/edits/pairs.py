"""From a frame of edits to bounded chunks of tokenised pairs."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from storylab.errors import InputError
from storylab.stats.columns import require_columns
from storylab.text.arrays import text_array
from storylab.text.stopwords import stopword_list
from storylab.text.tokens import encode
from storylab.text.utf8 import Texts

MAX_TEXT_BYTES = 5_000_000
MAX_TEXT_TOKENS = 100_000
# Small enough that a chunk's tokens stay in the processor's cache.
CHUNK_BYTES = 2_000_000
TEXT_COLUMNS = ("generated", "edited")


class Chunk(NamedTuple):
    """Consecutive pairs of texts, the first of which is row ``start`` of the frame."""

    generated: Texts
    edited: Texts
    start: int


class Pairs(NamedTuple):
    """A tokenised chunk. ``generated`` and ``edited`` are offsets into ``ids``."""

    ids: np.ndarray
    generated: np.ndarray
    edited: np.ndarray
    is_stopword: np.ndarray  # by id
    spans: np.ndarray  # each token's bytes in ``data``
    data: np.ndarray

    def without_stopwords(self) -> "Pairs":
        kept = np.flatnonzero(~self.is_stopword.take(self.ids))
        return self._replace(
            ids=self.ids[kept],
            generated=np.searchsorted(kept, self.generated),
            edited=np.searchsorted(kept, self.edited),
            spans=self.spans[kept],
        )

    def line_numbers(self) -> np.ndarray:
        return np.searchsorted(np.flatnonzero(self.data == ord("\n")), self.spans[:, 0])


def split_into_chunks(edits: pd.DataFrame) -> list[Chunk]:
    """Views of the frame's two text columns, about CHUNK_BYTES at a time."""
    require_columns(edits, TEXT_COLUMNS)
    table = pa.table({name: text_array(edits[name]) for name in TEXT_COLUMNS})
    chunks = []
    row = 0
    for batch in table.to_batches():
        generated, edited = (Texts.from_arrow(column) for column in batch.columns)
        _check_lengths(generated.offsets, edited.offsets, row, MAX_TEXT_BYTES, "bytes")
        filled = (generated.offsets + edited.offsets)[:-1] // CHUNK_BYTES
        cuts = [0, *(np.flatnonzero(np.diff(filled)) + 1).tolist(), len(batch)]
        chunks += [
            Chunk(generated.slice(low, high), edited.slice(low, high), row + low)
            for low, high in pairwise(cuts)
            if low < high
        ]
        row += len(batch)
    return _merge_small(chunks)


def tokenize_pairs(chunk: Chunk, stopwords: Texts) -> Pairs:
    texts = Texts.join([chunk.generated, chunk.edited, stopwords])
    tokens = encode(texts)
    n_pairs = chunk.generated.n_texts
    generated, edited = tokens.offsets[: n_pairs + 1], tokens.offsets[n_pairs : 2 * n_pairs + 1]
    _check_lengths(generated, edited, chunk.start, MAX_TEXT_TOKENS, "tokens")
    is_stopword = np.zeros(tokens.n_ids, np.bool_)
    is_stopword[tokens.ids[edited[-1] :]] = True
    return Pairs(tokens.ids, generated, edited, is_stopword, tokens.spans, texts.data)


def stopword_texts(stopwords: Iterable[str] | None) -> Texts:
    """Stopwords as text, so that they are tokenised exactly as the stories are."""
    return Texts.of([" ".join(stopword_list(stopwords))])


def _merge_small(chunks: list[Chunk]) -> list[Chunk]:
    """Undo the fragments that concatenating many small frames leaves."""
    groups: list[list[Chunk]] = []
    filled = CHUNK_BYTES
    for chunk in chunks:
        if filled >= CHUNK_BYTES // 4:
            groups.append([])
            filled = 0
        groups[-1].append(chunk)
        filled += len(chunk.generated.data) + len(chunk.edited.data)
    return [
        group[0]
        if len(group) == 1
        else Chunk(
            Texts.join([part.generated for part in group]),
            Texts.join([part.edited for part in group]),
            group[0].start,
        )
        for group in groups
    ]


def _check_lengths(
    generated: np.ndarray, edited: np.ndarray, first_row: int, limit: int, unit: str
) -> None:
    for name, offsets in zip(TEXT_COLUMNS, (generated, edited), strict=True):
        lengths = np.diff(offsets)
        if lengths.max(initial=0) > limit:
            raise InputError(
                f"The {name} text at position {first_row + lengths.argmax()} has "
                f"{lengths.max():,} {unit}; the limit is {limit:,}. Split it, by chapter or scene."
            )
