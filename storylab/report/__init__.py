"""Tables and figures for a paper, each with its provenance and signature."""

from storylab.report.benchmark import (
    agreement_table,
    leaderboard_table,
    playtest_table,
    published_idn,
    rates_table,
    rating_cards,
    search_table,
    task_table,
)
from storylab.report.corpus import corpus_means, histograms, split_table, table1, table2
from storylab.report.figures import curve, forest, heatmap, likert_bars, scatter
from storylab.report.generation import allocation_figure, table4
from storylab.report.layouts import beside_ceiling, grid, plain_table, strongest
from storylab.report.names import label
from storylab.report.novelty import (
    action_type_table,
    ledger_table,
    novelty_summary,
    percentile_table,
    reincorporation_table,
    sensitivity_table,
    sequence_report,
    similarity_report,
    structure_report,
    tension_figure,
)
from storylab.report.page import Page
from storylab.report.preserved import preserved_figure, preserved_table
from storylab.report.storium import beside_published, published_crowd, table5
from storylab.report.story_graph import story_graph
from storylab.report.table import Table
from storylab.report.topics import (
    find_topic,
    strongest_transitions,
    table3,
    topic_paths,
    topic_table,
    topic_timeline,
    transition_map,
    typical_table,
    with_words,
)

__all__ = [
    "Page",
    "Table",
    "action_type_table",
    "agreement_table",
    "allocation_figure",
    "beside_ceiling",
    "beside_published",
    "corpus_means",
    "curve",
    "find_topic",
    "forest",
    "grid",
    "heatmap",
    "histograms",
    "label",
    "leaderboard_table",
    "ledger_table",
    "likert_bars",
    "novelty_summary",
    "percentile_table",
    "plain_table",
    "playtest_table",
    "preserved_figure",
    "preserved_table",
    "published_crowd",
    "published_idn",
    "rates_table",
    "rating_cards",
    "reincorporation_table",
    "scatter",
    "search_table",
    "sensitivity_table",
    "sequence_report",
    "similarity_report",
    "split_table",
    "story_graph",
    "strongest",
    "strongest_transitions",
    "structure_report",
    "table1",
    "table2",
    "table3",
    "table4",
    "table5",
    "task_table",
    "tension_figure",
    "topic_paths",
    "topic_table",
    "topic_timeline",
    "transition_map",
    "typical_table",
    "with_words",
]
