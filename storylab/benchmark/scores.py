"""A score table checked, with one score for each work, rater and dimension."""

import pandas as pd

from storylab.errors import InputError, listing
from storylab.stats.columns import Columns, as_list, numbers, require_columns
from storylab.stats.scale import label_key

DESIGN = ("inspiration", "training", "production")
_LABELS = ["model", "task", "rater", "dimension"]
WORK_IDENTITY = ("model", "task", "variant", "sample", "work")


def work_scores(scores: pd.DataFrame, value: str = "score") -> tuple[pd.DataFrame, pd.Series]:
    """The median of any repeated runs, and each model's count of rows that had no score.

    ``work`` numbers the works; ``human``, ``variant`` and the table's other columns come along.
    """
    require_columns(scores, [*_LABELS, "score"])
    labels = {name: scores[name].astype("str").replace("", None) for name in _LABELS}
    frame = scores.assign(**labels, score=numbers(scores, value if value in scores else "score"))
    frame = frame.reset_index(drop=True)
    spellings = {name: label_key(name) for name in frame["dimension"].dropna().unique()}
    frame["dimension"] = frame["dimension"].map(spellings)
    frame["human"] = frame["human"].fillna(False).astype(bool) if "human" in frame else False
    frame["variant"] = frame["variant"].fillna("") if "variant" in frame else ""
    identity = [name for name in WORK_IDENTITY if name in frame]
    frame["work"] = frame.groupby(identity, dropna=False).ngroup()
    is_whole = frame[[*_LABELS, "score"]].notna().all(axis=1)
    n_dropped = (~is_whole).groupby(frame["model"]).sum()
    keys = ["work", "human", "rater", "dimension"]
    frame = frame[is_whole]
    frame = frame.assign(score=frame.groupby(keys)["score"].transform("median"))
    return frame.drop_duplicates(keys).sort_values(keys, ignore_index=True), n_dropped


def chosen_dimensions(frame: pd.DataFrame, dimensions: Columns | None) -> list[str]:
    """By default Inspiration, Training and Production; in a table with none of them, all."""
    present = list(frame["dimension"].unique())
    if dimensions is None:
        return list(DESIGN) if set(DESIGN) & set(present) or not present else sorted(present)
    if not (chosen := [label_key(name) for name in as_list(dimensions)]):
        raise InputError(f"Name at least one dimension. The table has {listing(present)}.")
    return chosen
