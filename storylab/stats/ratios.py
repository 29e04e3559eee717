"""Division that is undefined, not infinite, when there is nothing to divide by."""

import numpy as np


def share(part: np.ndarray, whole: np.ndarray, tiny: np.ndarray | float = 0) -> np.ndarray:
    """``part / whole``, or NaN where the whole is no more than ``tiny``."""
    return part / np.where(whole > tiny, whole, np.nan)
