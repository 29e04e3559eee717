"""Tokens: case-folded, NFC-normalised runs of letters, digits and combining marks.

Each Han or kana character is a token of its own.
"""

import sys
import unicodedata
from typing import NamedTuple

import numpy as np

from storylab.text import scan
from storylab.text.folding import fold
from storylab.text.utf8 import Texts

_SOLO_NAMES = (
    "CJK ",
    "IDEOGRAPHIC ",
    "HIRAGANA ",
    "KATAKANA",
    "HALFWIDTH KATAKANA",
    "HENTAIGANA ",
)
_NEWLINE = ord("\n")
_PADDING = np.zeros(scan.PADDING, np.uint8)

# Filled as code points are met: classifying them all would add 0.3 s to every start.
_kinds = np.zeros(sys.maxunicode + 1, np.uint8)


class Tokens(NamedTuple):
    """The tokens of several texts. Text ``i`` has ``ids[offsets[i]:offsets[i + 1]]``."""

    ids: np.ndarray
    offsets: np.ndarray
    spans: np.ndarray  # each token's first and past-the-end byte in the texts' buffer
    n_ids: int


def tokenize(text: str) -> list[str]:
    """The tokens that every storylab metric sees in a text."""
    texts = Texts.of([text])
    return spell(texts, encode(texts).spans).splitlines()


def spell(texts: Texts, spans: np.ndarray) -> str:
    """The tokens at these spans, folded, each ending in a line break."""
    return _fold(_lines(texts.data, spans)).decode()


def encode(texts: Texts) -> Tokens:
    """Tokenise texts, giving equal tokens equal ids. Ids hold within this one call."""
    data = np.concatenate([texts.data, _PADDING])
    for code in set(scan.unclassified_code_points(data, _kinds).tolist()):
        _kinds[code] = _kind(chr(code))
    edges, offsets = scan.find_tokens(data, texts.offsets, _kinds)
    ids, firsts, non_ascii = scan.number_tokens(data, edges)
    spans = edges.reshape(-1, 2)
    # Folding each distinct spelling is far cheaper than folding the texts.
    spellings = _lines(data, spans[firsts[non_ascii]])
    if (folded := _fold(spellings)) != spellings.lower():
        ids = _merge_spellings(data, spans[firsts], non_ascii, folded).take(ids)
    return Tokens(ids, offsets, spans, len(firsts))


def _kind(character: str) -> int:
    category = unicodedata.category(character)[0]
    if category == "M":
        return scan.MARK
    if category not in "LN":
        return scan.SEPARATOR
    return scan.SOLO if unicodedata.name(character, "").startswith(_SOLO_NAMES) else scan.LETTER


def _merge_spellings(
    data: np.ndarray, spans: np.ndarray, non_ascii: np.ndarray, folded: bytes
) -> np.ndarray:
    """Renumber distinct spellings, with the folded lines standing in for the non-ASCII ones."""
    lines = np.frombuffer(folded, np.uint8)
    ends = len(data) + np.flatnonzero(lines == _NEWLINE)
    spans[non_ascii] = np.column_stack([np.append(len(data), ends[:-1] + 1), ends])
    return scan.number_tokens(np.concatenate([data, lines, _PADDING]), spans.ravel())[0]


def _lines(data: np.ndarray, spans: np.ndarray) -> bytes:
    """The spans' bytes, one span to a line."""
    widths = spans[:, 1] - spans[:, 0] + 1
    line_ends = np.cumsum(widths)
    sources = np.arange(widths.sum()) + np.repeat(spans[:, 0] - (line_ends - widths), widths)
    lines = data.take(sources, mode="clip")
    lines[line_ends - 1] = _NEWLINE
    return lines.tobytes()


def _fold(text: bytes) -> bytes:
    return fold(text.decode()).encode()
