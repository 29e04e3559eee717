"""Notebook parameters, as JupyterLab or plain papermill hands them over."""

import json
from collections.abc import Sequence

from storylab.errors import InputError, quote
from storylab.readers.header import Need, resolve

DATA_CHOICES = ("sample", "open")
Names = str | Sequence[str]


def split_names(names: Names) -> list[str]:
    """Plain papermill passes a list as one string: ``-p criteria fluency,coherence``."""
    if isinstance(names, str) and names.lstrip().startswith("["):
        try:
            names = json.loads(names)
        except ValueError:
            raise InputError(f"{quote(names)} is not a JSON array. Quote each entry.") from None
    parts = names if isinstance(names, list | tuple) else str(names).split(",")
    return [name for part in parts if (name := str(part).strip())]


def split_scale(scale: Sequence[float] | str, argument: str) -> tuple[float, float]:
    try:
        low, high = map(float, scale.split(",") if isinstance(scale, str) else scale)
    except (TypeError, ValueError):
        low = high = 0
    if not low < high:
        raise InputError(f"{argument} must be the lowest and highest value, not {quote(scale)}.")
    return low, high


def chosen(argument: str, wanted: list[str], offered: list[str]) -> list[str]:
    found = resolve(offered, {name: Need([name]) for name in wanted}, f"The parameter {argument}")
    return list(found.values()) or offered
