"""Write the synthetic generators' plots: ``python data/make_sample_plots.py [FOLDER]``.

The copyist retells a previous story of the harbour, and the wanderer draws every step afresh.
"""

import sys
from pathlib import Path
from random import Random

import pandas as pd

import storylab as sl

SEED = 5
FOLDER = Path(__file__).parent / "sample" / "plots"
N_STORIES = 30
# The copyist's chances of changing a step, and of swapping two characters throughout.
CHANGE_CHANCE, SWAP_CHANCE = 0.15, 0.5
CAST = ["Keeper", "Pilot", "Cook", "Clerk", "Smuggler", "Beekeeper"]

Line = tuple[str, str, str]


def random_step(random: Random, kb: sl.KnowledgeBase, cast: list[str]) -> Line:
    action = random.choice(list(kb.actions.values()))
    actor, target = random.sample(cast, 2)
    return actor, action.name, target if action.arity == 2 else ""


def wanderer(random: Random, kb: sl.KnowledgeBase) -> list[Line]:
    cast = random.sample(CAST, random.randint(3, 4))
    return [random_step(random, kb, cast) for _ in range(random.randint(7, 12))]


def copyist(random: Random, kb: sl.KnowledgeBase) -> list[Line]:
    story, (a, b) = random.choice(kb.stories), random.sample(CAST, 2)
    names = {a: b, b: a} if random.random() < SWAP_CHANCE else {}
    lines = [
        random_step(random, kb, list(story.cast))
        if random.random() < CHANGE_CHANCE
        else kb.spelled(story, step)
        for step in story.steps
    ]
    return [
        tuple(" ".join(names.get(w, w) for w in cell.split()) for cell in line) for line in lines
    ]


def main(folder: Path = FOLDER) -> None:
    kb, random = sl.datasets.sample_plots(), Random(SEED)
    rows = [
        (f"synthetic-{write.__name__}", f"{write.__name__[0]}{number + 1:02}", *line)
        for write in (copyist, wanderer)
        for number in range(N_STORIES)
        for line in write(random, kb)
    ]
    table = pd.DataFrame(rows, columns=["generator", "story", "actor", "action", "target"])
    table.to_csv(folder / "synthetic_new_plots.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
