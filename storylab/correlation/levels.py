"""What is correlated, and what is resampled, at item, system and prompt level.

Each level holds the complete rows of one or more metrics and of the target they should track.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from storylab.correlation.coefficients import METHODS, Coefficient
from storylab.errors import InputError, check_choice, quote
from storylab.stats.columns import renumber, require_columns, unit_codes
from storylab.stats.intervals import effective_units

LEVELS = ("item", "system", "prompt")
SYSTEM_RESAMPLING = ("systems", "prompts", "both")
MIN_POINTS = 3


class Level(ABC):
    points: np.ndarray  # (metrics and then the target, n): what is correlated
    units: np.ndarray  # the sampled unit of each of the n
    note = ""  # what was left out
    problem = ""  # why there is no estimate

    @abstractmethod
    def estimates(self) -> np.ndarray:
        """Each metric's correlation with the target."""

    @abstractmethod
    def resampled(self, *counts: np.ndarray) -> np.ndarray:
        """The same for each resample, as (resamples, metrics)."""

    @property
    def n(self) -> int:
        return self.points.shape[1]

    @property
    def n_units(self) -> list[int]:
        """The size of each set that is resampled."""
        return [int(self.units.max(initial=-1)) + 1]

    @property
    def evidence(self) -> float:
        """The effective number of independent units, which sets the degrees of freedom."""
        return effective_units(self.units)

    @property
    def cost(self) -> int:
        return self.n

    @property
    def wants_percentiles(self) -> bool:
        return False


class ItemLevel(Level):
    """Every row is a point."""

    def __init__(self, points: np.ndarray, clusters: np.ndarray | None, method: str) -> None:
        self.points, self.method = points, method
        self.units = np.arange(self.n) if clusters is None else renumber(clusters)
        if self.n < MIN_POINTS:
            self.problem = f"undefined: fewer than {MIN_POINTS} points"
        else:
            self._coefficients = [Coefficient(x, points[-1], method) for x in points[:-1]]

    @property
    def wants_percentiles(self) -> bool:
        """A point drawn twice ties with itself, which widens a rank correlation's spread."""
        return self.method != "pearson" and self.evidence >= self.n

    def estimates(self) -> np.ndarray:
        return np.concatenate([coefficient() for coefficient in self._coefficients])

    def resampled(self, *counts: np.ndarray) -> np.ndarray:
        return np.column_stack([each(counts[0], self.units) for each in self._coefficients])


class SystemLevel(ItemLevel):
    """Every system's mean is a point."""

    def __init__(
        self,
        values: np.ndarray,
        systems: np.ndarray,
        prompts: np.ndarray | None,
        method: str,
        resample: str,
    ) -> None:
        systems = renumber(systems)
        sizes = np.bincount(systems)
        super().__init__(_sums(values, systems) / sizes, None, method)
        self._resample = resample
        if resample != "systems" and prompts is not None and not self.problem:
            from scipy.sparse import csr_array

            self._prompts = renumber(prompts)
            cells = (systems, self._prompts)
            self._sizes = csr_array((np.ones(len(systems)), cells))
            self._totals = [csr_array((column, cells)) for column in values]

    @property
    def n_units(self) -> list[int]:
        if self._resample == "systems":
            return [self.n]
        return [self._sizes.shape[1], *([self.n] if self._resample == "both" else [])]

    @property
    def evidence(self) -> float:
        prompts = np.inf if self._resample == "systems" else effective_units(self._prompts)
        return prompts if self._resample == "prompts" else min(prompts, self.n)

    @property
    def cost(self) -> int:
        return sum(self.n_units) + self.points.size

    def resampled(self, *counts: np.ndarray) -> np.ndarray:
        if self._resample == "systems":
            return super().resampled(*counts)
        sizes = (self._sizes @ counts[0].T).T
        *metrics, target = [(sums @ counts[0].T).T / sizes.clip(1) for sums in self._totals]
        # A system none of whose prompts was drawn has no mean in that resample.
        weights = (sizes > 0) * (counts[1] if self._resample == "both" else 1.0)
        return np.column_stack([Coefficient(x, target, self.method)(weights) for x in metrics])


class PromptLevel(Level):
    """Every prompt has its own correlation, across its rows; the estimate is their mean."""

    def __init__(
        self,
        values: np.ndarray,
        prompts: np.ndarray,
        systems: np.ndarray | None,
        clusters: np.ndarray | None,
        method: str,
    ) -> None:
        prompts = renumber(prompts)
        cluster_of = np.arange(prompts.max(initial=-1) + 1)
        if clusters is not None:
            cluster_of[prompts] = clusters
            if (cluster_of[prompts] != clusters).any():
                raise InputError(
                    "At prompt level whole prompts are resampled, so each must lie in one "
                    "cluster. Leave cluster= out, or name a column that groups prompts."
                )
        if systems is not None and len(prompts):
            stride = systems.max() + 1
            cells, cell_of = np.unique(prompts * stride + systems, return_inverse=True)
            values, prompts = _sums(values, cell_of) / np.bincount(cell_of), cells // stride
        each = _correlate_within(values, prompts, method)
        defined = ~np.isnan(each).any(axis=0)
        self.points, self.units = each[:, defined], renumber(cluster_of[defined])
        if undefined := len(defined) - self.n:
            self.note = f"{undefined} of {len(defined)} prompts undefined and left out"
        if not self.n:
            self.problem = "undefined: no prompt has varying values on both sides"

    def estimates(self) -> np.ndarray:
        return self.points.mean(axis=1)

    def resampled(self, *counts: np.ndarray) -> np.ndarray:
        totals = np.einsum("ru,mu->rm", counts[0], _sums(self.points, self.units))
        return totals / np.einsum("ru,u->r", counts[0], np.bincount(self.units))[:, None]


@dataclass(frozen=True)
class Design:
    """A checked choice of level and method, with each row's system, prompt and cluster."""

    level: str
    method: str
    resample: str | None
    codes: dict[str, np.ndarray]

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        level: str,
        method: str,
        resample: str | None,
        **roles: str | None,
    ) -> "Design":
        check_choice("level", level, LEVELS)
        check_choice("method", method, METHODS)
        require_columns(frame, roles.values())
        if level != "item" and roles[level] is None:
            raise InputError(f"level={quote(level)} needs {level}=, the column that names it.")
        used = {"item": ["cluster"], "system": ["system"], "prompt": list(roles)}[level]
        if level == "system":
            # A cluster takes the place of the prompt as the unit that all systems share.
            roles["prompt"] = roles["cluster"] or roles["prompt"]
            resample = resample or ("both" if roles["cluster"] else "systems")
            check_choice("resample", resample, SYSTEM_RESAMPLING)
            if resample != "systems":
                used.append("prompt")
                if not roles["prompt"]:
                    raise InputError(f"resample={quote(resample)} needs prompt=.")
        elif resample is not None:
            raise InputError('resample= applies to level="system". Use cluster= at other levels.')
        codes = {role: unit_codes(frame, name) for role in used if (name := roles[role])}
        return cls(level, method, resample, codes)

    def select(self, columns: list[np.ndarray], rows: np.ndarray) -> tuple[Level, int]:
        """The level over those of the rows that are complete, and how many are not."""
        values = np.array([column[rows] for column in columns])
        complete = ~np.isnan(values).any(axis=0)
        for codes in self.codes.values():
            complete &= codes[rows] >= 0
        values, kept = values[:, complete], rows[complete]
        role = {name: codes[kept] for name, codes in self.codes.items()}
        level: Level
        if self.level == "item":
            level = ItemLevel(values, role.get("cluster"), self.method)
        elif self.level == "system":
            level = SystemLevel(
                values, role["system"], role.get("prompt"), self.method, str(self.resample)
            )
        else:
            level = PromptLevel(
                values, role["prompt"], role.get("system"), role.get("cluster"), self.method
            )
        if not level.problem and np.isnan(level.estimates()).any():
            level.problem = "undefined: a column is constant"
        return level, len(rows) - len(kept)


def _sums(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(units, column) for column in values])


def _correlate_within(values: np.ndarray, prompts: np.ndarray, method: str) -> np.ndarray:
    """Each metric's correlation in each prompt. Prompts of one size are done together."""
    values = values[:, np.argsort(prompts, kind="stable")]
    sizes = np.bincount(prompts)
    starts = np.cumsum(sizes) - sizes
    each = np.empty((len(values) - 1, len(sizes)))
    for size in np.unique(sizes):
        *metrics, target = values[:, starts[sizes == size, None] + np.arange(size)]
        each[:, sizes == size] = [Coefficient(x, target, method)() for x in metrics]
    return each
