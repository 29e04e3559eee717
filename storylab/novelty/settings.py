"""The Evaluator's thresholds."""

from dataclasses import asdict, dataclass
from numbers import Real

from storylab.errors import InputError, check_choice, check_whole, quote
from storylab.novelty.patterns import Bands
from storylab.novelty.pool import Weights, checked_weights
from storylab.novelty.sequences import MATCHING

MAX_SEPARATION = 50


@dataclass(frozen=True)
class Settings:
    separation: int
    matching: str
    tolerance: float
    weights: Weights
    bands: Bands
    min_distance: int
    min_appearances: int
    similarity: float
    n_reference: int
    seed: int

    def __post_init__(self) -> None:
        check_choice("matching", self.matching, MATCHING)
        check_whole("separation", self.separation, 0, MAX_SEPARATION)
        for name, least in [
            ("min_distance", 2),
            ("min_appearances", 1),
            ("n_reference", 0),
            ("seed", 0),
        ]:
            check_whole(name, getattr(self, name), least, 2**63)
        if not _is_between(self.tolerance, 0, 1e300):
            raise InputError(f"tolerance must be 0 or more, not {quote(self.tolerance)}.")
        if not _is_between(self.similarity, 0, 1):
            raise InputError(f"similarity is a share, such as 0.75, not {quote(self.similarity)}.")
        bands = self.bands
        is_pair = isinstance(bands, tuple | list) and len(bands) == 2
        if not (is_pair and _is_between(bands[0], 0, 1) and _is_between(bands[1], bands[0], 1)):
            raise InputError(f"bands are two rising shares, such as (0.25, 0.5): {quote(bands)}.")
        # Tables are made later, when the caller may have reused its dict or list.
        object.__setattr__(self, "weights", checked_weights(self.weights))
        object.__setattr__(self, "bands", tuple(bands))

    def signature(self) -> dict[str, object]:
        weights = ",".join(f"{code}:{value:g}" for code, value in (self.weights or {}).items())
        bands = ",".join(f"{band:g}" for band in self.bands)
        return asdict(self) | {"weights": weights or None, "bands": bands}


def _is_between(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high
