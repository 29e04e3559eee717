"""Module 3: the dominant type of action, and characters who come back.

The verdicts take plain counts, so that they apply to the paper's printed tables as well.
"""

import numpy as np
import pandas as pd

from storylab.novelty.pool import NOBODY, Pool

Bands = tuple[float, float]


def action_counts(pool: Pool) -> pd.DataFrame:
    """Stories by categories. Introductions and realisations are not actions of any type."""
    known = (pool.base.actions or {}).values()
    names = list(dict.fromkeys(a.category for a in known if a.category not in (None, "none")))
    codes = pd.Index(names, dtype=object).get_indexer(
        [action.category for action in pool.dictionary]
    )
    codes = np.where(pool.characters[:, 0] == NOBODY, codes[pool.actions], -1)
    columns = {name: pool.sum_by_story(codes == code) for code, name in enumerate(names)}
    return pd.DataFrame(columns, pd.RangeIndex(len(pool.stories)))


def dominant_types(counts: pd.DataFrame, n_previous: int, bands: Bands) -> pd.DataFrame:
    """Each story's commonest type, the share of previous stories that have it too, and the verdict.

    A tie counts for each of its types. A tied story is judged by the least novel of them.
    """
    values = counts.to_numpy(float)
    is_top = (values == values.max(axis=1, initial=0, keepdims=True)) & (values > 0)
    has_type, is_previous = is_top.any(axis=1), np.arange(len(values)) < n_previous
    alike = np.where(is_top, is_top[:n_previous].sum(axis=0) - is_previous[:, None], -1)
    # One more column, for the stories that have no type.
    alike = np.column_stack([alike, np.full(len(alike), -0.5)])
    n = has_type[:n_previous].sum() - (has_type & is_previous)
    share = np.where(has_type, alike.max(axis=1), np.nan) / np.where(n, n, np.nan)
    return pd.DataFrame(
        {
            "action_type": pd.array(np.array([*counts, None])[alike.argmax(axis=1)], "str"),
            "action_type_share": share,
            "action_type_verdict": _verdicts(share, bands, "novel", "innovative", "standard"),
        }
    )


def returns(pool: Pool, min_distance: int, min_appearances: int) -> pd.DataFrame:
    """story (a number), character, distance: each returning character's longest absence."""
    learner, actor, target = pool.cast.T
    acts = learner == NOBODY
    present = np.column_stack([np.where(acts, actor, learner), np.where(acts, target, NOBODY)])
    present[pool.is_introduction] = NOBODY
    present[present[:, 0] == present[:, 1], 1] = NOBODY
    rows, roles = np.nonzero(present != NOBODY)
    seen = pd.DataFrame({"story": pool.story_of[rows], "cast": present[rows, roles], "row": rows})
    by_character = seen.groupby("cast")["row"]
    seen["distance"] = by_character.diff()
    back = seen[(seen["distance"] >= min_distance) & (by_character.cumcount() >= min_appearances)]
    longest = back.groupby(["story", "cast"], as_index=False)["distance"].max().astype(int)
    return longest.assign(cast=pool.names[longest["cast"]]).rename(columns={"cast": "character"})


def reincorporation(
    found: pd.DataFrame, n_stories: int, n_previous: int, bands: Bands
) -> pd.DataFrame:
    """Table 1's verdict, and the share of previous stories with fewer or shorter returns."""
    by_story = found.groupby("story")["distance"]
    number, longest = (
        column.reindex(range(n_stories), fill_value=0).to_numpy(int)
        for column in (by_story.size(), by_story.max())
    )
    is_previous = np.arange(n_stories) < n_previous
    n = np.where(n_previous - is_previous, n_previous - is_previous, np.nan)
    usual = (np.count_nonzero(number[:n_previous]) - (is_previous & (number > 0))) / n
    if_used = _verdicts(usual, bands, "novel", "innovative", "standard")
    if_unused = _verdicts(usual, bands, "standard", "standard", "below standard")
    return pd.DataFrame(
        {
            "n_reincorporated": number,
            "longest_dr": longest,
            "reincorporation_share": usual,
            "reincorporation_verdict": if_used.where(number > 0, if_unused),
            "number_novelty": np.searchsorted(np.sort(number[:n_previous]), number) / n,
            "dr_novelty": np.searchsorted(np.sort(longest[:n_previous]), longest) / n,
        }
    )


def _verdicts(shares: np.ndarray, bands: Bands, *names: str) -> pd.Series:
    """Below the lower band, between the two (ends included), or above the upper one."""
    places = (shares >= bands[0] - 1e-12).astype(int) + (shares > bands[1] + 1e-12)
    return pd.Series(np.array(names)[places], dtype="str").mask(np.isnan(shares))
