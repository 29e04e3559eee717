"""Learns which options move counters, such as a position on a map, to foresee where they lead."""

from collections.abc import Iterable

from storylab.player.scene import Scene

Fact = tuple[str, str]


class Forecast:
    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._moves: dict[str, dict[str, int]] = {}  # for each option, what it adds to what

    def learn(self, key: str, before: Scene, after: Scene) -> None:
        self._seen |= {_fingerprint(before.facts), _fingerprint(after.facts)}
        old, new = dict(before.facts), dict(after.facts)
        changed = {name for name, _ in before.facts ^ after.facts}
        try:
            self._moves[key] = {n: int(new.get(n, 0)) - int(old.get(n, 0)) for n in changed}
        except ValueError:
            self._moves[key] = {}

    def leads_somewhere_new(self, key: str, scene: Scene) -> bool | None:
        """None unless the option is known to move counters and nothing else."""
        if not (moves := self._moves.get(key)):
            return None
        values = dict(scene.facts)
        try:
            values |= {name: str(int(values.get(name, 0)) + step) for name, step in moves.items()}
        except ValueError:
            return None
        return _fingerprint(values.items()) not in self._seen


def _fingerprint(facts: Iterable[Fact]) -> int:
    """ink leaves out a variable that has its first value, which for a counter is usually 0."""
    return hash(frozenset(fact for fact in facts if fact[1] != "0"))
