"""Evaluate story generators from author edits and ratings, with uncertainty."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from storylab.errors import DownloadError, InputError, MissingError, NotebookError

__version__ = "0.1.0"

# Names load on first use, so that importing storylab does not import pandas or Numba.
_SUBPACKAGES = ["apps", "datasets", "parameters", "report"]
_HOMES = {
    "Corpus": "readers.corpus",
    "DictionaryTopicModel": "topics.model",
    "KnowledgeBase": "readers.plots",
    "Packing": "generation.packing",
    "adjusted_means": "ratings.severity",
    "agreement": "ratings.agreement",
    "assign_topics": "topics.sequences",
    "assignment_times": "ratings.timing",
    "blind": "benchmark.blinding",
    "compare_agreement": "ratings.agreement",
    "compare_generators": "generation.perplexity",
    "compare_metrics": "correlation.compare",
    "compare_models": "ratings.likert",
    "compare_packing": "generation.packing_tables",
    "compare_worlds": "topics.transitions",
    "corpus_stats": "corpus.statistics",
    "correlate": "correlation.correlate",
    "count_words": "text.counts",
    "dawid_skene": "ratings.consensus",
    "describe_topics": "topics.quality",
    "evaluate_novelty": "novelty.evaluate",
    "fine_tune": "generation.training",
    "forget_results": "benchmark.definitions",
    "import_ratings": "benchmark.imports",
    "import_works": "benchmark.imports",
    "init_benchmark": "benchmark.config",
    "judge_agreement": "benchmark.checks",
    "leaderboard": "benchmark.leaderboard",
    "length_bias": "benchmark.checks",
    "length_histogram": "corpus.lengths",
    "load_corpus": "readers.corpus_files",
    "load_model": "generation.interface",
    "load_tokenizer": "generation.network",
    "load_topic_model": "topics.files",
    "load_vectors": "datasets.vectors",
    "mean_scores": "ratings.likert",
    "ngram_novelty": "novelty.prose",
    "noise_ceiling": "ratings.planning",
    "novelty_ledger": "novelty.ledger",
    "outcome_rates": "benchmark.checks",
    "pack_entries": "generation.packing_tables",
    "parse_score": "benchmark.replies",
    "perplexity": "generation.perplexity",
    "plan_benchmark": "benchmark.runner",
    "plan_study": "ratings.planning",
    "play": "player.replay",
    "playtest": "player.playtest",
    "preserved_entities": "edits.preserved",
    "preserved_tags": "edits.preserved",
    "pseudonymize": "stats.pseudonyms",
    "rater_quality": "ratings.raters",
    "rater_reliability": "ratings.planning",
    "rating_distribution": "ratings.likert",
    "read_corpus": "readers.turns",
    "read_edits": "readers.edits",
    "read_mexica": "readers.mexica",
    "read_mturk": "readers.mturk",
    "read_plots": "readers.plot_tables",
    "read_ratings": "readers.ratings",
    "read_run": "readers.runs",
    "read_scores": "readers.scores",
    "read_storium": "readers.storium",
    "read_task_scores": "readers.task_scores",
    "reincorporation_rule": "novelty.ledger",
    "run_benchmark": "benchmark.runner",
    "run_report": "reproduce.run",
    "score_edits": "edits.score",
    "self_preference": "benchmark.checks",
    "sentence_survival": "edits.survival",
    "show_edit": "edits.diff",
    "split_stories": "corpus.split",
    "story_atoms": "novelty.knowledge",
    "story_contexts": "novelty.knowledge",
    "task_scores": "benchmark.leaderboard",
    "tension_curves": "novelty.knowledge",
    "time_filter_curve": "ratings.timing",
    "time_summary": "ratings.timing",
    "tokenize": "text.tokens",
    "topic_quality": "topics.quality",
    "topic_stability": "topics.quality",
    "topic_transitions": "topics.transitions",
    "williams_test": "correlation.williams",
    "with_split": "corpus.split",
    "work_times": "ratings.timing",
    "world_topics": "topics.transitions",
}

if TYPE_CHECKING:
    from storylab import apps, datasets, parameters, report
    from storylab.benchmark.blinding import blind
    from storylab.benchmark.checks import (
        judge_agreement,
        length_bias,
        outcome_rates,
        self_preference,
    )
    from storylab.benchmark.config import init_benchmark
    from storylab.benchmark.definitions import forget_results
    from storylab.benchmark.imports import import_ratings, import_works
    from storylab.benchmark.leaderboard import leaderboard, task_scores
    from storylab.benchmark.replies import parse_score
    from storylab.benchmark.runner import plan_benchmark, run_benchmark
    from storylab.corpus.lengths import length_histogram
    from storylab.corpus.split import split_stories, with_split
    from storylab.corpus.statistics import corpus_stats
    from storylab.correlation.compare import compare_metrics
    from storylab.correlation.correlate import correlate
    from storylab.correlation.williams import williams_test
    from storylab.datasets.vectors import load_vectors
    from storylab.edits.diff import show_edit
    from storylab.edits.preserved import preserved_entities, preserved_tags
    from storylab.edits.score import score_edits
    from storylab.edits.survival import sentence_survival
    from storylab.generation.interface import load_model
    from storylab.generation.network import load_tokenizer
    from storylab.generation.packing import Packing
    from storylab.generation.packing_tables import compare_packing, pack_entries
    from storylab.generation.perplexity import compare_generators, perplexity
    from storylab.generation.training import fine_tune
    from storylab.novelty.evaluate import evaluate_novelty
    from storylab.novelty.knowledge import story_atoms, story_contexts, tension_curves
    from storylab.novelty.ledger import novelty_ledger, reincorporation_rule
    from storylab.novelty.prose import ngram_novelty
    from storylab.player.playtest import playtest
    from storylab.player.replay import play
    from storylab.ratings.agreement import agreement, compare_agreement
    from storylab.ratings.consensus import dawid_skene
    from storylab.ratings.likert import compare_models, mean_scores, rating_distribution
    from storylab.ratings.planning import noise_ceiling, plan_study, rater_reliability
    from storylab.ratings.raters import rater_quality
    from storylab.ratings.severity import adjusted_means
    from storylab.ratings.timing import (
        assignment_times,
        time_filter_curve,
        time_summary,
        work_times,
    )
    from storylab.readers.corpus import Corpus
    from storylab.readers.corpus_files import load_corpus
    from storylab.readers.edits import read_edits
    from storylab.readers.mexica import read_mexica
    from storylab.readers.mturk import read_mturk
    from storylab.readers.plot_tables import read_plots
    from storylab.readers.plots import KnowledgeBase
    from storylab.readers.ratings import read_ratings
    from storylab.readers.runs import read_run
    from storylab.readers.scores import read_scores
    from storylab.readers.storium import read_storium
    from storylab.readers.task_scores import read_task_scores
    from storylab.readers.turns import read_corpus
    from storylab.reproduce.run import run_report
    from storylab.stats.pseudonyms import pseudonymize
    from storylab.text.counts import count_words
    from storylab.text.tokens import tokenize
    from storylab.topics.files import load_topic_model
    from storylab.topics.model import DictionaryTopicModel
    from storylab.topics.quality import describe_topics, topic_quality, topic_stability
    from storylab.topics.sequences import assign_topics
    from storylab.topics.transitions import compare_worlds, topic_transitions, world_topics

__all__ = [
    "Corpus",
    "DictionaryTopicModel",
    "DownloadError",
    "InputError",
    "KnowledgeBase",
    "MissingError",
    "NotebookError",
    "Packing",
    "adjusted_means",
    "agreement",
    "apps",
    "assign_topics",
    "assignment_times",
    "blind",
    "compare_agreement",
    "compare_generators",
    "compare_metrics",
    "compare_models",
    "compare_packing",
    "compare_worlds",
    "corpus_stats",
    "correlate",
    "count_words",
    "datasets",
    "dawid_skene",
    "describe_topics",
    "evaluate_novelty",
    "fine_tune",
    "forget_results",
    "import_ratings",
    "import_works",
    "init_benchmark",
    "judge_agreement",
    "leaderboard",
    "length_bias",
    "length_histogram",
    "load_corpus",
    "load_model",
    "load_tokenizer",
    "load_topic_model",
    "load_vectors",
    "mean_scores",
    "ngram_novelty",
    "noise_ceiling",
    "novelty_ledger",
    "outcome_rates",
    "pack_entries",
    "parameters",
    "parse_score",
    "perplexity",
    "plan_benchmark",
    "plan_study",
    "play",
    "playtest",
    "preserved_entities",
    "preserved_tags",
    "pseudonymize",
    "rater_quality",
    "rater_reliability",
    "rating_distribution",
    "read_corpus",
    "read_edits",
    "read_mexica",
    "read_mturk",
    "read_plots",
    "read_ratings",
    "read_run",
    "read_scores",
    "read_storium",
    "read_task_scores",
    "reincorporation_rule",
    "report",
    "run_benchmark",
    "run_report",
    "score_edits",
    "self_preference",
    "sentence_survival",
    "show_edit",
    "split_stories",
    "story_atoms",
    "story_contexts",
    "task_scores",
    "tension_curves",
    "time_filter_curve",
    "time_summary",
    "tokenize",
    "topic_quality",
    "topic_stability",
    "topic_transitions",
    "williams_test",
    "with_split",
    "work_times",
    "world_topics",
]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"storylab.{name}")
    if name in _HOMES:
        return getattr(import_module(f"storylab.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'storylab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
