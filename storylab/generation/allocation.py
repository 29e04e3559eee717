"""How many tokens each segment gets: by Cassowary's prioritised constraints, or naively."""

import threading
from collections.abc import Sequence
from functools import lru_cache

from kiwisolver import Solver, Variable, strength

MAX_SEGMENTS = 90
# An edit variable may not be required, but this outweighs every other constraint together.
_AS_GOOD_AS_REQUIRED = 1000 * strength.strong


def cassowary(
    full: Sequence[int], priorities: Sequence[int], targets: Sequence[int], entry: bool, budget: int
) -> list[int]:
    """Lengths from 1 to ``full`` that fill the budget.

    First the entry, which is the last segment if there is one, gets its target; then the others
    get theirs; then they get more; and last the entry does. Within a step, a higher priority
    goes first. Priorities are distinct, so there is one best answer.
    """
    if sum(full) <= budget:
        return list(full)
    # When not even one token each fits, the least wanted segments go.
    kept = sorted(range(len(full)), key=priorities.__getitem__)[-min(budget, MAX_SEGMENTS) :]
    allocator = _allocator(tuple(targets[index] for index in kept), entry, threading.get_ident())
    limits = [min(full[index], budget) for index in kept]
    lengths = [0] * len(full)
    for index, length in zip(kept, allocator.solve(limits, min(budget, sum(limits))), strict=True):
        lengths[index] = length
    return lengths


def naive(full: Sequence[int], caps: Sequence[int], budget: int) -> list[int]:
    """Each segment up to its cap, in order, until the budget is gone."""
    lengths = []
    for length in map(min, full, caps):
        lengths.append(min(length, budget))
        budget -= lengths[-1]
    return lengths


class Allocator:
    """A solver for segments in rising priority. It is built once; only the lengths change."""

    def __init__(self, targets: Sequence[int], entry: bool) -> None:
        self.solver, self.total = Solver(), Variable()
        self.lengths = [Variable() for _ in targets]
        self.limits = [Variable() for _ in targets]
        self.solver.addEditVariable(self.total, _AS_GOOD_AS_REQUIRED)
        self.solver.addConstraint(sum(self.lengths[1:], self.lengths[0]) == self.total)
        for rank, (length, limit) in enumerate(zip(self.lengths, self.limits, strict=True)):
            is_entry = entry and rank == len(targets) - 1
            self.solver.addEditVariable(limit, _AS_GOOD_AS_REQUIRED)
            self.solver.addConstraint(length >= 1)
            self.solver.addConstraint(length <= limit)
            self.solver.addConstraint(
                (length == targets[rank]) | strength.strong * (10 if is_entry else 1)
            )
            self.solver.addConstraint((length >= limit) | strength.medium * (1 + rank))

    def solve(self, limits: Sequence[int], total: int) -> list[int]:
        self.solver.suggestValue(self.total, total)
        for variable, limit in zip(self.limits, limits, strict=True):
            self.solver.suggestValue(variable, limit)
        self.solver.updateVariables()
        return [round(length.value()) for length in self.lengths]


@lru_cache(maxsize=512)
def _allocator(targets: tuple[int, ...], entry: bool, thread: int) -> Allocator:
    """A solver holds state, so threads do not share one."""
    return Allocator(targets, entry)
