"""Designs in which the same raters rated every item."""

import numpy as np

from storylab.ratings.panels import Panel


class Crossed:
    """The ratings as items by raters. Every cell is filled, so this is no larger than they are."""

    def __init__(self, items: np.ndarray, grid: np.ndarray) -> None:
        self.items, self.grid = items, grid
        self.n_pairable = len(items)
        self.of_item, self.frequencies = np.arange(len(items)), np.ones(len(items), np.int64)

    @classmethod
    def of(cls, panel: Panel, complete_items: bool = False) -> "Crossed | None":
        """None unless the design is crossed. ``complete_items`` first leaves the others out."""
        if panel.raters is None or (panel.raters < 0).any():
            return None
        n_raters = len(np.unique(panel.raters))
        items, units, sizes = np.unique(panel.items, return_inverse=True, return_counts=True)
        complete = sizes == n_raters
        if n_raters < 2 or not (complete_items or complete.all()):
            return None
        order = np.lexsort((panel.raters, units))
        order = order[complete[units[order]]]
        return cls(items[complete], panel.values[order].reshape(-1, n_raters))
