"""Parts of speech and named entities from spaCy, as places in each text."""

from functools import cache, lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from sys import intern
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from storylab.chunks import map_chunks
from storylab.errors import MissingError, missing_extra

MODEL = "en_core_web_sm"
MAX_CHARACTERS = 1_000_000  # spaCy's own limit
# Work enough to be worth starting a process for.
CHUNK_CHARACTERS = 200_000
_BATCH_TEXTS = 16
_ARTICLES = ("a", "an", "the")
# spaCy does not promise that threads can share a pipeline.
_in_use = Lock()


class Labelled(NamedTuple):
    """Stretches of one text."""

    spans: np.ndarray  # each one's first and past-the-end character
    labels: list[str]


class Tagged(NamedTuple):
    tokens: Labelled
    entities: Labelled


def tagger_name() -> str:
    """The model and its version, or the error that says how to install it."""
    if not find_spec("spacy"):
        raise missing_extra("Tagging text", "linguistics")
    if not find_spec(MODEL):
        raise MissingError(f"Tagging text needs spaCy's model: python -m spacy download {MODEL}")
    return f"{MODEL} {version(MODEL)}"


@lru_cache(maxsize=1)
def tag_texts(texts: tuple[str, ...]) -> list[Tagged]:
    """The last answer is kept, since one set of edits usually gives several tables."""
    pieces: dict[int, list[str]] = {}
    for text, filled in zip(texts, np.cumsum([len(text) for text in texts]), strict=True):
        pieces.setdefault(filled // CHUNK_CHARACTERS, []).append(text)
    parts = map_chunks(_tag, list(pieces.values()), "Tagging", "processes")
    return [tagged for part in parts for tagged in part]


@cache
def _pipeline() -> Any:
    import spacy
    from thinc.api import use_ops

    # NumPy multiplies matrices faster than the BLIS that spaCy ships.
    with use_ops("numpy", use_blis=False):
        # The parser stays: it tells AUX from VERB, SCONJ from ADP and PRON from DET.
        return spacy.load(MODEL, exclude=["lemmatizer", "senter"])


def _tag(texts: list[str]) -> list[Tagged]:
    from threadpoolctl import threadpool_limits

    # The matrices are small, so more threads only spin.
    with _in_use, threadpool_limits(1, "blas"):
        return [
            Tagged(
                _labelled([(t.idx, t.idx + len(t), t.pos_) for t in doc if not t.is_space]),
                _labelled([_bare(entity) for entity in doc.ents]),
            )
            for doc in _pipeline().pipe(texts, batch_size=_BATCH_TEXTS)
        ]


def _bare(entity: Any) -> tuple[int, int, str]:
    """An entity without the article or possessive that spaCy includes: "the Salt Guild's"."""
    start = int(entity[0].lower_ in _ARTICLES)
    stop = len(entity) - (entity[-1].tag_ == "POS")
    name = entity[start:stop] if start < stop else entity
    return name.start_char, name.end_char, entity.label_


def _labelled(found: list[tuple[int, int, str]]) -> Labelled:
    spans = np.array([each[:2] for each in found], np.int32).reshape(-1, 2)
    return Labelled(spans, [intern(label) for _, _, label in found])
