"""How many tokens each segment gets: by Cassowary's prioritised constraints, or naively."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from kiwisolver import Solver, Variable, strength


def cassowary(
    full: Sequence[int], priorities: Sequence[Any], targets: Sequence[int], entry: bool, budget: int
) -> list[int]:
    """Lengths up to ``full`` that fill the budget. The entry, if there is one, comes last.

    The constraints stand in four levels: every segment has a token; every segment has its target;
    the context is whole; the entry is whole. Within a level a higher priority is stronger, so there
    is one best answer. A level that fits is simply met, and the solver settles the first that does
    not.
    """
    if sum(full) <= budget:
        return list(full)
    at_target = list(map(min, full, targets))
    lengths = [0] * len(full)
    whole_context = [*full[:-1], at_target[-1]] if entry else full
    for wanted in ([1] * len(full), at_target, whole_context, full):
        if sum(wanted) > budget:
            break
        lengths = list(wanted)
    short = [index for index, length in enumerate(lengths) if length < wanted[index]]
    short.sort(key=priorities.__getitem__)
    wishes = [wanted[index] - lengths[index] for index in short]
    shares = _level(len(short), threading.get_ident()).solve(wishes, budget - sum(lengths))
    for index, share in zip(short, shares, strict=True):
        lengths[index] += share
    return lengths


def naive(full: Sequence[int], caps: Sequence[int], budget: int) -> list[int]:
    """Each segment up to its cap, in order, until the budget is gone."""
    lengths = []
    for length in map(min, full, caps):
        lengths.append(min(length, budget))
        budget -= lengths[-1]
    return lengths


class _Level:
    """Shares out a total among wishes of rising strength. Built once; only the numbers change."""

    def __init__(self, n: int) -> None:
        self.solver, self.total = Solver(), Variable()
        self.shares = [Variable() for _ in range(n)]
        self.solver.addEditVariable(self.total, strength.strong)
        self.solver.addConstraint(sum(self.shares[1:], self.shares[0]) == self.total)
        for rank, share in enumerate(self.shares, start=1):
            self.solver.addConstraint(share >= 0)
            self.solver.addEditVariable(share, strength.weak * rank)

    def solve(self, wishes: Sequence[int], total: int) -> list[int]:
        self.solver.suggestValue(self.total, total)
        for share, wish in zip(self.shares, wishes, strict=True):
            self.solver.suggestValue(share, wish)
        self.solver.updateVariables()
        return [round(share.value()) for share in self.shares]


@lru_cache(maxsize=256)
def _level(n: int, thread: int) -> _Level:
    """A solver holds state, so threads do not share one."""
    return _Level(n)
