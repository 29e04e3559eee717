"""A table, rendered as CSV, Markdown, booktabs LaTeX and HTML."""

from dataclasses import dataclass, field
from html import escape as escape_html
from typing import NamedTuple

import pandas as pd

from storylab.report import escape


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
        """A ``table`` float that needs only ``\\usepackage{booktabs}``."""

        def line(cells: list[str]) -> str:
            return " & ".join(cells) + r" \\"

        def heading(index: int, name: str) -> str:
            side = "l" if self._is_label(index) else "r"
            words = [escape.latex(word) for word in name.split()]
            if len(name) <= 12 or len(words) < 2:
                return " ".join(words)
            half = (len(words) + 1) // 2
            return rf"\shortstack[{side}]{{{' '.join(words[:half])}\\{' '.join(words[half:])}}}"

        body = []
        for index, row in enumerate(self._grouped_rows()):
            if index and self.n_labels > 1 and row[0].text:
                body.append(r"\addlinespace")
            body.append(line([escape.latex(cell.text) for cell in row]))
            if any(cell.detail for cell in row):
                small = [c.detail and rf"{{\scriptsize {escape.latex(c.detail)}}}" for c in row]
                body[-1] += "[-2pt]"
                body.append(line(small))
        alignment = "l" * self.n_labels + "r" * (len(self.header) - self.n_labels)
        lines = [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{escape.latex(self.full_caption)}}}\smallskip",
            rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
            r"\toprule",
            line([heading(index, name) for index, name in enumerate(self.header)]),
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\par\smallskip{{\scriptsize\raggedright {escape.latex(self.footer)}\par}}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def to_html(self) -> str:
        def cell(tag: str, index: int, content: Cell) -> str:
            side = "left" if self._is_label(index) else "right"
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


def sentence(text: str) -> str:
    return text and text[0].upper() + text[1:].removesuffix(".") + "."


def framed(content: str, caption: str, provenance: str, footer: str) -> str:
    """A table's or figure's HTML between its caption and its small print."""
    return (
        '<div class="storylab-exhibit tex2jax_ignore mathjax_ignore">'
        f'<p class="caption">{escape_html(caption)} <b>{escape_html(sentence(provenance))}</b></p>'
        f'{content}<p class="footer"><small>{escape_html(footer)}</small></p></div>'
    )
