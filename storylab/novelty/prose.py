"""Novelty in prose: n-grams that a reference corpus lacks, and the longest span copied from it."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from storylab.chunks import map_chunks
from storylab.errors import InputError, check_whole
from storylab.novelty.automaton import longest_matches
from storylab.stats.columns import as_list, signed
from storylab.stats.ratios import share
from storylab.text.arrays import text_array
from storylab.text.tokens import encode
from storylab.text.utf8 import Texts

MAX_TEXT_BYTES = 20_000_000
_REFERENCE_BYTES, _TEXT_BYTES = 2 << 20, 16 << 20


def ngram_novelty(
    texts: Iterable[str], reference: Iterable[str], n: int | Iterable[int] = (1, 2, 3, 4, 8)
) -> pd.DataFrame:
    """How much of each text is in no reference text, on storylab's tokens.

    Returns:
        The index of ``texts``, and n_tokens; novelty_N, the share of the text's N-grams that are
        new (NaN if it is shorter than N); longest_copy, in tokens; copied, that span as the text
        spells it; copied_from, the position of the first reference text that has it; note.
    """
    sizes: list[int] = as_list(n)  # type: ignore[arg-type, assignment]
    for size in sizes:
        check_whole("n", size, 1, 2**63)
    own, other = (_buffer(each) for each in (texts, reference))
    if other.data.max(initial=0) <= ord(" "):
        raise InputError("The reference has no text, so everything would be new.")
    # Every piece meets all the texts, so smaller pieces than those would multiply the work.
    pieces = other.pieces(int(np.clip(len(own.data), _REFERENCE_BYTES, _TEXT_BYTES)))
    firsts = np.cumsum([0, *(piece.n_texts for piece in pieces)])
    tables = []
    for batch in own.pieces(_TEXT_BYTES):
        tokens = encode(batch)
        lengths, sources = np.zeros((2, len(tokens.ids)), np.int32)
        matches = map_chunks(partial(_match, batch), pieces, "Searching the reference")
        for first, (found, within) in zip(firsts, matches, strict=False):
            longer = found > lengths
            lengths[longer], sources[longer] = found[longer], first + within[longer]
        tables.append(_table(batch, tokens.offsets, tokens.spans, lengths, sources, sizes))
    table = pd.concat(tables, ignore_index=True)
    table.index = texts.index if isinstance(texts, pd.Series) else table.index
    return signed(table, reference_texts=other.n_texts)


def _buffer(texts: Iterable[str]) -> Texts:
    buffer = Texts.from_arrow(text_array(texts).combine_chunks())
    if (too_long := np.diff(buffer.offsets) > MAX_TEXT_BYTES).any():
        raise InputError(f"Text {too_long.argmax()} is over {MAX_TEXT_BYTES:,} bytes. Split it.")
    return buffer


def _match(texts: Texts, reference: Texts) -> tuple[np.ndarray, np.ndarray]:
    """For each token, the longest run that ends there and is in the reference, and where."""
    tokens = encode(Texts.join([reference, texts]))
    return longest_matches(tokens.ids, tokens.offsets, reference.n_texts, tokens.n_ids)


def _table(
    texts: Texts,
    offsets: np.ndarray,
    spans: np.ndarray,
    lengths: np.ndarray,
    sources: np.ndarray,
    sizes: list[int],
) -> pd.DataFrame:
    n_tokens = np.diff(offsets)
    table = pd.DataFrame({"n_tokens": n_tokens})
    for size in sizes:
        copied = np.diff(np.concatenate([[0], np.cumsum(lengths >= size)])[offsets])
        table[f"novelty_{size}"] = 1 - share(copied, n_tokens - size + 1)
    rows: list[tuple[int, str, int | None]] = []
    for start, stop in pairwise(offsets):
        last = start + lengths[start:stop].argmax() if stop > start else 0
        if stop > start and lengths[last]:
            span = texts.data[spans[last - lengths[last] + 1, 0] : spans[last, 1]]
            rows.append((lengths[last], span.tobytes().decode(), sources[last]))
        else:
            rows.append((0, "", None))
    longest = pd.DataFrame(rows, columns=["longest_copy", "copied", "copied_from"])
    short = n_tokens < max(sizes, default=0)
    longest["note"] = np.where(short, "no share of n-grams that are longer than the text", "")
    return table.join(
        longest.astype({"longest_copy": int, "copied": "str", "copied_from": "Int64"})
    )
