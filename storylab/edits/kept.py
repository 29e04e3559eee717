"""USER's alignment, carried over to spaCy's tokens and entities by their places in the text."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from storylab.chunks import map_chunks
from storylab.edits.pairs import Chunk, split_into_chunks
from storylab.edits.tagging import MAX_CHARACTERS, Tagged, tag_texts
from storylab.edits.user import User
from storylab.errors import InputError
from storylab.text.tokens import tokenize


class Suggestion(NamedTuple):
    """A generated text. Its "words" are storylab's tokens, which USER aligns."""

    text: str
    words: np.ndarray  # each one's first and past-the-end character
    counted: np.ndarray
    partners: np.ndarray
    tagged: Tagged

    def kept_tokens(self) -> np.ndarray:
        """Whether USER counts every word under each of spaCy's tokens.

        Punctuation has none. It goes with the word before it, unless it opens the word after.
        """
        spans = self.tagged.tokens.spans
        if not len(self.words):
            return np.zeros(len(spans), bool)
        first, stop = self._words_under(spans)
        for mark in np.flatnonzero(first == stop):
            if first[mark] and not self._opens_word(spans[mark, 0], first[mark]):
                first[mark] -= 1
            stop[mark] = first[mark] + 1
        lost_before = np.concatenate([[0], np.cumsum(~self.counted)])
        return lost_before[stop] == lost_before[first]

    def entities(self, context: str) -> Iterator[tuple[str, bool, float]]:
        """Each distinct entity's type, whether it is kept, and if so whether the context has it."""
        spans, labels = self.tagged.entities
        words = tokenize(self.text) if labels else []
        types: dict[str, str] = {}
        for first, stop, label in zip(*self._words_under(spans), labels, strict=True):
            if first < stop:
                types.setdefault(_phrase(words[first:stop]), label)
        if not types:
            return
        kept = np.flatnonzero(self.counted)
        breaks = (np.diff(kept) != 1) | (np.diff(self.partners[kept]) != 1)
        runs = np.split(kept, np.flatnonzero(breaks) + 1)
        kept_text = "|".join(_phrase(words[index] for index in run) for run in runs)
        known = tokenize(context) if any(name in kept_text for name in types) else []
        story = _phrase(known)
        for name, label in types.items():
            is_kept = name in kept_text
            yield label, is_kept, float(name in story) if is_kept and known else np.nan

    def _words_under(self, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts, ends = self.words.T
        return np.searchsorted(ends, spans[:, 0], "right"), np.searchsorted(starts, spans[:, 1])

    def _opens_word(self, mark: int, following: int) -> bool:
        if following == len(self.words):
            return False
        before = self.text[self.words[following - 1, 1] : mark]
        after = self.text[mark : self.words[following, 0]]
        return any(map(str.isspace, before)) and not any(map(str.isspace, after))


def suggestions(edits: pd.DataFrame, stopwords: Iterable[str] | None) -> Iterator[Suggestion]:
    """Each row's generated text, aligned and tagged."""
    user = User.configure(stopwords, "exact")
    chunks = split_into_chunks(edits)
    texts = [text for chunk in chunks for text in chunk.generated.to_arrow().to_pylist()]
    for row, text in enumerate(texts):
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"The generated text at position {row} has {len(text):,} characters; the limit "
                f"for tagging is {MAX_CHARACTERS:,}. Split it, by chapter or scene."
            )
    distinct = tuple(dict.fromkeys(texts))
    tagged = dict(zip(distinct, tag_texts(distinct), strict=True))
    for chunk, alignment in zip(chunks, map_chunks(user.align, chunks, "Aligning"), strict=True):
        characters = _characters_before(chunk)
        for index, (low, high) in enumerate(pairwise(alignment.pairs.generated)):
            text, own = texts[chunk.start + index], slice(low, high)
            origin = characters[chunk.generated.offsets[index]]
            words = characters[alignment.pairs.spans[own]] - origin
            yield Suggestion(
                text, words, alignment.counted[own], alignment.partners[own], tagged[text]
            )


def _characters_before(chunk: Chunk) -> np.ndarray:
    """spaCy counts characters and storylab UTF-8 bytes, of which 10xxxxxx continue a character."""
    return np.concatenate([[0], np.cumsum(chunk.generated.data >> 6 != 0b10)])


def _phrase(words: Iterable[str]) -> str:
    """With a space at each end, one phrase is found in another only as whole words."""
    return f" {' '.join(words)} "
