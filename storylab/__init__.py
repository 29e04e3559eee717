"""Evaluate story generators from author edits and ratings, with uncertainty."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from storylab.errors import DownloadError, InputError, NotebookError

__version__ = "0.1.0"

# Names load on first use, so that importing storylab does not import pandas or Numba.
_SUBPACKAGES = ["datasets", "report"]
_HOMES = {
    "compare_metrics": "correlation.compare",
    "compare_models": "ratings.likert",
    "correlate": "correlation.correlate",
    "mean_scores": "ratings.likert",
    "rating_distribution": "ratings.likert",
    "read_edits": "readers.edits",
    "read_scores": "readers.scores",
    "run_report": "reproduce.run",
    "score_edits": "edits.score",
    "sentence_survival": "edits.survival",
    "show_edit": "edits.diff",
    "tokenize": "text.tokens",
    "williams_test": "correlation.williams",
}

if TYPE_CHECKING:
    from storylab import datasets, report
    from storylab.correlation.compare import compare_metrics
    from storylab.correlation.correlate import correlate
    from storylab.correlation.williams import williams_test
    from storylab.edits.diff import show_edit
    from storylab.edits.score import score_edits
    from storylab.edits.survival import sentence_survival
    from storylab.ratings.likert import compare_models, mean_scores, rating_distribution
    from storylab.readers.edits import read_edits
    from storylab.readers.scores import read_scores
    from storylab.reproduce.run import run_report
    from storylab.text.tokens import tokenize

__all__ = [
    "DownloadError",
    "InputError",
    "NotebookError",
    "compare_metrics",
    "compare_models",
    "correlate",
    "datasets",
    "mean_scores",
    "rating_distribution",
    "read_edits",
    "read_scores",
    "report",
    "run_report",
    "score_edits",
    "sentence_survival",
    "show_edit",
    "tokenize",
    "williams_test",
]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"storylab.{name}")
    if name in _HOMES:
        return getattr(import_module(f"storylab.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'storylab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
