"""The limits of a topic model's parameters."""

from numbers import Real
from typing import Any

from storylab.errors import InputError, check_choice, check_whole, quote

_WHOLE_NUMBERS = {
    "n_topics": (2, 1_000),
    "min_length": (1, 100),
    "hidden": (2, 10_000),
    "n_negatives": (1, 1_000),
    "batch_size": (1, 10**9),
    "n_epochs": (1, 10**6),
    "max_texts": (2, 10**12),
    "min_count": (1, 10**9),
    "min_stories": (1, 10**9),
    "random_state": (0, 2**63),
}
_FRACTIONS = ("dropout", "orthogonality", "learning_rate", "held_out")
_OPTIONAL = ("hidden", "n_epochs", "max_texts", "random_state")


def check_settings(settings: dict[str, Any]) -> None:
    check_choice("init", settings["init"], ["clusters", "random"])
    check_choice("ranking", settings["ranking"], ["entries", "query"])
    for name, (low, high) in _WHOLE_NUMBERS.items():
        if settings[name] is not None or name not in _OPTIONAL:
            check_whole(name, settings[name], low, high)
    for name in _FRACTIONS:
        if not (isinstance(value := settings[name], Real) and 0 <= float(value) < 1):
            raise InputError(f"{name} must be from 0 to below 1, not {quote(value)}.")
    if settings["rectify"] and settings["init"] == "clusters":
        raise InputError('A rectified encoder cannot start at clusters. Add init="random".')
