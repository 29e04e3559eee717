"""The Evaluator's tables. Each is made when it is first asked for."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from storylab.errors import check_choice
from storylab.novelty import patterns
from storylab.novelty.atoms import Atoms, n_similar
from storylab.novelty.pool import Pool
from storylab.novelty.scores import MEASURES, ranked_scores, share
from storylab.novelty.sequences import Pairs
from storylab.novelty.settings import Settings
from storylab.novelty.structure import Curves, structure_novelty, structure_pairs
from storylab.stats.columns import as_list, signed
from storylab.stats.intervals import join_notes

SWEEP = np.arange(100, 5, -5) / 100
_TRIED: dict[str, tuple[list[Any], list[str]]] = {
    "separation": ([0, 1, 2, 3, 4], ["sequence"]),
    "matching": (["literal", "renamed", "actions"], ["sequence"]),
    "tolerance": ([0, 10, 20, 30, 40], ["structure"]),
    "bands": (
        [(0.1, 0.35), (0.25, 0.5), (0.4, 0.65)],
        ["action_type_verdict", "reincorporation_verdict"],
    ),
    "min_distance": ([2, 3, 4, 5, 6], ["reincorporation_verdict", "number_novelty", "dr_novelty"]),
    "similarity": ([0.5, 0.6, 0.75, 0.9, 1.0], ["ncs"]),
}
_SUMMARY = """sequence structure action_type action_type_share action_type_verdict n_reincorporated
    longest_dr reincorporation_share reincorporation_verdict number_novelty dr_novelty n_atoms
    new_atoms ncs"""


class Novelty:
    """What ``evaluate_novelty`` found. Novelty is a share from 0 to 1; see docs/novelty.md."""

    def __init__(self, pool: Pool, settings: Settings) -> None:
        self._pool, self._settings = pool, settings
        self._pairs = Pairs(pool, settings.separation, settings.matching)
        self._curves = Curves.of(pool, pool.curves(settings.weights))
        self._atoms, self._counts = Atoms(pool), patterns.action_counts(pool)
        self._new_atoms = self._atoms.of(pool.new)
        self._measured = self._measure(pool.new, self._new_atoms)

    def __repr__(self) -> str:
        return f"Novelty(new={len(self._pool.new):,} previous={self._pool.n_previous:,})"

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each new story, with every score and verdict."""
        table = self._labelled(self._measured[_SUMMARY.split()])
        return self._signed(table.assign(nearest=self.nearest["nearest"], note=self._notes()))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each score with its interval, and its percentile among the previous stories' own."""
        pool, settings = self._pool, self._settings
        size = min(settings.n_reference, pool.n_previous)
        sample = np.random.default_rng(settings.seed).choice(pool.n_previous, size, replace=False)
        sample = np.sort(sample)
        table = ranked_scores(self._measured, self._measure(sample, self._atoms.of(sample)))
        return self._signed(self._labelled(table), *MEASURES, "n_reference", "seed")

    @cached_property
    def tension(self) -> pd.DataFrame:
        """story, step, value."""
        return self._signed(
            self._pool.curve_table(self._pool.new, self._settings.weights), "weights"
        )

    @cached_property
    def previous_tension(self) -> pd.DataFrame:
        """story, step, value: for the previous stories."""
        table = self._pool.curve_table(self._pool.previous, self._settings.weights)
        return self._signed(table, "weights")

    def aligned(self, story: str, previous: list[str]) -> pd.DataFrame:
        """A new story's curve and some previous ones, with each step's aligned ``position``."""
        curves = []
        for table, name in [
            (self.tension, story),
            *((self.previous_tension, each) for each in as_list(previous)),
        ]:
            check_choice("story", name, table["story"].unique())
            curve = table[table["story"] == name]
            curves.append(curve.assign(position=curve["step"] - curve["value"].argmax() - 1))
        both = pd.concat(curves, ignore_index=True)
        both["position"] += curves[0]["value"].argmax() + 1
        both.loc[len(curves[0]) :, "story"] = both["story"].replace(story, f"{story} (previous)")
        return both

    @cached_property
    def sequences(self) -> pd.DataFrame:
        """story, separation, n_pairs, n_found, novelty: for each separation up to the set one."""
        new, tables = self._pool.new, []
        for separation in range(self._settings.separation + 1):
            found, n = self._pairs.n_found(new, separation), self._pool.lengths[new] - 1
            columns = {"separation": separation, "n_pairs": n, "n_found": found}
            tables.append(pd.DataFrame(columns | {"novelty": share(n - found, n)}))
        return self._signed(self._labelled(pd.concat(tables)), "matching")

    @cached_property
    def matches(self) -> pd.DataFrame:
        """The pairs that were found, each with up to ten of its ``n_places``."""
        return self._signed(self._pairs.matches(self._settings.separation), "sequence")

    @cached_property
    def structure(self) -> pd.DataFrame:
        """story, previous, overlap, coincidences, differences, stn: for every pair of stories."""
        table = structure_pairs(self._pool, self._curves, self._settings.tolerance)
        return self._signed(table, "structure")

    @cached_property
    def action_types(self) -> pd.DataFrame:
        """story, is_new, category, count, share: for previous and new stories."""
        counts = self._counts.to_numpy(int)
        stories, categories = np.indices(counts.shape).reshape(2, -1)
        columns = {"category": self._counts.columns[categories], "count": counts.ravel()}
        table = self._of_all(stories).assign(**columns)
        return table.assign(share=share(counts.ravel(), counts.sum(axis=1)[stories]))

    @cached_property
    def reincorporation(self) -> pd.DataFrame:
        """story, is_new, character, distance: for previous and new stories."""
        found = self._returns(self._settings)
        table = self._of_all(found["story"].to_numpy()).join(found[["character", "distance"]])
        return self._signed(table, "dr_novelty")

    @cached_property
    def atoms(self) -> pd.DataFrame:
        """Each new story's distinct atoms: whether each is new, and its highest similarity."""
        return self._atoms.listed(self._new_atoms)

    @cached_property
    def similarity(self) -> pd.DataFrame:
        """story, similarity, n_similar, new_atoms, ncs: at 19 thresholds."""
        n, tables = self._measured["new_atoms"].to_numpy(), []
        for level in SWEEP:
            near = n_similar(self._pool, self._new_atoms, level)[self._pool.new]
            columns = {"similarity": level, "n_similar": near, "new_atoms": n}
            tables.append(pd.DataFrame(columns | {"ncs": share(n - near, n)}))
        return self._labelled(pd.concat(tables))

    @cached_property
    def nearest(self) -> pd.DataFrame:
        """The previous story with most of each story's pairs, most of its atoms, and its curve.

        ``nearest`` is the first of these three that there is.
        """
        pool, atoms, measured = self._pool, self._new_atoms, self._measured
        table = pd.DataFrame(index=measured.index)
        by_atoms = self._atoms.holders.nearest(atoms["id"].to_numpy(), atoms["story"].to_numpy())
        found = {"pairs": self._pairs.nearest(self._settings.separation), "atoms": by_atoms}
        for name, (stories, shared) in found.items():
            table[f"by_{name}"] = pd.Series(pool.ids[stories], dtype="str").where(shared > 0)
            table[f"shared_{name}"] = shared
        by_curve = pd.Series(pool.ids[measured["nearest"]], dtype="str")
        table["by_structure"] = by_curve.where(measured["structure"].notna())
        table["lowest_stn"] = measured["lowest"].where(measured["structure"].notna())
        best = table["by_pairs"].fillna(table["by_atoms"]).fillna(table["by_structure"])
        return self._signed(self._labelled(table.assign(nearest=best)), "sequence", "structure")

    def sensitivity(self, **values: list[Any]) -> pd.DataFrame:
        """How scores and verdicts move when one threshold does, as in ``tolerance=[5, 15]``.

        By default, a few values each of separation, matching, tolerance, bands, min_distance
        and similarity are tried.

        Returns:
            story, parameter, value, measure, estimate (a score) or verdict, and changed.
        """
        tables = []
        for name, tried in (values or {name: each[0] for name, each in _TRIED.items()}).items():
            check_choice("threshold", name, _TRIED)
            for value in tried:
                settings = replace(self._settings, **{name: value})
                found = self._remeasure(name, settings)
                for measure in _TRIED[name][1]:
                    new, old = found[measure], self._measured[measure]
                    columns = {"parameter": name, "value": str(settings.signature()[name])}
                    columns |= {
                        "measure": measure,
                        "verdict" if "verdict" in measure else "estimate": new,
                    }
                    tables.append(pd.DataFrame(columns | {"changed": (new != old) & new.notna()}))
        order = ["parameter", "value", "measure", "estimate", "verdict", "changed"]
        return self._signed(self._labelled(pd.concat(tables).reindex(columns=order)))

    def _remeasure(self, name: str, settings: Settings) -> pd.DataFrame:
        new = self._pool.new
        if name in ("separation", "matching"):
            return self._sequence(
                new, Pairs(self._pool, settings.separation, settings.matching), settings
            )
        if name == "tolerance":
            return self._structure(new, settings)
        if name == "similarity":
            return self._contexts(new, self._new_atoms, settings)
        return self._patterns(new, settings)

    def _measure(self, stories: np.ndarray, atoms: pd.DataFrame) -> pd.DataFrame:
        settings = self._settings
        modules = [
            self._sequence(stories, self._pairs, settings),
            self._structure(stories, settings),
            self._patterns(stories, settings),
            self._contexts(stories, atoms, settings),
        ]
        return pd.concat(modules, axis=1).assign(n_previous=self._pool.n_compared(stories))

    def _sequence(self, stories: np.ndarray, pairs: Pairs, settings: Settings) -> pd.DataFrame:
        n, found = self._pool.lengths[stories] - 1, pairs.n_found(stories, settings.separation)
        return pd.DataFrame({"sequence": share(n - found, n), "n_pairs": n})

    def _structure(self, stories: np.ndarray, settings: Settings) -> pd.DataFrame:
        table = structure_novelty(self._curves, stories, settings.tolerance)
        # With no tension anywhere, the curves are equal for want of effects and say nothing.
        return table.assign(structure=table["mean"] if self._curves.values.any() else np.nan)

    def _patterns(self, stories: np.ndarray, settings: Settings) -> pd.DataFrame:
        sizes = len(self._pool.stories), self._pool.n_previous
        types = patterns.dominant_types(self._counts, sizes[1], settings.bands)
        back = patterns.reincorporation(self._returns(settings), *sizes, settings.bands)
        return types.join(back).iloc[stories].reset_index(drop=True)

    def _returns(self, settings: Settings) -> pd.DataFrame:
        return patterns.returns(self._pool, settings.min_distance, settings.min_appearances)

    def _contexts(
        self, stories: np.ndarray, atoms: pd.DataFrame, settings: Settings
    ) -> pd.DataFrame:
        def count(chosen: Any) -> np.ndarray:
            return self._pool.sum_by_story(atoms["row"].to_numpy()[chosen])[stories]

        n, near = count(atoms["is_new"]), n_similar(self._pool, atoms, settings.similarity)[stories]
        columns = {"n_atoms": count(slice(None)), "new_atoms": n, "ncs": share(n - near, n)}
        return pd.DataFrame(columns | {"n_inexact": count(~atoms["is_exact"])})

    def _notes(self) -> list[str]:
        pool, measured = self._pool, self._measured
        unlabelled = np.array([action.category is None for action in pool.dictionary])[pool.actions]
        has_unlabelled = pool.sum_by_story(unlabelled & (pool.cast[:, 0] < 0))[pool.new] > 0
        notes = [
            np.where(measured[name].isna(), each.if_undefined, "")
            for name, each in MEASURES.items()
        ]
        notes += [
            np.where(
                measured["action_type_verdict"].isna(), "no action type: categories are lacking", ""
            ),
            np.where(has_unlabelled, "actions with no category are left out of the types", ""),
            np.where(
                measured["n_inexact"] > 0, "a search was cut short, so NCS may be too high", ""
            ),
        ]
        return [join_notes(*row) for row in zip(*notes, strict=True)]

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Put the story and its generator before a table whose index counts the new stories."""
        table, new = table.sort_index(kind="stable"), self._pool.stories[self._pool.n_previous :]
        labels = pd.DataFrame([(s.id, s.generator) for s in new], columns=["story", "generator"])
        labels = labels.dropna(axis=1, how="all").iloc[table.index].reset_index(drop=True)
        return labels.join(table.reset_index(drop=True))

    def _of_all(self, stories: np.ndarray) -> pd.DataFrame:
        ids = pd.array(self._pool.ids[stories], "str")
        return pd.DataFrame({"story": ids, "is_new": stories >= self._pool.n_previous})

    def _signed(self, table: pd.DataFrame, *parts: str) -> pd.DataFrame:
        """Sign with the settings behind these measures, or with these settings. By default, all."""
        parts = parts or (*MEASURES, "bands")
        names = [
            name
            for part in parts
            for name in (MEASURES[part].settings if part in MEASURES else [part])
        ]
        settings = self._settings.signature()
        return signed(table, **{name: settings.get(name) for name in names})
