"""Notebook parameters in their declared types, however they were passed.

``storylab report`` converts text before a notebook runs. Plain papermill only guesses, so a
notebook passes its lists and flags through the same conversion.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from storylab.errors import InputError, quote

DATA_CHOICES = ("sample", "open")
Names = str | Sequence[Any]

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_CONVERTERS: dict[str, Any] = {
    "str": str,
    "int": int,
    "float": float,
    "bool": lambda text: _BOOLEANS[text.lower()],
}


def convert(name: str, value: Any, declared: str) -> Any:
    """Turn text into the declared type. A list is ``a,b`` or a JSON array."""
    if isinstance(value, Path):
        value = str(value)
    if not isinstance(value, str):
        return value
    if declared.endswith("|None"):
        return None if value == "None" else convert(name, value, declared.removesuffix("|None"))
    try:
        if match := re.fullmatch(r"list(?:\[(\w+)\])?", declared):
            items = json.loads(value) if value.lstrip().startswith("[") else value.split(",")
            texts = [text for item in items if (text := str(item).strip())]
            return [_CONVERTERS.get(match[1], str)(text) for text in texts]
        return _CONVERTERS.get(declared, str)(value)
    except (ValueError, KeyError):
        raise InputError(f"The parameter {name} must be {declared}, not {quote(value)}.") from None


def as_flag(name: str, value: object) -> bool:
    return bool(convert(name, str(value), "bool"))


def as_names(name: str, value: Names) -> list[str]:
    """A list of text. A lone string is one entry or several with commas, never its letters."""
    if isinstance(value, list | tuple):
        return [str(entry) for entry in value]
    return list(convert(name, str(value), "list[str]"))


def as_ends(name: str, value: Names) -> tuple[float, float]:
    """A scale's lowest and highest value."""
    ends = convert(name, ",".join(as_names(name, value)), "list[float]")
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise InputError(f"{name} must be the lowest and highest value, not {quote(value)}.")
    return ends[0], ends[1]
