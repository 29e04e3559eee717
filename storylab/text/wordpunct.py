"""Counting tokens as STORIUM's dataset statistics do, without making Python strings.

A token is what ``\\w+|[^\\w\\s]+`` matches: NLTK's WordPunct, with case kept.
"""

import sys
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from storylab.chunks import map_chunks
from storylab.text.scan import decode
from storylab.text.utf8 import Texts

CHUNK_BYTES = 4 << 20


class TokenCounts(NamedTuple):
    lengths: np.ndarray  # one for each text
    vocabulary: pa.LargeStringArray  # the distinct tokens, if they were asked for


def count_tokens(texts: pd.Series, vocabulary: bool = False, by_space: bool = False) -> TokenCounts:
    """``by_space`` counts what ``str.split`` gives instead. A missing text has no tokens."""
    column = pa.array(texts.astype("str"), pa.large_string())
    arrays = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    buffers = (Texts.from_arrow(array) for array in arrays if len(array))
    pieces = [piece for buffer in buffers for piece in buffer.pieces(CHUNK_BYTES)]
    work = partial(_count, vocabulary=vocabulary, by_space=by_space)
    lengths, seen = [np.zeros(0, np.int64)], []
    for counts in map_chunks(work, pieces, "Counting tokens"):
        lengths.append(counts.lengths)
        seen.append(counts.vocabulary)
    return TokenCounts(np.concatenate(lengths), distinct(seen))


def distinct(vocabularies: list[pa.LargeStringArray]) -> pa.LargeStringArray:
    return pc.unique(pa.chunked_array(vocabularies, pa.large_string()))


def _count(texts: Texts, vocabulary: bool, by_space: bool) -> TokenCounts:
    lengths, *tokens = _split(texts.data, texts.offsets, _kinds(by_space))
    return TokenCounts(lengths, distinct([Texts(*tokens).to_arrow()] if vocabulary else []))


@cache
def _kinds(by_space: bool) -> np.ndarray:
    """A token is a run of code points of one kind. Space is kind 0."""
    characters = np.arange(sys.maxunicode + 1, dtype=np.uint32).view("U1")
    kinds = (~np.strings.isspace(characters)).astype(np.uint8)
    if not by_space:
        kinds += np.strings.isalnum(characters) | (characters == "_")
    return kinds


@njit(cache=True, nogil=True)
def _split(
    data: np.ndarray, offsets: np.ndarray, kinds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each text's number of tokens, then the bytes and offsets of all tokens end to end."""
    lengths = np.empty(len(offsets) - 1, np.int64)
    packed = np.empty(len(data) + 1, np.uint8)
    starts = np.empty(len(data) + 1, np.int64)
    count = size = 0
    for text in range(len(lengths)):
        first, previous, kind = count, np.uint8(0), np.uint8(0)
        for position in range(offsets[text], offsets[text + 1]):
            byte = data[np.uint64(position)]
            if byte < 0x80:
                kind = kinds[byte]
            elif byte >= 0xC0:
                kind = kinds[decode(data, position)[0]]
            # Boundaries are unpredictable, so every byte is recorded and only some are kept.
            packed[np.uint64(size)], starts[np.uint64(count)] = byte, size
            count += (kind != previous) & (kind != 0)
            size += kind != 0
            previous = kind
        lengths[text] = count - first
    starts[count] = size
    return lengths, packed[:size], starts[: count + 1]
