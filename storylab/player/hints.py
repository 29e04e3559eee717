"""What a game's scripts give away: the keys they test and the words they expect."""

import re
from typing import NamedTuple

from storylab.player.endings import THE_END

_MOST = 12
_COMPARED = re.compile(r"""(?:===?|\bis|\beq|\bcase|includes\()\s*["']([\w][\w ]{0,29})["']""")
_NUMBER = re.compile(r"(?:===?|\bis|\beq)\s*(\d{2,9})\b")
_KEY_NAME = re.compile(
    r"\b(Arrow(?:Up|Down|Left|Right)|Key[A-Z]|Digit\d)\b|[\"'](Enter|Space|Escape)[\"']"
)
_KEY_CHARACTER = re.compile(
    r"""(?i)(?:key[\w().]{0,15}\s*===?|\bcase|keys\[)\s*["']([a-z0-9 ])["']"""
)
_KEY_CODE = re.compile(r"(?:keyCode|which)\s*===?\s*(\d{2})\b|(?:case |keys\[)(3[27-9]|40)\b")
_CODES = {13: "Enter", 27: "Escape", 32: "Space", 37: "ArrowLeft", 38: "ArrowUp"}
_CODES |= {39: "ArrowRight", 40: "ArrowDown"} | {code: chr(code).lower() for code in range(65, 91)}
_TIMER = re.compile(
    r"(?i)\((live|after|event):|<<(timed|repeat|type)\b|\[after |setTimeout|setInterval"
    r"|requestAnimationFrame|\.delay\(|<script[^>]{0,200}src="
)
_TYPES = {"string", "number", "object", "function", "undefined", "boolean"}


class Hints(NamedTuple):
    keys: list[str]
    words: list[str]
    announces_end: bool
    has_timers: bool


def find_hints(code: str, is_twine: bool) -> Hints:
    keys = [
        re.sub(r"^(Key|Digit)(.)", lambda m: m[2].lower(), a or b)
        for a, b in _KEY_NAME.findall(code)
    ]
    keys += [key.lower().replace(" ", "Space") for key in _KEY_CHARACTER.findall(code)]
    keys += filter(None, (_CODES.get(int(a or b)) for a, b in _KEY_CODE.findall(code)))
    words = [w for w in _COMPARED.findall(code) if w not in _TYPES and w not in _CODES.values()]
    words += _NUMBER.findall(code)
    # A story format's own timers only fade passages in.
    has_timers = not is_twine or bool(_TIMER.search(code))
    return Hints(_first(keys), _first(words), bool(THE_END.search(code)), has_timers)


def _first(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))[:_MOST]
