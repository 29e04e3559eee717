"""USER's two variants: which tokens, stopwords and alignment each one uses."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from storylab.edits import blocks
from storylab.edits.pairs import Chunk, Pairs, stopword_texts, tokenize_pairs
from storylab.errors import check_choice
from storylab.text.stopwords import FUNCTION_WORDS
from storylab.text.utf8 import Texts

VARIANTS = ("exact", "storium")

# The platform lower-cases, blanks all but ASCII letters and digits, then runs NLTK's word
# tokeniser. Two non-ASCII capitals lower-case to ASCII, and NLTK splits five contractions.
_PLATFORM_REWRITES = [
    ("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i "),
    ("\N{KELVIN SIGN}", "k"),
    (r"[^\x00-\x7f]+|_", " "),
    (r"(?i)\b(?:(gim|lem)(me)|(gon|wan)(na)|(got)(ta))\b", r"\1\3\5 \2\4\6"),
]


class Alignment(NamedTuple):
    pairs: Pairs
    partners: np.ndarray  # for each generated token, its place in the edited text
    counted: np.ndarray  # for each generated token, whether USER counts it
    totals: np.ndarray  # counted tokens in each pair


class User(NamedTuple):
    """USER with its settings."""

    stopwords: Texts
    like_platform: bool

    @classmethod
    def configure(cls, stopwords: Iterable[str] | None, variant: str) -> "User":
        check_choice("variant", variant, VARIANTS)
        like_platform = variant == "storium"
        if stopwords is None and like_platform:
            from storylab.datasets import storium_stopwords

            stopwords = storium_stopwords()
        return cls(stopword_texts(stopwords), like_platform)

    def align(self, chunk: Chunk) -> Alignment:
        if self.like_platform:
            chunk = Chunk(
                _platform_text(chunk.generated), _platform_text(chunk.edited), chunk.start
            )
        pairs = tokenize_pairs(chunk, self.stopwords)
        found = blocks.align(
            pairs.ids, pairs.generated, pairs.edited, pairs.is_stopword, self.like_platform
        )
        return Alignment(pairs, *found)


def stopword_name(stopwords: Iterable[str] | None, variant: str) -> str:
    """How a signature names the list."""
    if stopwords is not None:
        return "custom"
    return "platform" if variant == "storium" else f"{len(FUNCTION_WORDS)} function words"


def _platform_text(texts: Texts) -> Texts:
    """Rewrite texts so that storylab's tokeniser finds the platform's tokens in them."""
    import pyarrow.compute as pc

    array = texts.to_arrow()
    for pattern, replacement in _PLATFORM_REWRITES:
        array = pc.replace_substring_regex(array, pattern, replacement)
    return Texts.from_arrow(array)
