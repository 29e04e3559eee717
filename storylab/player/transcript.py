"""Writes plays down for a reader."""

from storylab.player.findings import Findings
from storylab.player.trail import Step

MAX_CHARACTERS = 200_000


def told(step: Step) -> str:
    """The action, then what the work showed and offered."""
    scene = step.scene
    lines = [f"> {step.option.label}"] if step.before else []
    lines += filter(None, [scene.text])
    lines += [f"[error] {message}" for message in scene.errors]
    lines += ["[ending]"] if scene.ending else []
    lines += [f"  {index}. {option.label}" for index, option in enumerate(scene.options)]
    return "\n".join(lines)


def playthrough(last: Step) -> str:
    return "\n\n".join(map(told, last.history()))


def full_transcript(found: Findings) -> str:
    """One whole play, then each other step that showed something new: endings and errors first."""
    main = max(found.endings.values() or found.passages.values(), key=lambda step: step.depth)
    parts = ["== One play from the start ==", playthrough(main)]
    shown = {_gist(step) for step in main.history()}
    for title, steps in [
        ("Another ending", list(found.endings.values())),
        ("An error", list(found.errors.values())),
        ("Another branch", list(found.choices.values())),
    ]:
        for step in steps:
            if (step.scene.text or step.scene.errors) and _gist(step) not in shown:
                shown.add(_gist(step))
                parts.append(f"== {title}, by the path {step.path} ==\n{told(step)}")
    text = "\n\n".join(parts)
    if len(text) > MAX_CHARACTERS:
        return text[:MAX_CHARACTERS] + "\n[The player cut the transcript here.]\n"
    return text + "\n"


def _gist(step: Step) -> tuple[object, ...]:
    return step.scene.text, step.scene.errors, step.scene.ending
