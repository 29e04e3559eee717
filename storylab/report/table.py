"""A table, rendered as CSV, Markdown, booktabs LaTeX and HTML."""

import math
import textwrap
from dataclasses import dataclass, field, replace
from html import escape as escape_html
from itertools import accumulate, groupby, zip_longest
from typing import NamedTuple
from unicodedata import east_asian_width

import pandas as pd

from storylab.report import escape

# LaTeX's article class in \footnotesize: digits across the text, between columns, and lines down.
_TEXT_WIDTH, _COLUMN_GAP, _PAGE_LINES = 79.5, 1.4, 48
_LABEL_LENGTHS = range(90, 13, -2)
_LONGEST_WORD = 30


class Cell(NamedTuple):
    text: str = ""
    detail: str = ""  # an interval, set in small type under the text


@dataclass(frozen=True)
class Table:
    """``data`` holds every number unrounded; ``header`` and ``rows`` are what a reader sees."""

    data: pd.DataFrame
    header: list[str]
    rows: list[list[Cell]]
    n_labels: int  # leading columns that name the row
    notes: list[str] = field(default_factory=list)
    settings: dict[str, object] = field(default_factory=dict)
    caption: str = ""
    provenance: str = ""
    signature: str = ""

    def to_csv(self) -> str:
        data = self.data.copy()
        for name in ("provenance", "signature"):
            if getattr(self, name) and name not in data:
                data[name] = getattr(self, name)
        safe = data.astype(object).map(escape.spreadsheet).rename(columns=escape.spreadsheet)
        return safe.to_csv(index=False, lineterminator="\n")

    def to_markdown(self) -> str:
        def line(cells: list[str]) -> str:
            return "| " + " | ".join(cells) + " |"

        rule = [":--" if self._is_label(index) else "--:" for index in range(len(self.header))]
        grid = [line([escape.markdown(name) for name in self.header]), line(rule)]
        for row in self.rows:
            grid.append(line([f"{escape.markdown(c.text)} {c.detail}".strip() for c in row]))
        caption = escape.markdown(self.full_caption)
        blocks = [
            caption and f"**Table.** {caption}",
            "\n".join(grid),
            escape.markdown(self.footer),
        ]
        return "\n\n".join(filter(None, blocks)) + "\n"

    def to_latex(self) -> str:
        """``table`` floats that need only ``\\usepackage{booktabs}``.

        Labels wrap to fit an ``article``'s page. What is still too wide or long is continued.
        """
        parts = [
            page._tabular(length)
            for panel, length in self._panels()
            for page in panel._pages(length)
        ]
        heads = [rf"\caption{{{escape.latex(self.full_caption)}}}\smallskip"]
        heads += [r"{\normalsize\tablename~\thetable, continued\par}\smallskip"] * (len(parts) - 1)
        parts[-1].append(
            rf"\par\smallskip{{\scriptsize\raggedright {escape.latex(self.footer)}\par}}"
        )
        opening = r"\begin{table}[htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"
        return "".join(
            "\n".join([*opening, head, *part, r"\end{table}", ""])
            for head, part in zip(heads, parts, strict=True)
        )

    def to_html(self) -> str:
        def cell(tag: str, index: int, content: Cell) -> str:
            side = "left" if self._is_label(index) else "right"
            if self._is_label(index) and len(content.text) > _LONGEST_WORD:
                side += ";white-space:normal"
            detail = content.detail and f"<br><small>{escape_html(content.detail)}</small>"
            return f'<{tag} style="text-align:{side}">{escape_html(content.text)}{detail}</{tag}>'

        def line(tag: str, cells: list[Cell]) -> str:
            return "<tr>" + "".join(cell(tag, *entry) for entry in enumerate(cells)) + "</tr>"

        head = line("th", [Cell(name) for name in self.header])
        body = "".join(line("td", row) for row in self._grouped_rows())
        return framed(
            f'<div style="overflow-x:auto"><table style="margin-left:0"><thead>{head}</thead>'
            f"<tbody>{body}</tbody></table></div>",
            self.caption,
            self.provenance,
            self.footer,
        )

    _repr_html_ = to_html

    def __repr__(self) -> str:
        return self.to_markdown()

    @property
    def full_caption(self) -> str:
        return f"{self.caption} {sentence(self.provenance)}".strip()

    @property
    def footer(self) -> str:
        return " ".join([*map(sentence, self.notes), self.signature]).strip()

    def _is_label(self, index: int) -> bool:
        return index < self.n_labels

    def _grouped_rows(self) -> list[list[Cell]]:
        """The rows, with a repeated first label left blank."""
        repeats = [
            index > 0 and self.n_labels > 1 and row[0] == self.rows[index - 1][0]
            for index, row in enumerate(self.rows)
        ]
        return [[Cell(), *row[1:]] if r else row for r, row in zip(repeats, self.rows, strict=True)]

    def _panels(self) -> list[tuple["Table", int]]:
        """Runs of columns that fit the text width, each with the length that its labels wrap at."""
        for length in _LABEL_LENGTHS:
            columns = zip(*self._wrapped(length), strict=False)
            widths = [
                max(_width(line) for cell in column for line in ["", *cell]) for column in columns
            ]
            if sum(widths) + _COLUMN_GAP * (len(widths) - 1) <= _TEXT_WIDTH:
                return [(self, length)]
        labels, values = range(self.n_labels), range(self.n_labels, len(self.header))
        if len(values) < 2:
            return [(self, length)]
        panels = []
        for half in (values[: (len(values) + 1) // 2], values[(len(values) + 1) // 2 :]):
            rows = [[row[index] for index in (*labels, *half)] for row in self.rows]
            header = [self.header[index] for index in (*labels, *half)]
            panels += replace(self, header=header, rows=rows)._panels()
        return panels

    def _pages(self, length: int) -> list["Table"]:
        """Runs of rows, of about equal height, that each fit a page."""
        heights = [max(map(len, row), default=0) + 0.1 for row in self._wrapped(length)[1:]]
        room = max(_PAGE_LINES - len(self.full_caption + self.footer) / _TEXT_WIDTH, 20)
        per_page = sum(heights) / max(math.ceil(sum(heights) / room), 1)
        starts = zip(self.rows, accumulate(heights, initial=0.0), strict=False)
        pages = groupby(starts, lambda start: start[1] // per_page)
        return [replace(self, rows=[row for row, _ in page]) for _, page in pages] or [self]

    def _wrapped(self, length: int) -> list[list[list[str]]]:
        """The lines of each cell, with the header first. An interval is a cell's last line."""
        rows = [
            [
                (_wrap(cell.text, length) if self._is_label(index) else [cell.text])
                + [cell.detail] * bool(cell.detail)
                for index, cell in enumerate(row)
            ]
            for row in self._grouped_rows()
        ]
        header = []
        for index, name in enumerate(self.header):
            longest = max((len(line) for row in rows for line in row[index]), default=0)
            header.append(_wrap(name, max(longest, min(length // 2, 14))))
        return [header, *rows]

    def _tabular(self, length: int) -> list[str]:
        def piece(cell: Cell, lines: list[str]) -> list[str]:
            first, *rest = map(escape.latex, lines)
            small = [rf"{{\scriptsize {rest.pop()}}}"] if cell.detail else []
            return [first, *(rf"\quad {line}" for line in rest), *small]

        def joined(cells: list[list[str]]) -> list[str]:
            return [" & ".join(line) + r" \\" for line in zip_longest(*cells, fillvalue="")]

        header, *wrapped = self._wrapped(length)
        depth = max(map(len, header), default=0)
        head = joined([[""] * (depth - len(name)) + [*map(escape.latex, name)] for name in header])
        rows, body = self._grouped_rows(), list[str]()
        has_groups = rows != self.rows
        for row, lines in zip(rows, wrapped, strict=True):
            if body and row[0].text and has_groups:
                body.append(r"\addlinespace")
            first, *rest = joined(list(map(piece, row, lines)))
            body += [first + "[-1pt]" * bool(rest), *rest]
        alignment = "l" * self.n_labels + "r" * (len(self.header) - self.n_labels)
        return [
            rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
            *[r"\toprule", *head, r"\midrule", *body, r"\bottomrule"],
            r"\end{tabular}",
        ]


def _wrap(text: str, length: int) -> list[str]:
    """Only what is too long for a word, such as a hash or Chinese text, is cut anywhere."""
    unbroken = max(map(len, text.replace("-", " ").split()), default=0) > _LONGEST_WORD
    lines = textwrap.wrap(text, length, break_long_words=unbroken, subsequent_indent="  ")
    return lines or [""]


def _width(text: str) -> float:
    """In digits of Computer Modern, roughly."""
    narrow = sum(map(text.count, "fijlrt.,:;'()[]-")) + text.strip().count(" ")
    wide = sum(letter.isupper() or letter in "mw%<>\N{MINUS SIGN}" for letter in text)
    double = sum(letter in "…—" or east_asian_width(letter) in "WF" for letter in text)
    return len(text) - 0.37 * narrow + 0.55 * wide + 1.5 * double


def sentence(text: str) -> str:
    return text and text[0].upper() + text[1:].removesuffix(".") + "."


def framed(content: str, caption: str, provenance: str, footer: str) -> str:
    """A table's or figure's HTML between its caption and its small print."""
    return (
        '<div class="storylab-exhibit tex2jax_ignore mathjax_ignore">'
        f'<p class="caption">{escape_html(caption)} <b>{escape_html(sentence(provenance))}</b></p>'
        f'{content}<p class="footer"><small>{escape_html(footer)}</small></p></div>'
    )
