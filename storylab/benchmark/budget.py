"""Spending. A work starts only if the budget covers the most that all of its calls could cost."""

import asyncio
from typing import Any

import numpy as np

from storylab.benchmark.config import MEDIA, Budget, Endpoint
from storylab.benchmark.plan import Job
from storylab.benchmark.prompts import LONGEST_TRANSCRIPT
from storylab.providers import Reply
from storylab.store.runs import RunStore

UNITS = ("calls", "tokens", "dollars")
# Providers count the input only afterwards, so these allowances are generous.
_BYTES_PER_TOKEN = 2
_FRAMING_TOKENS = 200
_MEDIA_TOKENS = 20_000
_SEARCH_TOKENS = 50_000


class Ledger:
    """Amounts are arrays of calls, tokens and dollars, over the whole life of the run's file."""

    def __init__(self, store: RunStore, budget: Budget) -> None:
        limits = (getattr(budget, unit) for unit in UNITS)
        self.limit = np.array([np.inf if limit is None else limit for limit in limits])
        [totals] = store.rows(
            "SELECT count(*), total(input_tokens + output_tokens), total(dollars) FROM calls"
        )
        self.spent = np.array(list(totals.values()), float)
        self._held: dict[int, np.ndarray] = {}
        self._freed = asyncio.Event()

    async def admit(self, job: Job, most_at_once: int) -> bool:
        """Wait until the job can start. False if it never can."""
        most = most_cost(job)
        while len(self._held) >= most_at_once or not self._covers(most):
            if not self._held:
                return False
            self._freed.clear()
            await self._freed.wait()
        self._held[id(job)] = most
        return True

    def charge(self, job: Job, endpoint: Endpoint, reply: Reply) -> dict[str, Any]:
        """Count a call, and return its row for the store."""
        cost = _cost(endpoint, reply.input_tokens, reply.output_tokens)
        self.spent += cost
        self._held[id(job)] = np.maximum(self._held[id(job)] - cost, 0)
        tokens = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
        return {"model": endpoint.name, **tokens, "dollars": cost[2]}

    def release(self, job: Job) -> None:
        del self._held[id(job)]
        self._freed.set()

    def _covers(self, cost: np.ndarray) -> bool:
        return not cost[0] or bool(
            np.all(self.spent + sum(self._held.values()) + cost <= self.limit)
        )


def most_cost(job: Job) -> np.ndarray:
    work, total = job.work, np.zeros(len(UNITS))
    size = _FRAMING_TOKENS + _tokens(*work["prompts"], *work["answers"])
    for model, _ in (call for call in job.calls if call[1] == "write"):
        total += _cost(model, size, model.settings["max_tokens"])
        size += model.settings["max_tokens"]
    for model, _ in (call for call in job.calls if call[1] == "steer"):
        total += _cost(model, _MEDIA_TOKENS, model.settings["max_tokens"])
    if job.task.medium != "text":
        size += (
            _MEDIA_TOKENS + (job.task.medium not in MEDIA) * LONGEST_TRANSCRIPT // _BYTES_PER_TOKEN
        )
    for rater, rubric, _ in job.ratings:
        asked = size + _tokens(rubric.instructions, *rubric.dimensions.values())
        asked += _SEARCH_TOKENS * (rubric.web_search and rater.searches)
        total += _cost(rater, asked, rater.settings["max_tokens"])
    return total


def _tokens(*texts: str) -> int:
    return sum(len(text.encode()) for text in texts) // _BYTES_PER_TOKEN


def _cost(endpoint: Endpoint, read: int, written: int) -> np.ndarray:
    price = endpoint.price
    dollars = (read * price.input + written * price.output) / 1e6 if price else 0
    return np.array([1, read + written, dollars], float)
