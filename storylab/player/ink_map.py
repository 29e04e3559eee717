"""Reads the mechanics of compiled ink: its knots and stitches, and what each leads to and reads."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import networkx as nx

from storylab.player.scene import Mechanics

START = "(start)"
_COUNT_VISITS = 1
_FALLBACK, _ONCE_ONLY = 8, 16
_DIVERTS = ("->", "->t->", "f()", "x()")
_LOGIC = ("!", "&&", "||")
Address = tuple[str, ...]


class InkMap:
    """Also edits ``story`` so that the runtime counts visits to every passage and every END."""

    def __init__(self, story: dict[str, Any]) -> None:
        root = story["root"]
        self.graph = nx.DiGraph()
        self.graph.add_node(START)
        self.reads: dict[str, set[str]] = defaultdict(set)  # variables and visit counts
        self.tallies: set[str] = set()  # visit counts read as numbers, not as yes or no
        self.once_only: dict[str, set[str]] = defaultdict(set)
        self.fallbacks: set[str] = set()
        self.ends: set[str] = set()
        self.commands: set[str] = set()
        self._functions: set[str] = set()
        self._targets: set[str] = set()  # addresses held as values
        self._jumpers: set[str] = set()  # passages that follow such a value
        for knot, body in _named(root):
            if knot != "global decl":
                stitches = [(f"{knot}.{name}", stitch) for name, stitch in _named(body)]
                for name, container in [(knot, body), *stitches]:
                    self.graph.add_node(name)
                    container[-1] = container[-1] or {}
                    container[-1]["#f"] = container[-1].get("#f", 0) | _COUNT_VISITS
        self._read(root, ())
        for passage in self._jumpers:
            self.graph.add_edges_from((passage, self.passage_of(t)) for t in self._targets)
        if self.commands & {"readc", "turns"}:
            self.tallies |= self._targets
            for passage in self.graph:
                self.reads[passage] |= self._targets
        self.passages = [name for name in self.graph if name not in self._functions]

    def passage_of(self, address: str) -> str:
        parts = address.split(".", 2)
        return next((n for n in (".".join(parts[:2]), parts[0]) if n in self.graph), START)

    def ahead(self, passages: frozenset[str]) -> set[str]:
        """These passages, and all that the story could still reach from them."""
        return set(passages).union(*(nx.descendants(self.graph, name) for name in passages))

    def mechanics(self) -> Mechanics:
        links = {
            name: [t for t in self.graph[name] if t not in self._functions and t != name]
            for name in self.passages
        }
        reachable = self.ahead(frozenset([START]))
        # A knot can be a mere heading for stitches that are entered directly.
        headings = {name.split(".")[0] for name in reachable} - reachable
        cut_off = frozenset(self.passages) - reachable - headings
        return Mechanics(links, dict(self.reads), cut_off, frozenset(headings))

    def _read(self, container: list[Any], address: Address) -> None:
        passage = self.passage_of(".".join(address))
        if "visit" in container and _has_effect(container):
            self.reads[passage].add(".".join(address))
            self.tallies.add(".".join(address))
        for index, item in enumerate(container[:-1]):
            here = (*address, str(index))
            if isinstance(item, list):
                self._read(item, (*address, (item[-1] or {}).get("#n", str(index))))
            elif isinstance(item, dict):
                self._read_instruction(item, here, passage, container[index + 1 : index + 3])
            elif item in ("end", "done"):
                # A container in the command's place shifts no address.
                container[index] = [item, {"#f": _COUNT_VISITS}]
                self.ends.add(".".join(here))
            elif item == "~ret":
                self._functions.add(passage)
            elif item == "->->":
                self._jumpers.add(passage)
            elif isinstance(item, str) and not item.startswith("^"):
                self.commands.add(item)
        for name, child in _named(container):
            self._read(child, (*address, name))

    def _read_instruction(
        self, item: dict[str, Any], here: Address, passage: str, following: list[Any]
    ) -> None:
        if "VAR?" in item:
            self.reads[passage].add(item["VAR?"])
        elif "^var" in item:
            self.reads[passage].add(item["^var"])
        elif "CNT?" in item:
            counted = _resolve(item["CNT?"], here)
            self.reads[passage].add(counted)
            if not _is_condition(following):
                self.tallies.add(counted)
        elif "*" in item:
            if item.get("flg", 0) & _ONCE_ONLY:
                self.once_only[passage].add(_resolve(item["*"], here))
            if item.get("flg", 0) & _FALLBACK:
                self.fallbacks.add(_resolve(item["*"], here))
        elif "^->" in item and "$r" not in item["^->"]:
            self._targets.add(_resolve(item["^->"], here))
        for kind in (kind for kind in _DIVERTS if kind in item):
            if not item.get("var"):
                target = self.passage_of(_resolve(item[kind], here))
                self.graph.add_edge(passage, target)
                if kind in ("f()", "x()") and target != START:
                    self._functions.add(target)
            elif item[kind] != "$r":
                self.reads[passage].add(item[kind])
                self._jumpers.add(passage)


def _named(container: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    return ((name, v) for name, v in (container[-1] or {}).items() if isinstance(v, list))


def _resolve(path: str, here: Address) -> str:
    if not path.startswith("."):
        return path
    parts = path[1:].split(".")
    ups = parts.count("^")
    return ".".join([*here[: len(here) - ups], *parts[ups:]])


def _is_condition(following: list[Any]) -> bool:
    """Whether the value just before these two instructions counts only as true or false."""
    first, second = [*following, None, None][:2]
    if first == "/ev":
        return isinstance(second, list) or (
            isinstance(second, dict) and bool({"*", "c"} & {*second})
        )
    return first in _LOGIC or (isinstance(first, dict) and second in _LOGIC[1:])


def _has_effect(sequence: list[Any]) -> bool:
    """Whether a sequence such as {a|b} does more than vary the wording."""
    # Each branch ends with a divert back into the sequence, then its own terminator.
    items = (item for _, branch in _named(sequence) for item in branch[:-2])
    return any(not isinstance(item, str) or item in ("end", "done") for item in items)
