"""Module 1: the pairs of neighbouring actions that no previous story has."""

import numpy as np
import pandas as pd

from storylab.novelty.pool import NOBODY, Pool
from storylab.novelty.sharing import Holders

MATCHING = ("literal", "renamed", "actions")
MOST_PLACES = 10


class Pairs:
    """Every pair of steps up to a separation apart, numbered so that equal pairs are equal."""

    def __init__(self, pool: Pool, separation: int, matching: str) -> None:
        self.pool = pool
        after = pool.lengths[pool.story_of] - pool.step_of
        is_previous = pool.story_of < pool.n_previous
        # New stories give only their neighbouring steps.
        reach = np.minimum(after, np.where(is_previous, separation + 1, 1))
        self.rows = np.repeat(np.arange(len(reach)), reach)
        self.gaps = np.arange(len(self.rows)) - np.repeat(reach.cumsum() - reach, reach)
        self.stories, self.is_old = pool.story_of[self.rows], is_previous[self.rows]
        self.keys = _keys(pool, self.rows, self.rows + self.gaps + 1, matching)

    def holders(self, separation: int) -> Holders:
        old = self.is_old & (self.gaps <= separation)
        return Holders(self.pool, self.keys[old], self.stories[old], self.keys.max(initial=0) + 1)

    def of(self, stories: np.ndarray) -> np.ndarray:
        return np.flatnonzero((self.gaps == 0) & np.isin(self.stories, stories))

    def n_found(self, stories: np.ndarray, separation: int) -> np.ndarray:
        own = self.of(stories)
        found = self.holders(separation).has(self.keys[own], self.stories[own])
        return self.pool.sum_by_story(self.rows[own[found]])[stories]

    def nearest(self, separation: int) -> tuple[np.ndarray, np.ndarray]:
        own = self.of(self.pool.new)
        return self.holders(separation).nearest(self.keys[own], self.stories[own])

    def matches(self, separation: int) -> pd.DataFrame:
        """The new stories' pairs that were found, and the tightest few places that have each."""
        pool, own = self.pool, self.of(self.pool.new)
        kept = self.is_old & (self.gaps <= separation) & np.isin(self.keys, self.keys[own])
        old = pd.DataFrame({"key": self.keys, "gap": self.gaps, "there": self.rows})[kept]
        old["n_places"] = old.groupby("key")["gap"].transform("size")
        old = old.sort_values(["gap", "there"]).groupby("key").head(MOST_PLACES)
        found = pd.DataFrame({"key": self.keys[own], "here": self.rows[own]}).merge(old, on="key")
        here, there = found["here"].to_numpy(), found["there"].to_numpy()
        lines = {row: pool.line(row) for row in {*here, *(here + 1)}}
        return pd.DataFrame(
            {
                "story": pool.ids[pool.story_of[here]],
                "step": pool.step_of[here],
                "first": found["here"].map(lines),
                "second": (found["here"] + 1).map(lines),
                "previous": pool.ids[pool.story_of[there]],
                "previous_step": pool.step_of[there],
                "separation": found["gap"],
                "n_places": found["n_places"],
            }
        ).astype(dict.fromkeys(["story", "first", "second", "previous"], "str"))


def _keys(pool: Pool, firsts: np.ndarray, seconds: np.ndarray, matching: str) -> np.ndarray:
    forms = 2 * pool.actions + (pool.characters[:, 0] != NOBODY)
    if matching == "literal":
        forms = _numbered(forms, *pool.characters.T)
    columns = [forms[firsts], forms[seconds]]
    if matching == "renamed":
        # A character is known by the first of the pair's six roles that it fills.
        roles = np.hstack([pool.characters[firsts], pool.characters[seconds]]).T
        pattern = np.zeros(len(firsts), np.int64)
        for role in roles:
            pattern = 7 * pattern + np.where(role == NOBODY, 6, (roles == role).argmax(axis=0))
        columns.append(pattern)
    return _numbered(*columns)


def _numbered(*columns: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        keys = pd.factorize(keys * (column.max(initial=0) + 2) + column + 1)[0]
    return keys
