"""Plays compiled ink."""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.json import decode, encode

from storylab.errors import InputError, MissingError, quote
from storylab.player.endings import only_restarts
from storylab.player.guard import Guard, bare_environment
from storylab.player.ink_map import START, InkMap
from storylab.player.scene import MAX_TEXT, Action, BrokenError, Option, Scene, digest

_WORKER = Path(__file__).with_name("ink_worker.py")
_MAX_SAVED_BYTES = 100_000
_CHANCE = {"rnd", "lrnd", "seq"}
_PREFIX = re.compile(r"^RUNTIME ERROR: (\([^)]*\): )?")
State = dict[str, Any]


class InkEngine:
    patience = 5_000
    note = ""

    def __init__(self, compiled: str, seed: int) -> None:
        try:
            story = json.loads(compiled)
            self._map = InkMap(story)
        except json.JSONDecodeError as error:
            raise BrokenError(f"line {error.lineno} is not JSON ({error.msg})") from None
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            raise BrokenError("the JSON is not ink in a format that the runtime reads") from None
        self.mechanics = self._map.mechanics()
        self.is_exact = not self._map.commands & _CHANCE
        self.refused: list[str] = []
        self._story, self._seed = json.dumps(story), seed
        self._read_anywhere = set().union(*self._map.reads.values())
        self._live = cache(self._names_that_matter)
        self._worker: _Worker | None = None
        self._latest = ""

    def start(self) -> Scene:
        state = decode(self._running().opening) | {"storySeed": self._seed}
        return self._play(encode(state).decode(), None, START)

    def act(self, scene: Scene, action: Action) -> Scene:
        if isinstance(action, str):
            raise InputError(f"An ink story takes only numbered choices, not {quote(action)}.")
        return self._play(scene.saved or self._latest, action, scene.options[action].key)

    def screenshot(self) -> None:
        return None

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _running(self) -> "_Worker":
        if not self._worker or self._worker.is_closed:
            self._worker = _Worker(self._story)
        return self._worker

    def _play(self, saved: str, choice: int | None, address: str) -> Scene:
        reply = self._running().ask(state=saved, choice=choice)
        state = decode(reply["state"])
        flow = state["flows"][state["currentFlowName"]]
        # A saved state forgets which choices are invisible fallbacks.
        choices = [c for c in flow["currentChoices"] if c["targetPath"] not in self._map.fallbacks]
        flow["currentChoices"] = [] if reply["errors"] else choices
        self._latest = encode(state).decode()
        options = tuple(Option(c["text"].strip(), c["targetPath"]) for c in flow["currentChoices"])

        before = decode(saved)["visitCounts"]
        entered = [
            name for name, count in state["visitCounts"].items() if count != before.get(name)
        ]
        end = "" if options else self._final_command(entered)
        last = options[-1].key if options else end
        route = self._route(self._map.passage_of(address), entered, last)
        if choice is None and route[0] != START:
            route = (START, *route)
        if only_restarts([option.label for option in options]):
            end = options[0].key

        text = reply["text"].strip()[:MAX_TEXT]
        stacks = _call_stacks(flow)
        values = self._values(state)
        holders = [o.key for o in options] + [place for stack in stacks for place, _, _ in stack]
        read, once_only = self._live(frozenset(map(self._map.passage_of, holders)))
        facts = {name: value for name, value in values.items() if name in read}
        place = [option.key for option in options], stacks, end, reply["errors"]
        used = sorted(once_only.intersection(state["visitCounts"]))
        return Scene(
            route=route,
            text=text,
            options=options,
            state=digest(place, route[-1], facts, used, self._clocks(state)),
            outcome=digest(place, route, values, "" if options else text.splitlines()[-1:]),
            view=digest(text, options),
            facts=frozenset(facts.items()),
            errors=tuple(_PREFIX.sub("", message) for message in reply["errors"]),
            ending="" if reply["errors"] or not (text or choice is not None) else end,
            saved=self._latest if len(self._latest) <= _MAX_SAVED_BYTES else None,
        )

    def _final_command(self, entered: list[str]) -> str:
        """The END or DONE that stopped the story. The top level's own DONE is the last resort."""
        ends = [address for address in entered if address in self._map.ends]
        return max(ends, key=lambda end: (self._map.passage_of(end) != START, len(end)), default="")

    def _route(self, origin: str, entered: list[str], last: str) -> tuple[str, ...]:
        """Visit counts say which passages were entered, and the source's diverts in what order."""
        links = self.mechanics.links
        left = [name for name in entered if name in links and name not in self.mechanics.helpers]
        route, stack = [], [origin]
        while stack:
            if onward := [name for name in links.get(stack[-1], ()) if name in left]:
                # One that another of them leads to comes later.
                following = min(onward, key=lambda name: sum(name in links[n] for n in left))
                left.remove(following)
                route.append(following)
                stack.append(following)
            else:
                stack.pop()
        # Entering a stitch also counts as a visit to its knot.
        left = [name for name in left if not any(n.startswith(f"{name}.") for n in route)]
        if last and (final := self._map.passage_of(last)) not in route[-1:]:
            route.append(final)
        return tuple(dict.fromkeys([*left, *route][::-1]))[::-1] or (origin,)

    def _values(self, state: State) -> dict[str, str]:
        """The variables and visit counts that the story reads somewhere."""
        counts = {
            name: str(count if name in self._map.tallies else 1)
            for name, count in state["visitCounts"].items()
            if name in self._read_anywhere
        }
        return counts | {
            name: str(value) if isinstance(value, int) else digest(value)
            for name, value in state["variablesState"].items()
            if name in self._read_anywhere
        }

    def _names_that_matter(self, passages: frozenset[str]) -> tuple[set[str], set[str]]:
        """What can still be read from here on, and the once-only choices that can still come up."""
        ahead = self._map.ahead(passages)
        return (
            set().union(*(self._map.reads.get(name, ()) for name in ahead)),
            set().union(*(self._map.once_only.get(name, ()) for name in ahead)),
        )

    def _clocks(self, state: State) -> list[object]:
        counts_turns = self._map.commands & {"turn", "turns"}
        turns = [state["turnIdx"], state["turnIndices"]] if counts_turns else []
        return [state["previousRandom"], *turns]


def _call_stacks(flow: State) -> list[list[tuple[str, int, State]]]:
    """For each choice, where its tunnels return to and its temporary variables."""
    threads = {str(t["threadIndex"]): t for t in flow["callstack"]["threads"]}
    threads |= flow.get("choiceThreads", {})
    return [
        [
            (
                frame.get("cPath", ""),
                frame.get("idx", 0),
                {name: value for name, value in frame.get("temp", {}).items() if name != "$r"},
            )
            for frame in threads[str(choice["originalThreadIndex"])]["callstack"]
        ]
        for choice in flow["currentChoices"]
    ]


class _Worker:
    def __init__(self, story: str) -> None:
        # The environment is bare, so the worker is told where this process finds its packages.
        paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(_WORKER)],
            env=bare_environment(tempfile.gettempdir()) | paths,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._guard = Guard(self._process.pid)
        self.is_closed = False
        if not self._receive():
            self.close()
            raise MissingError("bink does not load on this system. Try: python -c 'import bink'")
        self.opening = self.ask(story=story)["state"]

    def ask(self, **request: object) -> dict[str, Any]:
        try:
            with self._guard.step():
                with suppress(BrokenPipeError):
                    self._send(encode(request) + b"\n")
                reply = json.loads(self._receive() or '{"failure": "the ink runtime crashed"}')
            if "failure" in reply:
                raise BrokenError(" ".join(reply["failure"].split())[:300])
        except BaseException:
            self.close()
            raise
        return reply

    def close(self) -> None:
        self.is_closed = True
        self._guard.kill()
        with suppress(BrokenPipeError), self._process:
            pass

    def _send(self, line: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(line)
        self._process.stdin.flush()

    def _receive(self) -> bytes:
        assert self._process.stdout
        return self._process.stdout.readline()
