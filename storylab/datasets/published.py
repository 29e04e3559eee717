"""Figures as the papers printed them."""

import pandas as pd

from storylab.errors import check_choice
from storylab.resources import DATA

_FOLDER = DATA / "published"


def published(name: str) -> pd.DataFrame:
    """A table from ``data/published``. A figure that could not be sourced is NaN."""
    tables = (path.relative_to(_FOLDER).with_suffix("") for path in _FOLDER.rglob("*.csv"))
    check_choice("published table", name, sorted(path.as_posix() for path in tables))
    return pd.read_csv(_FOLDER / f"{name}.csv")
