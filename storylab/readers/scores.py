"""Tables of metric scores and ratings."""

import pandas as pd

from storylab.errors import InputError
from storylab.readers.criteria import spellings, typed_columns
from storylab.readers.header import Need
from storylab.readers.table import Source, read_table
from storylab.stats.columns import Columns, as_list


def read_scores(
    path: Source,
    numbers: Columns,
    ids: Columns | None = None,
    *,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
) -> pd.DataFrame:
    """Read one row per story, for ``correlate``, from any format that ``read_edits`` takes.

    Args:
        numbers: columns that must hold numbers, such as ratings and metrics.
        ids: columns that stay text, such as the system and the prompt.

    The named columns take your spelling. The others are kept.
    """
    numbers, ids = as_list(numbers), as_list(ids)
    if not numbers:
        raise InputError("Name at least one column of numbers.")
    needs = {name: Need(spellings(name)) for name in [*ids, *numbers]}
    table = read_table(path, needs, sheet, encoding)
    named = {
        name: table.ids(column) if name in ids else table.numbers(column)
        for name, column in table.columns.items()
    }
    others = typed_columns(table, [], None, table.columns.values())
    return pd.DataFrame(named | {name: others[name] for name in others if name not in named})
