"""A declared rating scale."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from storylab.errors import InputError, check_choice, listing

# (lowest, highest), every point, or labels in rising order; or one of those for each criterion.
Declared = Iterable[Any] | Mapping[str, Iterable[Any]] | None
_MOST_POINTS = 10_001


@dataclass(frozen=True)
class Scale:
    points: tuple[float, ...]  # just the two ends, if any value between them is allowed
    labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, declared: Iterable[Any]) -> "Scale":
        listed = isinstance(declared, Iterable) and not isinstance(declared, str | set)
        entries = list(declared) if listed else []
        textual = all(isinstance(entry, str) for entry in entries)
        if textual and len(set(map(label_key, entries))) == len(entries) >= 2:
            return cls(tuple(range(1, len(entries) + 1)), tuple(entries))
        finite = all(isinstance(entry, Real) and np.isfinite(float(entry)) for entry in entries)
        if finite and len(set(entries)) == len(entries) >= 2:
            return cls(tuple(sorted(map(float, entries))))
        raise InputError(
            "A scale is its two ends, such as (1, 5), all of its points, or its labels in rising "
            f"order, each once. Got {declared!r}."
        )

    def __str__(self) -> str:
        if self.labels:
            return listing(self.labels)
        return (" to " if len(self.points) == 2 else ", ").join(f"{p:g}" for p in self.points)

    def places(self, labels: pd.Series) -> np.ndarray:
        """Each label's place from 1, whatever its case; -1 if it is unknown, NaN if missing."""
        place_of = {label_key(label): place for place, label in enumerate(self.labels, start=1)}
        codes, found = pd.factorize(labels)
        return np.array([*(place_of.get(label_key(x), -1) for x in found), np.nan])[codes]

    def excludes(self, values: np.ndarray) -> np.ndarray:
        if len(self.points) > 2:
            return ~np.isin(values, self.points) & ~np.isnan(values)
        return (values < self.points[0]) | (values > self.points[1])

    def categories(self, observed: np.ndarray) -> np.ndarray:
        """What a rater could choose. Between two ends, that is every whole number."""
        low, high = self.points[0], self.points[-1]
        between = len(self.points) == 2 and high - low < _MOST_POINTS
        whole = np.arange(np.ceil(low), high) if between else np.empty(0)
        return np.unique(np.concatenate([self.points, whole, observed]))


def scales_for(declared: Declared, is_numeric: Mapping[Any, bool]) -> dict[Any, Scale]:
    """Each criterion's scale. A single one goes to the criteria of its kind, numbers or text."""
    if declared is None:
        return {}
    if isinstance(declared, Mapping):
        for criterion in declared:
            check_choice("criterion in scale", criterion, is_numeric)
        return {criterion: Scale.of(entries) for criterion, entries in declared.items()}
    scale = Scale.of(declared)
    fitting = [name for name, numeric in is_numeric.items() if numeric != bool(scale.labels)]
    return dict.fromkeys(fitting or is_numeric, scale)


def label_key(label: object) -> str:
    """A label without differences of case, spacing, Unicode form or a stray stop after it.

    Other marks mean something: A+ is not A.
    """
    text = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
    return text.rstrip(".,;: ") or text
