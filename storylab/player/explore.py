"""Explores a work by coverage: what was never tried first, then what may now turn out otherwise."""

import heapq
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from itertools import count
from math import inf
from random import Random

from storylab.player.findings import Findings, Node
from storylab.player.forecast import Forecast
from storylab.player.scene import Action, BrokenError, Engine, Option, Scene
from storylab.player.trail import Step, take

# What each earlier try of an option counts against it, by what is new about the variables now.
_READ_THERE, _READ_LATER, _NOTHING_NEW, _BEEN_THERE = 1, 4, 16, 256
# A guess, such as a key or a wait, comes after the work's own untried options.
_GUESS = 0.5
_MOST_SCREENSHOTS = {"passage": 6, "ending": 5, "error": 5}


class Explorer:
    """Every action counts as a step, replayed ones too, and so does each restart or restore."""

    def __init__(self, engine: Engine, max_steps: int, max_seconds: float, seed: int) -> None:
        self.engine, self.found = engine, Findings()
        self._max_steps, self._max_seconds = max_steps, max_seconds
        self._random, self._order = Random(seed), count()
        self._tries: Counter[str] = Counter()
        self._tried_with: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self._read_after: dict[str, set[str]] = defaultdict(set)
        self._forecast = Forecast()
        self._fatal: set[str] = set()
        self._frontier: list[tuple[float, tuple[int, int], Node, int]] = []
        self._has_skipped = False
        self._views: set[str] = set()
        self._arrived = self._last_new_view = 0
        self._record(Step(engine.start()))
        self._began = time.monotonic()

    def run(self, steer: Callable[[], None] | None = None) -> Findings:
        """``steer`` gets one turn, at the first scene with a canvas."""
        found = self.found
        while not found.stopped:
            if steer and self.here.scene.has_canvas:
                steer()
                steer = None
            goal = self._best_anywhere()
            if goal is None:
                found.stopped = "nothing new" if self._has_skipped else "complete"
            elif limit := self.limit_reached():
                found.stopped = limit
            elif self._idle_steps() > max(self.engine.patience, found.steps // 2):
                found.stopped = "nothing new"
            else:
                self._advance(*goal)
        return found

    def limit_reached(self, share: float = 1) -> str:
        if self.found.steps >= self._max_steps * share:
            return "max_steps"
        return "max_seconds" if time.monotonic() - self._began > self._max_seconds * share else ""

    def move(self, action: Action) -> None:
        before = self.here.scene
        self.found.steps += 1
        self._record(take(self.engine, self.here, action))
        key = self.here.option.key
        self._tries[key] += 1
        self._forecast.learn(key, before, self.here.scene)
        self._tried_with[key] |= before.facts
        for passage in self.here.scene.route:
            self._read_after[key].update(self.engine.mechanics.reads.get(passage, ()))
        if self.here.is_fatal:
            self._fatal.add(key)

    def _record(self, step: Step) -> None:
        self.here, found = step, self.found
        is_new_state = step.scene.state not in found.nodes
        news = found.add(step)
        if step.scene.view not in self._views:
            self._views.add(step.scene.view)
            self._last_new_view = found.steps
        if is_new_state:
            for index in range(len(step.scene.options)):
                self._offer(found.nodes[step.scene.state], index)
        taken = sum(kind == news for kind, _ in found.screenshots)
        is_wanted = taken < _MOST_SCREENSHOTS.get(news, 0) and not step.is_fatal
        if is_wanted and (png := self.engine.screenshot()):
            found.screenshots.append((news, png))

    def _idle_steps(self) -> int:
        # Until there is an ending, a new screen is progress too: a maze may be one passage.
        progress = self.found.growth[-1][0], 0 if self.found.endings else self._last_new_view
        return self.found.steps - max(progress)

    def _cost(self, scene: Scene, option: Option) -> float:
        """How little is to be expected of an option. It seldom falls, so the frontier is lazy."""
        if not (tries := self._tries[option.key]):
            is_known = option.target in self.found.passages
            return _GUESS if not option.is_choice else _GUESS / 2 * is_known
        changed = scene.facts - self._tried_with[option.key]
        is_new = self._forecast.leads_somewhere_new(option.key, scene)
        if is_new is False:
            return tries * _BEEN_THERE
        if not changed:
            return tries * (_READ_LATER if is_new else _NOTHING_NEW)
        read = self._read_after[option.key]
        is_read = any(name in read for name, _ in changed)
        return tries * (_READ_THERE if is_read else _READ_LATER)

    def _offer(self, node: Node, index: int) -> None:
        scene = node.step.scene
        entry = (
            self._cost(scene, scene.options[index]),
            (_fare(node), -next(self._order)),
            node,
            index,
        )
        heapq.heappush(self._frontier, entry)

    def _best_anywhere(self) -> tuple[float, Node, int] | None:
        while self._frontier:
            cost, order, node, index = self._frontier[0]
            option = node.step.scene.options[index]
            if index in node.results or option.key in self._fatal:
                self._has_skipped |= index not in node.results
                heapq.heappop(self._frontier)
            elif (now := self._cost(node.step.scene, option)) > cost:
                heapq.heapreplace(self._frontier, (now, order, node, index))
            else:
                return cost, node, index
        return None

    def _best_in(self, node: Node) -> tuple[float, int] | None:
        scene = node.step.scene
        ranked = [
            (self._cost(scene, scene.options[index]), self._random.random(), index)
            for index in node.untried()
            if scene.options[index].key not in self._fatal
        ]
        return (min(ranked)[0], min(ranked)[2]) if ranked else None

    def _advance(self, cost: float, goal: Node, index: int) -> None:
        # Play on until that has wasted as many steps as going back would take.
        # Only an option never tried, which costs under 1, is worth passing others by.
        fare = _fare(goal)
        near = self._best_in(self.found.nodes[self.here.scene.state])
        wasted = self.found.steps - max(self.found.growth[-1][0], self._arrived)
        if near and (near[0] <= cost or wasted < fare):
            self.move(near[1])
            return
        if goal.step.scene.saved:
            self.found.steps += 1
            self.here = goal.step
        elif shortcut := self._shortcut(cost if cost < 1 else inf, fare):
            self._follow(shortcut)
            return
        else:
            self._restart()
            self._follow(goal.step.history()[1:])
        self._arrived = self.found.steps
        if self.limit_reached() or self.found.stopped:
            return
        if self.here.scene.state == goal.step.scene.state:
            self.move(index)
        else:
            # The same actions led elsewhere, so this state cannot be had again.
            self._has_skipped = True
            self._frontier = [entry for entry in self._frontier if entry[2] is not goal]
            heapq.heapify(self._frontier)

    def _restart(self) -> None:
        if self.limit_reached():
            return
        self.found.steps += 1
        try:
            self._record(Step(self.engine.start()))
        except BrokenError:
            # It opened before, so this says nothing certain about the work.
            self.found.stopped = "nothing new"

    def _follow(self, steps: list[Step]) -> None:
        for step in steps:
            offered = [option.key for option in self.here.scene.options]
            is_offered = isinstance(step.action, str) or step.option.key in offered
            if self.limit_reached() or self.found.stopped or not is_offered:
                return
            self.move(
                step.action if isinstance(step.action, str) else offered.index(step.option.key)
            )

    def _shortcut(self, cost: float, most_steps: int) -> list[Step]:
        """Known steps from here to the nearest option that is as promising as ``cost``."""
        routes: dict[str, list[Step]] = {self.here.scene.state: []}
        queue = deque(routes)
        while queue and len(routes[queue[0]]) <= most_steps:
            node = self.found.nodes[state := queue.popleft()]
            if (best := self._best_in(node)) and best[0] <= cost:
                return routes[state]
            for step in node.results.values():
                if step.scene.state not in routes:
                    routes[step.scene.state] = [*routes[state], step]
                    queue.append(step.scene.state)
        return []


def _fare(node: Node) -> int:
    """The steps it takes to get back to a state."""
    return 1 if node.step.scene.saved else 1 + node.step.depth
