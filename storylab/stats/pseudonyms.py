"""Worker ids identify people across studies, so reports never show them."""

import pandas as pd

from storylab.stats.columns import require_columns

_PSEUDONYM = r"rater-[0-9]+"


def pseudonymize(frame: pd.DataFrame) -> pd.DataFrame:
    """Replace ``rater`` by rater-1, rater-2 and so on, in order of first appearance.

    A pseudonym says nothing about the id. Ids that are all pseudonyms already are kept, so
    tables made from one pseudonymised frame agree. Other columns are not changed.
    """
    require_columns(frame, ["rater"])
    codes, raters = pd.factorize(frame["rater"])
    if raters.astype(str).str.fullmatch(_PSEUDONYM).all():
        return frame
    width = len(str(len(raters)))
    names = pd.array([*(f"rater-{n:0{width}}" for n in range(1, len(raters) + 1)), None], "str")
    return frame.assign(rater=names[codes])
