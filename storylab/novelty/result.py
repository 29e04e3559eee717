"""The Evaluator's tables. Each is made when it is first asked for."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from storylab.errors import InputError, check_choice
from storylab.novelty.atoms import n_similar
from storylab.novelty.measuring import Modules
from storylab.novelty.pool import Pool
from storylab.novelty.scores import MEASURES, ranked_scores
from storylab.novelty.settings import Settings
from storylab.novelty.structure import structure_pairs
from storylab.stats.columns import as_list, signed
from storylab.stats.ratios import share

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


def _kept(make: Callable[["Novelty"], pd.DataFrame]) -> Callable[["Novelty"], pd.DataFrame]:
    """Make a table once and hand out copies, so that editing one changes no other table."""

    @wraps(make)
    def copy(result: "Novelty") -> pd.DataFrame:
        if make.__name__ not in result._tables:
            result._tables[make.__name__] = make(result)
        return result._tables[make.__name__].copy(deep=False)

    return copy


class Novelty:
    """What ``evaluate_novelty`` found. Novelty is a share from 0 to 1; see docs/novelty.md."""

    def __init__(self, pool: Pool, settings: Settings) -> None:
        self._pool, self._settings = pool, settings
        self._modules = Modules(pool, settings)
        self._tables: dict[str, pd.DataFrame] = {}

    def __repr__(self) -> str:
        return f"Novelty(new={len(self._pool.new):,} previous={self._pool.n_previous:,})"

    @property
    @_kept
    def summary(self) -> pd.DataFrame:
        """A row for each new story, with every score and verdict."""
        table = self._labelled(self._modules.new[_SUMMARY.split()])
        return self._signed(
            table.assign(nearest=self.nearest["nearest"], note=self._modules.notes())
        )

    @property
    @_kept
    def scores(self) -> pd.DataFrame:
        """Each score with its interval, and its percentile among the previous stories' own."""
        table = ranked_scores(self._modules.new, self._modules.reference())
        return self._signed(self._labelled(table), *MEASURES, "n_reference", "seed")

    @property
    @_kept
    def tension(self) -> pd.DataFrame:
        """story, step, value."""
        return self._signed(
            self._pool.curve_table(self._pool.new, self._settings.weights), "weights"
        )

    @property
    @_kept
    def previous_tension(self) -> pd.DataFrame:
        """story, step, value: for the previous stories."""
        table = self._pool.curve_table(self._pool.previous, self._settings.weights)
        return self._signed(table, "weights")

    def aligned(self, story: str, previous: list[str]) -> pd.DataFrame:
        """A new story's curve and some previous ones, with each step's aligned ``position``."""
        story, old, curves = str(story), self.previous_tension, []
        for table, name in [(self.tension, story), *((old, str(p)) for p in as_list(previous))]:
            check_choice("story", name, table["story"].unique())
            curve = table[table["story"] == name]
            curves.append(curve.assign(position=curve["step"] - curve["value"].argmax() - 1))
        both = pd.concat(curves, ignore_index=True)
        both["position"] += curves[0]["value"].argmax() + 1
        both.loc[len(curves[0]) :, "story"] = both["story"].replace(story, f"{story} (previous)")
        return both

    @property
    @_kept
    def sequences(self) -> pd.DataFrame:
        """story, separation, n_pairs, n_found, novelty: for each separation up to the set one."""
        new, tables = self._pool.new, []
        for separation in range(self._settings.separation + 1):
            found, n = self._modules.pairs.n_found(new, separation), self._pool.lengths[new] - 1
            columns = {"separation": separation, "n_pairs": n, "n_found": found}
            tables.append(pd.DataFrame(columns | {"novelty": share(n - found, n)}))
        return self._signed(self._labelled(pd.concat(tables)), "matching")

    @property
    @_kept
    def matches(self) -> pd.DataFrame:
        """The pairs that were found, each with up to ten of its ``n_places``."""
        return self._signed(self._modules.pairs.matches(self._settings.separation), "sequence")

    @property
    @_kept
    def structure(self) -> pd.DataFrame:
        """story, previous, overlap, coincidences, differences, stn: for every pair of stories."""
        return self._structure(self._pool.new)

    def structure_of(self, story: str) -> pd.DataFrame:
        """One new story's rows of ``structure``, without making the others."""
        new = self._pool.new
        check_choice("story", str(story), self._pool.ids[new].tolist())
        return self._structure(new[self._pool.ids[new] == str(story)])

    @property
    @_kept
    def action_types(self) -> pd.DataFrame:
        """story, is_new, category, count, share: for previous and new stories."""
        counts = self._modules.counts.to_numpy(int)
        stories, categories = np.indices(counts.shape).reshape(2, -1)
        columns = {"category": self._modules.counts.columns[categories], "count": counts.ravel()}
        table = self._of_all(stories).assign(**columns)
        return table.assign(share=share(counts.ravel(), counts.sum(axis=1)[stories]))

    @property
    @_kept
    def reincorporation(self) -> pd.DataFrame:
        """story, is_new, character, distance: for previous and new stories."""
        found = self._modules.returns(self._settings)
        table = self._of_all(found["story"].to_numpy()).join(found[["character", "distance"]])
        return self._signed(table, "dr_novelty")

    @property
    @_kept
    def atoms(self) -> pd.DataFrame:
        """Each new story's distinct atoms: whether each is new, and its highest similarity."""
        return self._modules.atoms.listed(self._modules.new_atoms)

    @property
    @_kept
    def similarity(self) -> pd.DataFrame:
        """story, similarity, n_similar, new_atoms, ncs: at 19 thresholds."""
        n, tables = self._modules.new["new_atoms"].to_numpy(), []
        for level in SWEEP:
            near = n_similar(self._pool, self._modules.new_atoms, level)[self._pool.new]
            columns = {"similarity": level, "n_similar": near, "new_atoms": n}
            tables.append(pd.DataFrame(columns | {"ncs": share(n - near, n)}))
        return self._labelled(pd.concat(tables))

    @property
    @_kept
    def nearest(self) -> pd.DataFrame:
        """The previous story with most of each story's pairs, most of its atoms, and its curve.

        ``nearest`` is the first of these three that there is.
        """
        pool, atoms, measured = self._pool, self._modules.new_atoms, self._modules.new
        table = pd.DataFrame(index=measured.index)
        by_atoms = self._modules.atoms.holders.nearest(
            atoms["id"].to_numpy(), atoms["story"].to_numpy()
        )
        found = {"pairs": self._modules.pairs.nearest(self._settings.separation), "atoms": by_atoms}
        for name, (stories, shared) in found.items():
            table[f"by_{name}"] = pd.Series(pool.ids[stories], dtype="str").where(shared > 0)
            table[f"shared_{name}"] = shared
        by_curve = pd.Series(pool.ids[measured["nearest"]], dtype="str")
        table["by_structure"] = by_curve.where(measured["structure"].notna())
        table["lowest_stn"] = measured["lowest"].where(measured["structure"].notna())
        best = table["by_pairs"].fillna(table["by_atoms"]).fillna(table["by_structure"])
        return self._signed(self._labelled(table.assign(nearest=best)), "sequence", "structure")

    def sensitivity(self, **values: Any) -> pd.DataFrame:
        """How scores and verdicts move when one threshold does, as in ``tolerance=[5, 15]``.

        By default, a few values each of separation, matching, tolerance, bands, min_distance
        and similarity are tried.

        Returns:
            story, parameter, value, measure, estimate (a score) or verdict, and changed.
        """
        tables = []
        for name, tried in (values or {name: each[0] for name, each in _TRIED.items()}).items():
            check_choice("threshold", name, _TRIED)
            for value in _several(name, tried):
                settings = replace(self._settings, **{name: value})
                found = self._modules.remeasure(name, settings)
                for measure in _TRIED[name][1]:
                    new, old = found[measure], self._modules.new[measure]
                    columns = {"parameter": name, "value": str(settings.signature()[name])}
                    columns |= {
                        "measure": measure,
                        "verdict" if "verdict" in measure else "estimate": new,
                    }
                    tables.append(pd.DataFrame(columns | {"changed": (new != old) & new.notna()}))
        order = ["parameter", "value", "measure", "estimate", "verdict", "changed"]
        return self._signed(self._labelled(pd.concat(tables).reindex(columns=order)))

    def _structure(self, stories: np.ndarray) -> pd.DataFrame:
        table = structure_pairs(self._pool, self._modules.curves, stories, self._settings.tolerance)
        return self._signed(table, "structure")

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


def _several(threshold: str, values: Any) -> list[Any]:
    """One value of a threshold or several, as a list. A value of bands is itself a pair."""
    listed = list(values) if pd.api.types.is_list_like(values) else [values]
    if not listed:
        raise InputError(f"Give at least one value of {threshold} to try.")
    is_one_pair = threshold == "bands" and not pd.api.types.is_list_like(listed[0])
    return [values] if is_one_pair else listed
