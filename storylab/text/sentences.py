"""A rule-based sentence splitter."""

import re

_BOUNDARY = re.compile(
    r"""
    [.!?…] ["'”’»)\]*_]* \s+    # closing punctuation, quotes or Markdown, then space
    | [。！？] [」』”）]* \s*
    | \n \s*
    """,
    re.VERBOSE,
)
_ABBREVIATION = re.compile(r"\b(?:Mrs?|Ms|Dr|St|Mt|Prof|Capt|Col|Gen|Lt|Sgt|Rev|vs|[A-HJ-Z])\. $")


def split_sentences(text: str) -> list[str]:
    """Cut a text into sentences which, joined, give the text again.

    A sentence goes on where a lower-case letter follows (``"Run!" she said``) and after a
    title or an initial (``Dr. Moss``).
    """
    sentences = []
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        end = boundary.end()
        if text[end : end + 1].islower() or _ABBREVIATION.search(text, max(end - 7, 0), end):
            continue
        sentences.append(text[start:end])
        start = end
    if start < len(text):
        sentences.append(text[start:])
    return sentences
