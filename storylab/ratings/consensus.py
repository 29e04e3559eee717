"""Dawid-Skene consensus and competence, from crowd-kit."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from storylab.errors import InputError, missing_extra, quote
from storylab.ratings.panels import leading_columns, panels, require_raters
from storylab.stats.columns import Columns, signed, tidy
from storylab.stats.intervals import wilson_interval
from storylab.stats.scale import Declared

MAX_CATEGORIES = 21


class Consensus(NamedTuple):
    consensus: pd.DataFrame  # criterion, item, value, probability, n
    competence: pd.DataFrame  # criterion, rater, estimate, ci_low, ci_high, n, note


def dawid_skene(
    ratings: pd.DataFrame,
    scale: Declared = None,
    by: Columns | None = None,
    confusion: bool = False,
) -> Consensus:
    """Each item's most probable value, and each rater's expected share of such values given.

    Needs the ``crowd`` extra. Values are categories: a near miss counts as a miss. A rater's
    interval is Wilson's and takes the consensus as known, so with few ratings it flatters.

    By default each rater has one skill (the one-coin model). ``confusion=True`` fits a whole
    confusion matrix for each, which needs hundreds of ratings a rater to tell guessers apart.
    """
    try:
        from crowdkit.aggregation import DawidSkene, OneCoinDawidSkene
    except ImportError:
        raise missing_extra("Dawid-Skene", "crowd") from None

    found = panels(ratings, scale, by, "error")
    require_raters(ratings)
    consensus, competence = [], []
    for panel in (panel for panel in found if len(panel.values)):
        values, codes = np.unique(panel.values, return_inverse=True)
        if len(values) > MAX_CATEGORIES:
            raise InputError(
                f"Dawid-Skene takes up to {MAX_CATEGORIES} categories, and "
                f"{quote(panel.labels.get('criterion', 'value'))} has {len(values)}. Round the "
                "values, or leave that criterion out."
            )
        answers = pd.DataFrame({"task": panel.items, "worker": panel.raters, "label": codes})
        with warnings.catch_warnings():
            # crowd-kit uses keywords that pandas 3 deprecates, which users can do nothing about.
            warnings.simplefilter("ignore", DeprecationWarning)
            posterior = (DawidSkene if confusion else OneCoinDawidSkene)().fit_predict_proba(
                answers
            )
        posterior = posterior.loc[panel.items, range(len(values))].to_numpy()
        best = values[posterior.argmax(axis=1)]
        each = (
            ratings[["item", "rater"]]
            .iloc[panel.rows]
            .assign(
                value=np.array(panel.names)[best.astype(int) - 1] if panel.names else best,
                probability=posterior.max(axis=1),
                correct=posterior[np.arange(len(codes)), codes],
            )
        )
        items = each.groupby("item", as_index=False).agg(
            value=("value", "first"), probability=("probability", "first"), n=("value", "size")
        )
        # A lone rating is its own consensus, and says nothing about its rater.
        each["correct"] = each["correct"].where(panel.paired)
        raters = each.groupby("rater", as_index=False)["correct"].agg(estimate="mean", n="count")
        raters["ci_low"], raters["ci_high"] = wilson_interval(
            raters["estimate"], raters["n"].clip(1)
        )
        raters["note"] = np.where(raters["n"], "", "undefined: nobody else rated their items")
        consensus += items.assign(**panel.labels).to_dict("records")
        competence += raters.assign(**panel.labels).to_dict("records")
    leading = leading_columns(ratings, by)
    frames = (
        tidy(consensus, leading, ["item", "value", "probability", "n"]),
        tidy(competence, leading, ["rater", "estimate", "ci_low", "ci_high", "n", "note"]),
    )
    return Consensus(
        *(
            signed(
                frame, method="Dawid-Skene", rater="confusion matrix" if confusion else "one coin"
            )
            for frame in frames
        )
    )
