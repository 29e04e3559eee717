"""One play from the start, as a chain of steps that later plays can share."""

from dataclasses import dataclass

from storylab.player.scene import Action, BrokenError, Engine, Option, Scene, digest


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    scene: Scene
    before: "Step | None" = None
    action: Action = ""
    depth: int = 0
    is_fatal: bool = False  # the work had to be stopped

    @property
    def option(self) -> Option:
        if self.before and isinstance(self.action, int):
            return self.before.scene.options[self.action]
        return Option(str(self.action), str(self.action), is_choice=False)

    @property
    def path(self) -> str:
        """The actions that lead here, as ``play`` takes them."""
        return " ".join(str(step.action) for step in self.history()[1:])

    def history(self) -> list["Step"]:
        steps = [self]
        while steps[-1].before:
            steps.append(steps[-1].before)
        return steps[::-1]


def take(engine: Engine, step: Step, action: Action) -> Step:
    """The next step. If the work hangs or crashes, that is the error of a scene with no way on."""
    try:
        return Step(engine.act(step.scene, action), step, action, step.depth + 1)
    except BrokenError as error:
        passage, message = step.scene.passage, f"Stopped: {error}"
        scene = Scene((passage,), "", state=digest(passage, message), errors=(message,))
        return Step(scene, step, action, step.depth + 1, is_fatal=True)
