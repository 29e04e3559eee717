"""Williams's test of two correlations that share a variable."""

from typing import NamedTuple

import numpy as np

from storylab.errors import check_choice
from storylab.stats.intervals import t_p_value

ALTERNATIVES = ("two-sided", "greater", "less")


class Williams(NamedTuple):
    t: float = np.nan
    df: float = np.nan
    p: float = np.nan


def williams_test(
    r_a: float, r_b: float, r_ab: float, n: int, alternative: str = "two-sided"
) -> Williams:
    """Test whether A and B correlate differently with one target, over ``n`` independent points.

    ``r_a`` and ``r_b`` are their correlations with the target, and ``r_ab`` with each other.
    Signs are kept: making them absolute is wrong when their product is negative.
    The result is NaN for fewer than four points, or if A and B are the same measure.
    """
    check_choice("alternative", alternative, ALTERNATIVES)
    if n < 4 or not abs(r_ab) < 1 - 1e-12:
        return Williams()
    determinant = 1 - r_a**2 - r_b**2 - r_ab**2 + 2 * r_a * r_b * r_ab
    spread = 2 * determinant * (n - 1) / (n - 3) + ((r_a + r_b) / 2) ** 2 * (1 - r_ab) ** 3
    if not spread > 0:
        return Williams()
    t = float((r_a - r_b) * np.sqrt((n - 1) * (1 + r_ab) / spread))
    return Williams(t, n - 3, t_p_value(t, n - 3, alternative))
