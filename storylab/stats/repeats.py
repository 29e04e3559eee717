"""What to do when one rater has rated one item more than once."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from storylab.errors import InputError, check_choice

POLICIES = ("error", "first", "last")


def settle_repeats(
    keys: np.ndarray, duplicates: str, describe: Callable[[int, int], str]
) -> np.ndarray:
    """Which rows to keep. ``describe`` words a repeat, given its row and the earlier one."""
    check_choice("duplicates", duplicates, POLICIES)
    if np.diff(np.sort(keys)).all():
        return np.ones(len(keys), bool)
    repeated = pd.Index(keys).duplicated("last" if duplicates == "last" else "first")
    if duplicates == "error" and repeated.any():
        row = int(repeated.argmax())
        raise InputError(
            f"{describe(row, int(np.argmax(keys == keys[row])))} (repeats in all: "
            f'{repeated.sum()}). Keep one with duplicates="first" or duplicates="last".'
        )
    return ~repeated
