"""One edit, shown as kept, deleted and added text."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from storylab.edits.blocks import UNMATCHED
from storylab.edits.pairs import split_into_chunks
from storylab.edits.user import Alignment, User

# Colour is never the only cue: deletions are struck through and additions underlined.
_STYLES = {
    "kept": ("span", "background:#fdeea8;color:#1a1a1a", "kept"),
    "uncounted": ("span", "", "kept, stopwords only"),
    "deleted": ("del", "background:#fadcd9;color:#8c1d18", "deleted"),
    "added": ("ins", "background:#d6e9fa;color:#0b4a80", "added"),
}
_BRACKETS = {"deleted": "[-{}-]", "added": "{{+{}+}}"}


@dataclass(frozen=True)
class EditDiff:
    """``spans`` has a ``status`` and ``text`` for each stretch, in reading order.

    The status is kept, uncounted (kept, but only stopwords), deleted or added. Without the
    deleted ones, the spans join to give the edited text.
    """

    spans: pd.DataFrame
    n_kept: int
    n_generated: int

    def __repr__(self) -> str:
        return "".join(_BRACKETS.get(status, "{}").format(text) for status, text in self._rows())

    def _repr_html_(self) -> str:
        body = "".join(_marked(status, text) for status, text in self._rows())
        legend = " &ensp; ".join(_marked(status, style[2]) for status, style in _STYLES.items())
        return (
            '<div class="storylab-edit tex2jax_ignore mathjax_ignore">'
            f'<p style="white-space:pre-wrap;line-height:1.7;max-width:46em">{body}</p>'
            f'<p style="font-size:0.85em">{legend} &ensp; USER counts {self.n_kept} of '
            f"{self.n_generated} generated tokens.</p></div>"
        )

    def _rows(self) -> Iterable[tuple[str, str]]:
        return zip(self.spans["status"], self.spans["text"], strict=True)


def show_edit(generated: str, edited: str, stopwords: Iterable[str] | None = None) -> EditDiff:
    """The alignment that USER scores. A notebook shows it in colour; ``print`` uses brackets."""
    [chunk] = split_into_chunks(pd.DataFrame({"generated": [generated], "edited": [edited]}))
    alignment = User.configure(stopwords, "exact").align(chunk)
    pairs = alignment.pairs
    middle = len(chunk.generated.data)
    end = middle + len(chunk.edited.data)
    blocks = [*_blocks(alignment), ("kept", middle, middle, end, end)]
    source = pairs.data.tobytes()

    spans = []
    a_done, b_done = 0, middle
    for status, a_start, a_end, b_start, b_end in blocks:
        deleted, added = source[a_done:a_start].decode(), source[b_done:b_start].decode()
        # What surrounds the words on both sides alike was neither deleted nor added.
        head = _shared_separators(deleted, added)
        tail = _shared_separators(deleted[head:][::-1], added[head:][::-1])
        spans += [
            ("uncounted", added[:head]),
            ("deleted", deleted[head : len(deleted) - tail]),
            ("added", added[head : len(added) - tail]),
            ("uncounted", added[len(added) - tail :]),
            (status, source[b_start:b_end].decode()),
        ]
        a_done, b_done = a_end, b_end
    frame = pd.DataFrame([span for span in spans if span[1]], columns=["status", "text"])
    return EditDiff(frame, int(alignment.totals[0]), len(alignment.partners))


def _blocks(alignment: Alignment) -> Iterable[tuple[str, int, int, int, int]]:
    """Each matching block's status, and its bytes in the generated and the edited text."""
    spans, partners = alignment.pairs.spans, alignment.partners
    matched = np.flatnonzero(partners != UNMATCHED)
    breaks = np.flatnonzero((np.diff(matched) != 1) | (np.diff(partners[matched]) != 1)) + 1
    for block in np.split(matched, breaks) if len(matched) else []:
        twin = alignment.pairs.edited[0] + partners[block]
        status = "kept" if alignment.counted[block[0]] else "uncounted"
        yield status, spans[block[0], 0], spans[block[-1], 1], spans[twin[0], 0], spans[twin[-1], 1]


def _shared_separators(first: str, second: str) -> int:
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other or one.isalnum():
            return index
    return min(len(first), len(second))


def _marked(status: str, text: str) -> str:
    tag, style, _ = _STYLES[status]
    return f'<{tag} style="{style}">{escape(text)}</{tag}>'
