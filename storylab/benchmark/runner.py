"""Run a benchmark: each work is written, played and rated, and stored at every step."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from tqdm import tqdm

from storylab.benchmark.budget import UNITS, Ledger, most_cost
from storylab.benchmark.config import MEDIA, SCALE, Config, Endpoint, load_config
from storylab.benchmark.definitions import record_definitions
from storylab.benchmark.lock import sole_runner
from storylab.benchmark.media import clean_image
from storylab.benchmark.plan import VISION_CALLS, Job, Plan, Rating, make_plan
from storylab.benchmark.playing import play_work
from storylab.benchmark.prompts import Blinded, blinded_work, blinder, rating_messages
from storylab.benchmark.replies import Reading, read_reply
from storylab.errors import InputError, MissingError
from storylab.providers import Media, Message, Reply, ask, connect, wait_for
from storylab.store.database import results_file
from storylab.store.runs import DELIVERED, RunStore

# Enough to keep Inspect's connections busy, and few enough to bound the media in memory.
_WORKS_AT_ONCE = 256


@dataclass(frozen=True)
class Finished:
    path: Path
    spent: dict[str, float]  # calls, tokens and dollars, over the life of the file
    n_waiting: int  # works that the budget did not cover
    summary: str

    def __repr__(self) -> str:
        return self.summary


def open_run(config: str | Path, run: str | Path | None) -> tuple[Config, RunStore]:
    """The run's file is by default beside the configuration, with the suffix .sqlite."""
    settings = load_config(config)
    store = RunStore(run or results_file(config), create=True)
    record_definitions(store, settings)
    return settings, store


def plan_benchmark(config: str | Path, run: str | Path | None = None) -> Plan:
    """The calls that ``run_benchmark`` would make, and what it would leave out."""
    settings, store = open_run(config, run)
    return make_plan(store, settings)


def run_benchmark(
    config: str | Path,
    run: str | Path | None = None,
    *,
    max_calls: int | None = None,
    approve: Callable[[Plan], object] = print,
) -> Finished:
    """Make every call that the run's file lacks. After a stop or a kill, call it again.

    Args:
        max_calls: replaces the configuration's budget of calls.
        approve: is shown the plan before the first call, and may raise to stop.
    """
    settings, store = open_run(config, run)
    budget = settings.budget if max_calls is None else replace(settings.budget, calls=max_calls)
    with sole_runner(store.path):
        plan = make_plan(store, settings)
        approve(plan)
        runner = _Runner(store, settings, plan, Ledger(store, budget))
        with runner.progress:
            waiting = wait_for(runner.run(plan.jobs))
    spent = dict(zip(UNITS, runner.ledger.spent.tolist(), strict=True))
    summary = "\n".join([_summary(store, spent, waiting), *runner.unplayed])
    return Finished(store.path, spent, len(waiting), summary)


class _Runner:
    def __init__(self, store: RunStore, config: Config, plan: Plan, ledger: Ledger) -> None:
        self.store, self.config, self.ledger = store, config, ledger
        endpoints = {id(each): each for job in plan.jobs for each, _ in job.calls}
        self.models = {
            key: connect(each.model, each.base_url, each.settings, each.arguments)
            for key, each in endpoints.items()
        }
        self.unplayed: list[str] = []
        self.players = asyncio.Semaphore(os.cpu_count() or 1)
        total = plan.calls["calls"].sum()
        self.progress = tqdm(desc="Calling models", total=total, leave=False, disable=None)

    async def run(self, jobs: list[Job]) -> list[Job]:
        """Returns the jobs that the budget did not cover."""
        try:
            async with asyncio.TaskGroup() as group:
                for index, job in enumerate(jobs):
                    if not await self.ledger.admit(job, _WORKS_AT_ONCE):
                        return jobs[index:]
                    group.create_task(self._finish(job))
        except* Exception as failures:
            raise _first(failures) from None
        return []

    async def _finish(self, job: Job) -> None:
        if job.model:
            await self._write(job, job.model)
        if job.work["outcome"] in DELIVERED and (not job.play or await self._play(job)):
            work = await asyncio.to_thread(blinded_work, self.store, self.config, job.work)
            async with asyncio.TaskGroup() as group:
                for rating in job.ratings:
                    group.create_task(self._rate(job, work, rating))
        self.ledger.release(job)

    async def _play(self, job: Job) -> bool:
        """False if the player failed, which is no verdict on the work and stops no other."""
        hide = blinder(self.config, job.work["model"])
        try:
            async with self.players:
                played = await asyncio.to_thread(
                    play_work, self.store, self.config, job.work, hide, self._vision(job)
                )
        except MissingError:
            raise
        except Exception as error:
            self.unplayed.append(
                f"{job.work['model']}, {job.task.name}: not played or rated. Run again to retry. "
                f"{type(error).__name__}: {error}"
            )
            return False
        # Saved here, not in the thread: an interrupt also kills the player's processes, and the
        # thread would take that for the work's crash.
        await asyncio.to_thread(self.store.save_playtest, *played)
        return True

    async def _write(self, job: Job, model: Endpoint) -> None:
        work, is_image = job.work, job.task.medium in MEDIA
        options = {"modalities": ["image"]} if is_image else {}
        while True:
            chat = []
            for prompt, answer in zip(work["prompts"], [*work["answers"], None], strict=False):
                chat += [Message("user", prompt), Message("assistant", answer or "")]
            reply = await self._ask(model, chat[:-1], work["sample"], **options)
            outcome, files = reply.outcome, []
            if is_image and outcome in DELIVERED:
                files = await asyncio.to_thread(_images, reply)
                outcome = outcome if files else "empty"
            if outcome != "error":
                work["answers"] = [*work["answers"], reply.text]
                # A work is truncated if any of its turns was.
                work["truncated"] = work.get("truncated") or outcome == "truncated"
            is_last = len(work["answers"]) == len(work["prompts"])
            if outcome in DELIVERED:
                outcome = "unfinished" if not is_last else DELIVERED[work["truncated"]]
            work |= {"outcome": outcome, "detail": reply.detail}
            call = self.ledger.charge(job, model, reply)
            [work["id"]] = await asyncio.to_thread(self.store.save_works, [(work, files)], call)
            if outcome != "unfinished":
                return

    async def _rate(self, job: Job, work: Blinded, rating: Rating) -> None:
        rater, rubric, run = rating
        messages = rating_messages(work, rubric, rater.accepts)
        reply = await self._ask(rater, messages, run, search=rubric.web_search and rater.searches)
        reading = Reading(reply.outcome, {}, reply.detail)
        if reply.outcome == "ok":
            reading = read_reply(reply.text, list(rubric.dimensions), SCALE, work.text)
        row = {"work": job.work["id"], "rater": rater.name, "human": False, "rubric": rubric.name}
        row |= {"run": run, **reading._asdict(), "reply": reply.text}
        row["search"] = reply.search or ("unavailable" if rubric.web_search else "")
        call = self.ledger.charge(job, rater, reply)
        await asyncio.to_thread(self.store.save_ratings, [row], call)

    async def _ask(
        self, endpoint: Endpoint, chat: list[Message], nth: int, **options: Any
    ) -> Reply:
        if isinstance(seed := endpoint.settings.get("seed"), int):
            # With one seed, three runs would be one run three times.
            options["seed"] = seed + nth - 1
        reply = await ask(self.models[id(endpoint)], chat, **options)
        self.progress.update()
        return reply

    def _vision(self, job: Job) -> Callable[[str, bytes], str] | None:
        if not (rater := job.vision):
            return None
        calls = count()

        async def look(prompt: str, png: bytes) -> str:
            reply = await self._ask(rater, [Message("user", prompt, [Media("image/png", png)])], 1)
            self.store.save_ratings([], self.ledger.charge(job, rater, reply))
            return reply.text

        return lambda prompt, png: wait_for(look(prompt, png)) if next(calls) < VISION_CALLS else ""


def _images(reply: Reply) -> list[dict[str, Any]]:
    try:
        images = [clean_image(each.content) for each in reply.media]
    except InputError:
        return []
    return [{"role": "media", "name": str(n), **each._asdict()} for n, each in enumerate(images)]


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _summary(store: RunStore, spent: dict[str, float], waiting: list[Job]) -> str:
    lines = []
    for table, who, cause in (("works", "model", "detail"), ("ratings", "rater", "reason")):
        people = "WHERE NOT human" if table == "ratings" else ""
        by_name: dict[str, list[dict[str, Any]]] = {}
        for row in store.rows(
            f"SELECT {who} AS name, outcome, count(*) AS n, max({cause}) AS cause FROM {table} "
            f"{people} GROUP BY 1, 2 ORDER BY 1, 3 DESC"
        ):
            by_name.setdefault(row["name"], []).append(row)
        for name, rows in by_name.items():
            total = sum(row["n"] for row in rows)
            shares = (f"{row['n']:,} {row['outcome']} ({row['n'] / total:.0%})" for row in rows)
            lines.append(f"{name}, {table}: {', '.join(shares)}")
            errors = (row["cause"] for row in rows if row["outcome"] == "error")
            lines += [f"  Run again to retry the errors, such as: {error}" for error in errors]
    dollars = f", ${spent['dollars']:,.2f}" if spent["dollars"] else ""
    lines.append(
        f"{store.path}: {spent['calls']:,.0f} calls, {spent['tokens']:,.0f} tokens{dollars}."
    )
    if waiting:
        calls, tokens, cost = most_cost(waiting[0])
        lines.append(
            f"The budget stopped the run with {len(waiting):,} works to go. The next could take "
            f"{calls:,.0f} calls, {tokens:,.0f} tokens{f' and ${cost:,.2f}' * bool(cost)}. Raise "
            "the budget and run again."
        )
    return "\n".join(lines)
