"""The synthetic sample and the open datasets. One is never swapped for another."""

from storylab.datasets.download import storium_stopwords
from storylab.datasets.hanna import hanna
from storylab.datasets.lamp import lamp
from storylab.datasets.published import published
from storylab.datasets.sample import sample_edits, sample_metrics
from storylab.datasets.studies import edit_study, metric_study

__all__ = [
    "edit_study",
    "hanna",
    "lamp",
    "metric_study",
    "published",
    "sample_edits",
    "sample_metrics",
    "storium_stopwords",
]
