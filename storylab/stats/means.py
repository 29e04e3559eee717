"""Means and their differences, with cluster-robust t intervals.

The variance is Bell and McCaffrey's bias-reduced estimator (CR2). With each row a cluster of
its own it gives exactly Student's interval and Welch's test; with the same clusters on both
sides, one row each, it gives the paired t test.
"""

from typing import NamedTuple

import numpy as np

from storylab.stats.intervals import (
    Inference,
    effective_size,
    effective_units,
    t_inference,
    wilson_interval,
)


class Mean(NamedTuple):
    estimate: float
    clusters: np.ndarray  # sorted
    influences: np.ndarray  # each cluster's pull on the estimate
    df: float

    @classmethod
    def of(cls, values: np.ndarray, clusters: np.ndarray) -> "Mean":
        labels, units, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
        estimate = float(values.mean()) if len(values) else np.nan
        if len(labels) < 2:
            return cls(estimate, labels, np.full(len(labels), np.nan), 0)
        totals = np.bincount(units, values - estimate)
        influences = totals / len(values) / np.sqrt(1 - sizes / len(values))
        return cls(estimate, labels, influences, effective_units(units) - 1)

    @classmethod
    def jackknifed(cls, estimate: float, replicates: np.ndarray, df: float) -> "Mean":
        """Any smooth estimate, from its values with each cluster left out in turn."""
        n = len(replicates)
        influences = (replicates.mean() - replicates) * np.sqrt(1 - 1 / n)
        return cls(estimate, np.arange(n), influences, df)

    @property
    def variance(self) -> float:
        return float(self.influences @ self.influences)

    def inference(self, bounds: tuple[float, float] = (-np.inf, np.inf)) -> Inference:
        found = t_inference(self.estimate, np.sqrt(self.variance), self.df)
        return found._replace(low=np.clip(found.low, *bounds), high=np.clip(found.high, *bounds))

    def share_size(self, n: int) -> float:
        """For a mean of ``n`` zeros and ones: how many independent ones the clusters are worth."""
        if not self.df > 0:
            return np.nan
        spread = self.estimate * (1 - self.estimate)
        # With no variation to go by, assume that a cluster's values all fall alike.
        size = min(n, spread / self.variance) if self.variance > 1e-20 else self.df + 1
        return float(effective_size(size, self.df))

    def share_interval(self, n: int) -> tuple[np.ndarray, np.ndarray]:
        return wilson_interval(self.estimate, self.share_size(n))


def compare_means(a: Mean, b: Mean) -> Inference:
    """Inference on a's mean less b's. Clusters that both have are paired."""
    _, in_a, in_b = np.intersect1d(a.clusters, b.clusters, assume_unique=True, return_indices=True)
    unpaired = a.variance + b.variance
    variance = unpaired - 2 * a.influences[in_a] @ b.influences[in_b]
    df = min(a.df, b.df)
    if df > 0 and len(in_a) == 0 and unpaired > 0:
        df = unpaired**2 / (a.variance**2 / a.df + b.variance**2 / b.df)
    if variance < 1e-12 * unpaired:
        variance = 0
    return t_inference(a.estimate - b.estimate, np.sqrt(variance), df)
