"""Tables and figures for a paper, each with its provenance and signature."""

from storylab.report.figures import forest, heatmap, likert_bars, scatter, survival_curve
from storylab.report.layouts import grid, plain_table, strongest
from storylab.report.page import Page
from storylab.report.storium import beside_published, table5
from storylab.report.table import Table

__all__ = [
    "Page",
    "Table",
    "beside_published",
    "forest",
    "grid",
    "heatmap",
    "likert_bars",
    "plain_table",
    "scatter",
    "strongest",
    "survival_curve",
    "table5",
]
