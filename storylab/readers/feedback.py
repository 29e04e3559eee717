"""Joining a separate table of ratings to the edits they are about."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from storylab.errors import InputError, listing, quote
from storylab.readers.cells import Table
from storylab.readers.criteria import criterion_name, typed_columns
from storylab.readers.header import Need, plain
from storylab.readers.table import Source, read_table

_KEYS = ("suggestion_id", "id", "item")
_CRITERION_NAMES = ("criterion", "type")
_VALUE_NAMES = ("value", "response", "rating", "score")
_COMMENTS = ("comments", "comment")


def join_ratings(
    edits: pd.DataFrame,
    edits_table: Table,
    source: Source,
    on: str | None,
    criteria: Sequence[str],
    scale: tuple[float, float] | None,
    encoding: str,
) -> pd.DataFrame:
    """Add a column per criterion. Several raters of one suggestion are averaged."""
    keys = [key for key in ([on] if on else _KEYS) if edits_table.find(key)]
    if not keys:
        raise InputError(
            f"{edits_table.name}: no column {listing([on] if on else _KEYS)} to join the ratings "
            f'on. The columns are {listing(edits_table.frame)}. Name the shared id with on="...".'
        )
    table = read_table(source, {"key": Need(keys, "on")}, encoding=encoding)
    key = table.columns["key"]
    edit_key = str(edits_table.find(key))
    edit_ids, ids = edits_table.ids(edit_key), table.ids(key)
    if ids.isna().any():
        table.refuse(key, ids.isna(), "is no id. Fill it in, or delete the row.")
    if (repeated := edit_ids.duplicated() & edit_ids.notna()).any():
        edits_table.refuse(edit_key, repeated, "names two edits, so their ratings are ambiguous.")

    ratings = _by_suggestion(table, key, criteria, scale)
    unmatched = ~ids.isin(edit_ids)
    if unmatched.all():
        raise InputError(
            f"{table.name}: no {quote(key)} matches one in {edits_table.name} (compare "
            f"{quote(ids.iloc[0])} with {quote(edit_ids.iloc[0])}). Check the files and on=."
        )
    if unmatched.any():
        warnings.warn(
            f"{table.where(int(np.argmax(unmatched)))}: {unmatched.sum()} rows of ratings match no "
            f"edit and are left out ({listing(ids[unmatched].unique(), 3)}).",
            stacklevel=3,
        )
    ratings = ratings.reindex(edit_ids).set_axis(edits.index)
    for name in ratings.columns.intersection(edits.columns):
        differs = ratings[name].notna() & edits[name].notna() & (ratings[name] != edits[name])
        if differs.any():
            raise InputError(
                f"{edits_table.where(int(np.argmax(differs)))}: {quote(name)} differs from its "
                f"value in {table.name}. Remove or rename the column in one of the files."
            )
        ratings[name] = edits[name].where(edits[name].notna(), ratings[name])
    joined = edits.assign(**ratings)
    joined.attrs["unmatched_ratings"] = int(unmatched.sum())
    return joined


def _by_suggestion(
    table: Table, key: str, criteria: Sequence[str], scale: tuple[float, float] | None
) -> pd.DataFrame:
    criterion, value = table.find(*_CRITERION_NAMES), table.find(*_VALUE_NAMES)
    if not (criterion and value):
        return _one_row_each(table, key, criteria, scale)
    # A row per rating: each criterion's rows are a small table with one rating column.
    labels = table.ids(criterion)
    if labels.isna().any():
        table.refuse(criterion, labels.isna(), "names no criterion. Fill it in.")
    parts = []
    for rows in labels.groupby(labels.map(criterion_name).map(plain), sort=False).indices.values():
        name = criterion_name(labels.iloc[rows[0]])
        kept = [key, *filter(None, [table.find("rater")]), value]
        frame = table.frame.iloc[rows][kept].rename(columns={value: name})
        part = replace(table, frame=frame, places=np.asarray(table.places)[rows])
        checked = criteria or ([] if plain(name) in _COMMENTS else [name])
        parts.append(_one_row_each(part, key, checked, scale))
    return pd.concat(parts, axis=1)


def _one_row_each(
    table: Table, key: str, criteria: Sequence[str], scale: tuple[float, float] | None
) -> pd.DataFrame:
    ids, rater = table.ids(key), table.find("rater")
    # A ratings table's own row id says nothing about the suggestion.
    skip = [key, rater, table.find("id")]
    ratings = pd.DataFrame(typed_columns(table, criteria, scale, [*filter(None, skip)]), ids.index)
    repeated = pd.concat([ids, table.ids(rater)] if rater else [ids], axis=1).duplicated()
    if repeated.any():
        cure = "Delete one row" + ("." if rater else ", or add a 'rater' column to average them.")
        table.refuse(key, repeated, f"is rated twice. {cure}")
    if ids.is_unique:
        return ratings.set_axis(ids)
    numeric = ratings.select_dtypes("number").columns
    combine = {name: "mean" if name in numeric else _distinct for name in ratings}
    return ratings.groupby(ids.to_numpy()).agg(combine)


def _distinct(cells: pd.Series) -> str | None:
    return "\n".join(dict.fromkeys(map(str, cells.dropna()))) or None
