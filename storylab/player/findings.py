"""What play has shown so far."""

from dataclasses import dataclass, field

from storylab.player.trail import Step

MAX_ERRORS = 200


@dataclass(slots=True, eq=False)
class Node:
    """A state of the work, with the shortest play known to reach it."""

    step: Step
    results: dict[int, Step] = field(default_factory=dict)  # by the option taken

    def untried(self) -> list[int]:
        return [i for i in range(len(self.step.scene.options)) if i not in self.results]


@dataclass
class Findings:
    nodes: dict[str, Node] = field(default_factory=dict)
    passages: dict[str, Step] = field(default_factory=dict)
    choices: dict[str, Step] = field(default_factory=dict)  # by the option's key
    endings: dict[str, Step] = field(default_factory=dict)
    errors: dict[tuple[str, str], Step] = field(default_factory=dict)  # by message and passage
    screenshots: list[tuple[str, bytes]] = field(default_factory=list)
    has_moved: bool = False  # whether any action changed what the player sees
    steps: int = 0
    stopped: str = ""  # "complete", "nothing new", "max_steps" or "max_seconds"
    growth: list[tuple[int, int]] = field(default_factory=list)  # steps, and coverage by then

    @property
    def coverage(self) -> int:
        return len(self.passages) + len(self.choices) + len(self.endings) + len(self.errors)

    def add(self, step: Step) -> str:
        """Record a step, and name the most notable kind of thing that it showed first."""
        scene, coverage, news = step.scene, self.coverage, ""
        node = self.nodes.setdefault(scene.state, Node(step))
        if step.depth < node.step.depth:
            node.step = step
        if step.before:
            self.has_moved |= not step.is_fatal and scene.view != step.before.scene.view
            if isinstance(step.action, int):
                self.nodes[step.before.scene.state].results[step.action] = step
                self.choices.setdefault(step.option.key, step)
        for passage in scene.route:
            if _keep_shortest(self.passages, passage, step):
                news = "passage"
        for message in scene.errors[: MAX_ERRORS - len(self.errors)]:
            if _keep_shortest(self.errors, (message, scene.passage), step):
                news = "error"
        if scene.ending and _keep_shortest(self.endings, scene.ending, step):
            news = "ending"
        if self.coverage > coverage:
            self.growth.append((self.steps, self.coverage))
        return news


def _keep_shortest(steps: dict, key: object, step: Step) -> bool:
    is_new = key not in steps
    if is_new or step.depth < steps[key].depth:
        steps[key] = step
    return is_new
