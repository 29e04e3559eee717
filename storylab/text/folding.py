"""The tokeniser's spelling of a word, for code that should not have to load Numba."""

import unicodedata


def fold(text: str) -> str:
    """A word as the tokeniser spells it."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())
