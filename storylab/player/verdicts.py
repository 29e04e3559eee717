"""How far a work could be played, from worst to best. The steps in between are storylab's own."""

from typing import TYPE_CHECKING

from storylab.errors import quote

if TYPE_CHECKING:
    from storylab.player.findings import Findings

SEEN_BY_MODEL = "seen by the vision model"
VERDICTS = (
    "not-executed",
    "started",
    "played-partly",
    "ending-with-errors",
    "played-to-ending",
)

_WHY_STOPPED = {
    "complete": "although every option was tried in every state",
    "nothing new": "before the player stopped finding anything new",
    "max_steps": "before the player's budget of steps ran out, which is no fault of the work",
    "max_seconds": "before the player's time ran out, which is no fault of the work",
}


def judge(found: "Findings", is_complete: bool) -> tuple[str, str]:
    """The verdict on a work that opened, and the reason in one sentence."""
    errors = ""
    if found.errors:
        first = next(iter(found.errors))[0].rstrip(".")
        errors = f"{counted(len(found.errors), 'error')}, starting with {quote(first, 160)}"
    if found.endings:
        reached = f"Reached {counted(len(found.endings), 'ending')}"
        reached += (
            f" in {counted(found.steps, 'step')}" if found.steps else " with no choice to make"
        )
        if list(found.endings) == [SEEN_BY_MODEL]:
            reached += ", as the vision model saw it"
        if errors:
            return "ending-with-errors", f"{reached}, but met {errors}."
        return "played-to-ending", f"{reached}, with no error."
    errors = errors and f"; it met {errors}"
    is_unsure = found.stopped == "complete" and not is_complete
    why = _WHY_STOPPED["nothing new" if is_unsure else found.stopped]
    if any(node.step.scene.has_canvas for node in found.nodes.values()):
        why += " (it is drawn on a canvas, where a person may get further)"
    if found.has_moved:
        played = counted(found.steps, "step")
        return "played-partly", f"Played {played} and reached no ending {why}{errors}."
    if not found.steps:
        why = "" if found.stopped == "complete" else f" {why}"
        return "started", f"The work opened, but gave no way on{why}{errors}."
    return "started", f"The work opened, but no action led anywhere {why}{errors}."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
