"""The four modules' scores for any stories of a pool, at any thresholds."""

from typing import Any

import numpy as np
import pandas as pd

from storylab.novelty import patterns
from storylab.novelty.atoms import Atoms, n_similar
from storylab.novelty.pool import Pool
from storylab.novelty.scores import MEASURES
from storylab.novelty.sequences import Pairs
from storylab.novelty.settings import Settings
from storylab.novelty.structure import Curves, structure_novelty
from storylab.stats.intervals import join_notes
from storylab.stats.ratios import share


class Modules:
    """Each module's index, built once. Tables have a row for each story that was asked for."""

    def __init__(self, pool: Pool, settings: Settings) -> None:
        self.pool, self.settings = pool, settings
        self.pairs = Pairs(pool, settings.separation, settings.matching)
        self.curves = Curves(pool.curves(settings.weights), pool.offsets, pool.n_previous)
        self.atoms, self.counts = Atoms(pool), patterns.action_counts(pool)
        self.new_atoms = self.atoms.of(pool.new)
        self.new = self._measure(pool.new, self.new_atoms)

    def reference(self) -> pd.DataFrame:
        """A sample of the previous stories, each scored against all the others."""
        n, settings = self.pool.n_previous, self.settings
        random = np.random.default_rng(settings.seed)
        sample = np.sort(random.choice(n, min(settings.n_reference, n), replace=False))
        return self._measure(sample, self.atoms.of(sample))

    def remeasure(self, threshold: str, settings: Settings) -> pd.DataFrame:
        """The new stories again, in the one module that a changed threshold belongs to."""
        new = self.pool.new
        if threshold in ("separation", "matching"):
            pairs = Pairs(self.pool, settings.separation, settings.matching)
            return self._sequence(new, pairs, settings)
        if threshold == "tolerance":
            return structure_novelty(self.curves, new, settings.tolerance)
        if threshold == "similarity":
            return self._contexts(new, self.new_atoms, settings)
        return self._patterns(new, settings)

    def returns(self, settings: Settings) -> pd.DataFrame:
        return patterns.returns(self.pool, settings.min_distance, settings.min_appearances)

    def notes(self) -> list[str]:
        """What each new story's scores leave out."""
        pool, new = self.pool, self.new
        unlabelled = np.array([action.category is None for action in pool.dictionary])[pool.actions]
        has_unlabelled = pool.sum_by_story(unlabelled & (pool.cast[:, 0] < 0))[pool.new] > 0
        cases = [
            *((new[name].isna(), each.if_undefined) for name, each in MEASURES.items()),
            (new["action_type_verdict"].isna(), "no action type: categories are lacking"),
            (
                has_unlabelled & new["action_type"].notna(),
                "actions with no category are left out of the types",
            ),
            (new["n_inexact"] > 0, "a search was cut short, so NCS may be too high"),
        ]
        notes = (np.where(applies, note, "") for applies, note in cases)
        return [join_notes(*row) for row in zip(*notes, strict=True)]

    def _measure(self, stories: np.ndarray, atoms: pd.DataFrame) -> pd.DataFrame:
        settings = self.settings
        modules = [
            self._sequence(stories, self.pairs, settings),
            structure_novelty(self.curves, stories, settings.tolerance),
            self._patterns(stories, settings),
            self._contexts(stories, atoms, settings),
        ]
        return pd.concat(modules, axis=1).assign(n_previous=self.pool.n_compared(stories))

    def _sequence(self, stories: np.ndarray, pairs: Pairs, settings: Settings) -> pd.DataFrame:
        n, found = self.pool.lengths[stories] - 1, pairs.n_found(stories, settings.separation)
        return pd.DataFrame({"sequence": share(n - found, n), "n_pairs": n})

    def _patterns(self, stories: np.ndarray, settings: Settings) -> pd.DataFrame:
        sizes = len(self.pool.stories), self.pool.n_previous
        types = patterns.dominant_types(self.counts, sizes[1], settings.bands)
        back = patterns.reincorporation(self.returns(settings), *sizes, settings.bands)
        return types.join(back).iloc[stories].reset_index(drop=True)

    def _contexts(
        self, stories: np.ndarray, atoms: pd.DataFrame, settings: Settings
    ) -> pd.DataFrame:
        def count(chosen: Any) -> np.ndarray:
            return self.pool.sum_by_story(atoms["row"].to_numpy()[chosen])[stories]

        n, near = count(atoms["is_new"]), n_similar(self.pool, atoms, settings.similarity)[stories]
        columns = {"n_atoms": count(slice(None)), "new_atoms": n, "ncs": share(n - near, n)}
        return pd.DataFrame(columns | {"n_inexact": count(~atoms["is_exact"])})
