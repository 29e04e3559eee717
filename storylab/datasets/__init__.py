"""The synthetic sample and the open datasets. One is never swapped for another."""

from storylab.datasets.benchmark_studies import benchmark_study
from storylab.datasets.corpus_studies import corpus_study
from storylab.datasets.crowd_studies import crowd_study
from storylab.datasets.download import storium_stopwords
from storylab.datasets.edit_studies import edit_study
from storylab.datasets.hanna import hanna, hanna_ratings, hanna_scores, hanna_stories
from storylab.datasets.lamp import lamp
from storylab.datasets.metric_studies import metric_study
from storylab.datasets.plays import plays
from storylab.datasets.plots import mexica, novelty_study, sample_plots
from storylab.datasets.prose_studies import prose_study
from storylab.datasets.published import published
from storylab.datasets.sample import sample_batch, sample_corpus, sample_edits, sample_metrics
from storylab.datasets.topic_studies import topic_study

__all__ = [
    "benchmark_study",
    "corpus_study",
    "crowd_study",
    "edit_study",
    "hanna",
    "hanna_ratings",
    "hanna_scores",
    "hanna_stories",
    "lamp",
    "metric_study",
    "mexica",
    "novelty_study",
    "plays",
    "prose_study",
    "published",
    "sample_batch",
    "sample_corpus",
    "sample_edits",
    "sample_metrics",
    "sample_plots",
    "storium_stopwords",
    "topic_study",
]
