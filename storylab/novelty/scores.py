"""The Evaluator's five scores, with intervals and percentiles."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from storylab.stats.intervals import CONFIDENCE, wilson_interval


class Measure(NamedTuple):
    n: str  # the column that counts what it is a share or a mean of
    if_undefined: str
    settings: tuple[str, ...]
    ranked_by: str = ""  # the column that gives its percentile, if not the score itself


# A previous story has one story fewer to outdo, so equal returns give unequal shares.
_RETURNS = "n_previous", "no previous story", ("min_distance", "min_appearances")
MEASURES = {
    "sequence": Measure("n_pairs", "no pairs in a story of one step", ("separation", "matching")),
    "structure": Measure(
        "n_previous", "no tension in this story or any previous one", ("tolerance", "weights")
    ),
    "number_novelty": Measure(*_RETURNS, "n_reincorporated"),
    "dr_novelty": Measure(*_RETURNS, "longest_dr"),
    "ncs": Measure("new_atoms", "no NCS without a new atom", ("similarity",)),
}


def ranked_scores(measured: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """A row for each story and measure. Ties with the reference count half."""
    tables = []
    for name, measure in MEASURES.items():
        values, n = measured[name].to_numpy(), measured[measure.n].to_numpy()
        if name == "structure":
            margin = stdtrit(n - 1, (1 + CONFIDENCE) / 2) * measured["sd"].to_numpy() / np.sqrt(n)
            low, high = np.clip([values - margin, values + margin], 0, 1)
        else:
            low, high = wilson_interval(values, np.maximum(n, 1))
        key = measure.ranked_by or name
        # Means of the same ratios can differ in their last digits.
        others = np.sort(reference[key][reference[name].notna()].round(12))
        own = measured[key].to_numpy().round(12)
        ranks = sum(np.searchsorted(others, own, side) for side in ("left", "right")) / 2
        percentile = np.where(np.isnan(values), np.nan, ranks) / (len(others) or np.nan)
        ends = wilson_interval(percentile, len(others) or 1)
        note = "" if len(others) else "no previous story has this score"
        columns = {"measure": name, "estimate": values, "ci_low": low, "ci_high": high, "n": n}
        columns |= {"percentile": percentile, "percentile_low": ends[0], "percentile_high": ends[1]}
        notes = np.where(np.isnan(values), measure.if_undefined, note)
        tables.append(pd.DataFrame(columns | {"n_reference": len(others), "note": notes}))
    return pd.concat(tables)
