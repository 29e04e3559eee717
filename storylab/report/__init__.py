"""Tables and figures for a paper, each with its provenance and signature."""

from storylab.report.corpus import histograms, split_table, table1, table2
from storylab.report.figures import curve, forest, heatmap, likert_bars, scatter
from storylab.report.layouts import beside_ceiling, grid, plain_table, strongest
from storylab.report.names import label
from storylab.report.page import Page
from storylab.report.storium import beside_published, published_crowd, table5
from storylab.report.table import Table

__all__ = [
    "Page",
    "Table",
    "beside_ceiling",
    "beside_published",
    "curve",
    "forest",
    "grid",
    "heatmap",
    "histograms",
    "label",
    "likert_bars",
    "plain_table",
    "published_crowd",
    "scatter",
    "split_table",
    "strongest",
    "table1",
    "table2",
    "table5",
]
