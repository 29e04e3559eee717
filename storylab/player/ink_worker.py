"""Runs bink, which is native code, in a process that can be killed. One JSON line each way."""

import json
import sys
from typing import Any

from bink.story import Story

_MAX_CHARACTERS = 1_000_000
_MAX_LINES = 5_000


def _advance(story: Story) -> str:
    lines: list[str] = []
    size = 0
    while story.can_continue():
        lines.append(story.cont())
        size += len(lines[-1])
        if len(lines) > _MAX_LINES or size > _MAX_CHARACTERS:
            raise RuntimeError("it printed on and on without a pause, as in an endless loop")
    return "".join(lines)


def _reply(**content: Any) -> None:
    print(json.dumps(content), flush=True)


def main() -> None:
    errors: list[str] = []
    _reply()
    try:
        story = Story(json.loads(input())["story"])
        story.set_allow_external_function_fallbacks(True)
        story.set_error_handler(lambda message, is_error: errors.extend([message] * is_error))
        _reply(state=story.save_state())
        for line in sys.stdin:
            request = json.loads(line)
            errors.clear()
            story.load_state(request["state"])
            if request["choice"] is not None:
                story.choose_choice_index(request["choice"])
            _reply(text=_advance(story), errors=errors, state=story.save_state())
    except RuntimeError as error:
        _reply(failure=str(error))


if __name__ == "__main__":
    main()
