"""Module 4: the contexts that no previous story has, and how near they come to old ones."""

from functools import partial

import numpy as np
import pandas as pd

from storylab.chunks import map_chunks
from storylab.novelty import matching
from storylab.novelty.facts import described
from storylab.novelty.pool import Pool
from storylab.novelty.sharing import NOWHERE, Holders

_ATOMS_PER_CHUNK = 128


class Atoms:
    """Each step's atom. An atom goes by the number of its first occurrence."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        [self.rows] = np.nonzero(pool.replayed.n_facts)
        self.offsets = np.concatenate([[0], pool.replayed.n_facts[self.rows].cumsum()])
        self.facts, hashes = matching.renumbered(pool.replayed.facts, self.offsets)
        self.ids = matching.first_equal(self.facts, self.offsets, hashes)
        self.stories = pool.story_of[self.rows]
        old = self.stories < pool.n_previous
        self.holders = Holders(pool, self.ids[old], self.stories[old], len(self.ids))

    def of(self, stories: np.ndarray) -> pd.DataFrame:
        """The stories' distinct atoms, each with its highest similarity to an old one."""
        table = pd.DataFrame({"story": self.stories, "row": self.rows, "id": self.ids})
        table = table[np.isin(self.stories, stories)].drop_duplicates(["story", "id"])
        ids, owners = table["id"].to_numpy(), table["story"].to_numpy()
        is_new = ~self.holders.has(ids, owners)
        # New stories have the same old atoms before them, so they share their searches.
        asked = np.column_stack([ids, np.where(owners < self.pool.n_previous, owners, -1)])[is_new]
        wanted, answers = np.unique(asked, axis=0, return_inverse=True)
        [old] = np.nonzero(self.holders.only_in != NOWHERE)
        chunks = np.array_split(wanted, 1 + len(wanted) // _ATOMS_PER_CHUNK)
        search = partial(_search, self.facts, self.offsets, old, self.holders.only_in[old])
        found = np.ones((len(table), 2))
        found[is_new] = np.concatenate(list(map_chunks(search, chunks, "Comparing atoms")))[answers]
        return table.assign(is_new=is_new, similarity=found[:, 0], is_exact=found[:, 1] > 0)

    def listed(self, table: pd.DataFrame) -> pd.DataFrame:
        """story, step, atom, n_facts, facts and next_action, before the table's other columns."""
        pool, rows, ids = self.pool, table["row"].to_numpy(), table["id"].to_numpy()
        texts = {
            i: described(self.facts[self.offsets[i] : self.offsets[i + 1]].tolist())
            for i in set(ids)
        }
        following = np.array([action.name for action in pool.dictionary], object)[pool.actions]
        following[pool.cast[:, 0] >= 0] = "Realised"
        leading = pd.DataFrame(
            {
                "story": pd.array(pool.ids[pool.story_of[rows]], "str"),
                "step": pool.step_of[rows],
                "atom": np.searchsorted(np.unique(self.ids), ids) + 1,
                "n_facts": np.diff(self.offsets)[ids],
                "facts": pd.array([texts[i] for i in ids], "str"),
                "next_action": pd.array(following[rows + 1], "str"),
            }
        )
        others = table.drop(columns=["story", "row", "id"], errors="ignore")
        return leading.join(others.reset_index(drop=True))


def n_similar(pool: Pool, atoms: pd.DataFrame, similarity: float) -> np.ndarray:
    """For every story, its new atoms that are at least this similar to an old one."""
    near = atoms["is_new"] & (atoms["similarity"] >= similarity - 1e-12)
    return pool.sum_by_story(atoms["row"][near].to_numpy())


def _search(
    facts: np.ndarray, offsets: np.ndarray, old: np.ndarray, only_in: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    return matching.nearest_similarity(facts, offsets, old, only_in, wanted, matching.BUDGET)
