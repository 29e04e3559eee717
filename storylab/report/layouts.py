"""From tidy results to the tables that people read. Rounding happens here and nowhere else."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from storylab.errors import InputError
from storylab.report.table import Cell, Table
from storylab.stats.columns import Columns, as_list, require_columns
from storylab.stats.pseudonyms import pseudonymize

UNDEFINED = "—"
SIGNIFICANT = 0.05
_P_VALUES = ("p_adjusted", "permutation_p_adjusted")
_MOST_NOTES = 4
_METRIC_NAMES = {"user": "USER"} | {
    f"rouge{kind}": f"ROUGE-{kind}" for kind in ("1", "2", "3", "4", "L", "Lsum", "W")
}
_LABELS = {
    "x": "metric",
    "metric_a": "A",
    "metric_b": "B",
    "model_a": "A",
    "model_b": "B",
    "condition_a": "A",
    "condition_b": "B",
    "estimate_a": "in A",
    "estimate_b": "in B",
    "alpha_nominal": "alpha (nominal)",
    "alpha_ordinal": "alpha (ordinal)",
    "alpha_interval": "alpha (interval)",
    "alpha_ratio": "alpha (ratio)",
    "fleiss": "Fleiss' kappa",
    "cohen": "Cohen's kappa",
    "gwet_ac1": "Gwet's AC1",
    "gwet_ac2": "Gwet's AC2",
    "percent": "exact agreement",
    **{f"icc{form}{k}": f"ICC({form},{k or 1})" for form in "123" for k in ("", "k")},
    "median_reported": "median reported time (s)",
    "median_gap": "median gap between submits (s)",
    "reported": "reported time (s)",
    "gap": "gap between submits (s)",
    "words_per_minute": "words per minute",
    "min_seconds": "least gap (s)",
    "n_items": "items",
    "n_raters": "raters",
    "r_others": "r with others",
    "match_others": "same as others",
    "straight_lining": "straight lining",
    "top_share": "favourite value",
    "raw_mean": "raw mean",
    "rater_sd": "rater sd",
    "r_a": "r (A)",
    "r_b": "r (B)",
    "n_a": "n (A)",
    "n_b": "n (B)",
    "p_adjusted": "adjusted p",
    "williams_t": "Williams t",
    "williams_p_adjusted": "Williams adjusted p",
    "permutation_p_adjusted": "permutation adjusted p",
} | {
    f"{metric}_{part}": name + suffix
    for metric, name in _METRIC_NAMES.items()
    for part, suffix in (("precision", ""), ("recall", " recall"), ("f1", " F1"))
}


def label(name: object) -> str:
    """How storylab's own column names are printed. Any other name is left as it is."""
    return f"{name:g}" if isinstance(name, float) else _LABELS.get(str(name), str(name))


def number(value: float, digits: int = 2) -> str:
    return UNDEFINED if pd.isna(value) else f"{value:z,.{digits}f}".replace("-", "\N{MINUS SIGN}")


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def estimate_column(columns: Iterable[Hashable]) -> Hashable:
    """In every result, the estimate stands just before its interval."""
    names = list(columns)
    if "ci_low" not in names[1:]:
        raise InputError("Expected a storylab result: an estimate followed by ci_low and ci_high.")
    return names[names.index("ci_low") - 1]


def estimate_cell(row: Mapping[Hashable, Any], percent: bool = False, digits: int = 2) -> Cell:
    """An estimate over its interval, starred if its adjusted p-value is below 0.05."""
    value = row[estimate_column(row)]
    factor, digits = (100, 1) if percent else (1, digits)
    low, high = (number(factor * row[end], digits) for end in ("ci_low", "ci_high"))
    star = "*" if any(row.get(name, 1) < SIGNIFICANT for name in _P_VALUES) else ""
    interval = "" if pd.isna(row["ci_low"]) else f"[{low}, {high}]"
    return Cell(number(factor * value, digits) + star, interval)


def count_cell(counts: pd.Series) -> Cell:
    low, high = counts.min(), counts.max()
    return Cell(f"{low:,.0f}" if low == high else f"{low:,.0f}–{high:,.0f}")


def notes_of(result: pd.DataFrame) -> list[str]:
    """The small print: what the brackets and stars mean, and the result's own notes."""
    notes = [] if len(result) else ["there is nothing to list"]
    if "ci_low" in result and result["ci_low"].notna().any():
        notes.append("brackets give 95% intervals")
    if any((result[name] < SIGNIFICANT).any() for name in _P_VALUES if name in result):
        notes.append(f"* marks an adjusted p below {SIGNIFICANT}")
    if "n_dropped" in result and (most := result["n_dropped"].max()) > 0:
        kind = "rejected or missing ratings" if "n_ratings" in result else "incomplete rows"
        notes.append(f"up to {most:,.0f} {kind} were left out of an estimate")
    own = [part for note in result.get("note", []) for part in note.split("; ") if part]
    counted = re.compile(r"\d+ (incomplete row|missing or repeated rating|rejected rating)")
    own = [n for n in dict.fromkeys(own) if not (counted.match(n) and "n_dropped" in result)]
    if len(own) > _MOST_NOTES:
        own = [*own[:_MOST_NOTES], "the CSV has every estimate's note"]
    return notes + own


def grid(
    result: pd.DataFrame,
    rows: Columns,
    columns: str,
    only: list[str] | None = None,
    percent: bool = False,
    digits: int = 2,
) -> Table:
    """Estimates laid out by ``rows`` and ``columns``, with each row's ``n``.

    ``only`` shows just these values of the first of ``rows``, in this order; the CSV keeps all.
    """
    rows, result = as_list(rows), _without_ids(result)
    require_columns(result, [*rows, columns])
    if result.duplicated([*rows, columns]).any():
        raise InputError("Several estimates fall in one cell. Add their grouping column to rows.")
    shown = result if only is None else selected(result, rows[0], only)
    headings = list(shown[columns].unique())
    lines = []
    for key, line in shown.groupby(rows, sort=False):
        cells = {
            row[columns]: estimate_cell(row, percent, digits) for row in line.to_dict("records")
        }
        sizes = line[[name for name in ("n", "n_a", "n_b", "n_items") if name in line]].stack()
        names = [Cell(label(name)) for name in key]
        lines.append([*names, *(cells.get(name, Cell()) for name in headings), count_cell(sizes)])
    header = [*map(label, [*rows, *headings]), "n"]
    return Table(result, header, lines, len(rows), notes_of(shown), settings_of(result))


def plain_table(
    result: pd.DataFrame,
    columns: Columns | None = None,
    percent: bool = False,
    digits: int = 2,
    most: int | None = None,
) -> Table:
    """A line for each of a frame's first ``most`` rows. An estimate and its interval share a cell."""
    result = _without_ids(result)
    folded = {"ci_low", "ci_high", "n_dropped", "note"}
    names = as_list(columns) or [name for name in result if name not in folded]
    require_columns(result, names)

    def cell(row: Mapping[Hashable, Any], name: str) -> Cell:
        value = row[name]
        if "ci_low" in row and name == estimate_column(row):
            return estimate_cell(row, percent, digits)
        if isinstance(value, float):
            is_p = str(name).removesuffix("_adjusted").split("_")[-1] == "p"
            whole = (result[name].dropna() % 1 == 0).all()
            return Cell(p_value(value) if is_p else number(value, 0 if whole else 2))
        return Cell(f"{value:,}" if type(value) is int else label(value))

    numeric = [pd.api.types.is_numeric_dtype(result[name]) for name in names]
    n_labels = numeric.index(True) if any(numeric) else len(names)
    lines = [[cell(row, name) for name in names] for row in result[:most].to_dict("records")]
    notes = notes_of(result)
    if len(lines) < len(result):
        notes.append(f"the CSV has all {len(result):,} rows")
    return Table(result, [*map(label, names)], lines, n_labels, notes, settings_of(result))


def beside_ceiling(correlations: pd.DataFrame, ceiling: pd.DataFrame, only: list[str]) -> Table:
    """Metrics' Pearson correlations by criterion, under the ``noise_ceiling`` of the ratings."""
    top = ceiling.rename(columns={"n_items": "n"}).assign(x="noise ceiling")
    both = pd.concat([correlations, top], ignore_index=True)
    both.attrs = correlations.attrs
    table = grid(both, "x", "criterion", ["noise ceiling", *only])
    missing = [] if len(ceiling) else ["no ceiling: that needs the single ratings"]
    return replace(table, notes=[*table.notes, *missing])


def strongest(correlations: pd.DataFrame, top: int = 10) -> pd.Series:
    """The mean estimate of the ``top`` metrics whose mean lies furthest from zero, best first."""
    means = correlations.groupby("x", sort=False)["estimate"].mean().dropna()
    return means.sort_values(key=np.abs, ascending=False, kind="stable").head(top)


def selected(result: pd.DataFrame, column: str, values: list[str]) -> pd.DataFrame:
    order = result[column].map({value: place for place, value in enumerate(values)})
    return result.loc[order.dropna().sort_values(kind="stable").index]


def _without_ids(result: pd.DataFrame) -> pd.DataFrame:
    return pseudonymize(result) if "rater" in result else result


def settings_of(result: pd.DataFrame) -> dict[str, object]:
    return dict(result.attrs.get("signature", {}))
