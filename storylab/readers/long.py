"""From a table's rating columns to one validated row per rating."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from storylab.errors import InputError, check_choice, quote
from storylab.readers.cells import Table
from storylab.stats.repeats import settle_repeats
from storylab.stats.scale import Declared, Scale, label_key, scales_for

_LEADING = ["item", "rater", "criterion", "value"]
_STATUS_NAMES = ("AssignmentStatus", "ASSIGNMENT:status", "status")


class Block(NamedTuple):
    """Ratings on one criterion, from some rows of one column."""

    column: str
    criterion: str
    rows: np.ndarray
    heading: dict[str, str]  # the item or rater that the column stands for, if it does


@dataclass(frozen=True)
class Rules:
    scale: Declared
    duplicates: str
    off_scale: str


def long_ratings(
    table: Table, blocks: Sequence[Block], described: dict[str, pd.Series], rules: Rules
) -> pd.DataFrame:
    """Stack the blocks. ``described`` has what each of the table's rows says about its ratings."""
    check_choice("off_scale", rules.off_scale, ["error", "drop"])
    parts = [_rows_of(table, block) for block in blocks]
    votes: dict[str, list[bool]] = {block.criterion: [] for block in blocks}
    for block, part in zip(blocks, parts, strict=True):
        if part.ids(block.column).notna().any():
            votes[block.criterion].append(part.is_mostly_numbers(block.column))
    is_numeric = {criterion: any(found) or not found for criterion, found in votes.items()}
    scales = scales_for(rules.scale, is_numeric)
    # Rejected work is often rejected for being off the scale, and must not stop the reading.
    rejected = described.get("rejected", pd.Series(False, table.frame.index)).to_numpy()

    stacked, n_off_scale = [], 0
    for block, part in zip(blocks, parts, strict=True):
        scale = scales.get(block.criterion)
        values, off = _values(part, block.column, scale, is_numeric[block.criterion])
        if (refused := off & ~rejected[block.rows]).any() and rules.off_scale == "error":
            cure = 'Correct it or scale=, or leave such values out with off_scale="drop".'
            part.refuse(block.column, refused, f"is off the scale {scale}. {cure}")
        n_off_scale += int(off.sum())
        columns = {"row": block.rows, "criterion": block.criterion, "value": values.mask(off).array}
        stacked.append(pd.DataFrame(columns | block.heading))
    ratings = pd.concat(stacked).sort_values("row", kind="stable", ignore_index=True)
    rows = ratings.pop("row").to_numpy()
    ratings = ratings.assign(**{name: cells.array.take(rows) for name, cells in described.items()})
    if not pd.api.types.is_numeric_dtype(ratings["value"]):
        ratings["value"] = _one_spelling_each(ratings["value"])

    for role in (role for role in ("item", "rater") if role in ratings):
        if (unnamed := ratings[role].isna() & ratings["value"].notna()).any():
            place = table.where(rows[unnamed.to_numpy().argmax()])
            raise InputError(f"{place}: a rating has no {role}. Fill it in, or delete the row.")
    kept = _without_repeats(table, ratings, rows, rejected[rows], rules.duplicates)
    order = [name for name in _LEADING if name in ratings]
    ratings = ratings.loc[kept, order + [name for name in ratings if name not in order]]
    ratings = ratings.reset_index(drop=True)
    ratings.attrs = {
        "scale": {name: list(scale.labels or scale.points) for name, scale in scales.items()},
        "n_off_scale": n_off_scale,
        "n_duplicates": int((~kept).sum()),
    }
    return ratings


def joined_ids(table: Table, columns: Sequence[str]) -> pd.Series:
    """One id from one column or several, as ``prompt / model``."""
    first, *others = (table.ids(column) for column in columns)
    return first.str.cat(others, sep=" / ") if others else first


def rejected_rows(table: Table) -> pd.Series | None:
    """Which rows the platform's status column marks as rejected, if there is one."""
    status = table.find(*_STATUS_NAMES)
    return None if status is None else table.ids(status).str.lower() == "rejected"


def _rows_of(table: Table, block: Block) -> Table:
    frame = table.frame[[block.column]].iloc[block.rows].reset_index(drop=True)
    return replace(table, frame=frame, places=np.asarray(table.places)[block.rows])


def _values(
    part: Table, column: str, scale: Scale | None, is_numeric: bool
) -> tuple[pd.Series, np.ndarray]:
    """The ratings, and which of them are off the scale."""
    if scale and scale.labels:
        places = scale.places(part.ids(column))
        # R writes NA for a missing label.
        off = (places == -1) & ~part.ids(column).isin(["NA", "#N/A", "NaN"]).to_numpy()
        codes = np.where(places > 0, places - 1, -1).astype(int)
        return pd.Series(pd.Categorical.from_codes(codes, scale.labels, ordered=True)), off
    if scale or is_numeric:
        values = part.numbers(column)
        return values, scale.excludes(values.to_numpy()) if scale else np.zeros(len(values), bool)
    return part.ids(column), np.zeros(len(part.frame), bool)


def _one_spelling_each(values: pd.Series) -> pd.Series:
    """``Good`` and ``good`` are one answer."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values
    first: dict[str, str] = {}
    labels = (value for value in values.unique() if isinstance(value, str))
    spelling: dict[Any, str] = {x: first.setdefault(label_key(x), x) for x in labels}
    return values.map(lambda value: spelling.get(value, value))


def _without_repeats(
    table: Table, ratings: pd.DataFrame, rows: np.ndarray, rejected: np.ndarray, duplicates: str
) -> np.ndarray:
    kept = np.ones(len(ratings), bool)
    if "rater" not in ratings:
        return kept
    live = np.flatnonzero(ratings["value"].notna().to_numpy() & ~rejected)
    names = [name for name in ("item", "rater", "criterion", "condition") if name in ratings]
    keys = ratings[names].iloc[live].groupby(names, sort=False, dropna=False).ngroup()

    def describe(later: int, earlier: int) -> str:
        item, rater, criterion = ratings[_LEADING[:3]].iloc[live[later]]
        return (
            f"{table.where(rows[live[later]])}: rater {quote(rater)} rated item {quote(item)} on "
            f"{quote(criterion)} before, in {table.unit} {table.places[rows[live[earlier]]]}. If "
            "these are different items or conditions, name the columns with item= or condition="
        )

    kept[live] = settle_repeats(keys.to_numpy(), duplicates, describe)
    return kept
