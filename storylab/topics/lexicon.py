"""Which words a topic model knows, and their vectors."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from storylab.datasets.vectors import CORPUS, keyed_vectors, load_vectors
from storylab.errors import InputError
from storylab.text.counts import WordCounts
from storylab.text.folding import fold
from storylab.topics.embedding import Lexicon, damped, embed
from storylab.topics.network import unit_rows

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

_NAME_SHARE = 0.9
_MOST_NAMES = 0.25
_CORPUS_DIMENSIONS = 50
_WORDS_TO_TRAIN_ON = 500_000, 5_000_000


def build_lexicon(
    counts: WordCounts,
    content: np.ndarray,
    vectors: Any,
    sample: Callable[[np.ndarray], np.ndarray],
    adapt_to_topics: int | None,
    seed: int,
) -> tuple[Lexicon, str, csr_array]:
    """The lexicon, the name of its vectors, and its counts in the texts that ``sample`` picks."""
    if isinstance(vectors, str) and vectors == CORPUS:
        matrix = counts.matrix[sample(counts.matrix @ content.astype(np.float32) > 0)]
        vectors = _train_vectors(matrix[:, content], counts.words[content], seed)
    keyed = loaded(vectors, counts)
    rows = _look_up(counts.words, keyed)
    known = content & (rows >= 0)
    table = keyed.vectors[rows[known]].astype(np.float32)
    if not np.isfinite(table).all():
        raise InputError("The word vectors hold NaN or infinity. Train or load them again.")
    matrix = counts.matrix[sample(counts.matrix @ known.astype(np.float32) > 0)][:, known]
    if adapt_to_topics:
        table = _adapted(table, matrix, adapt_to_topics)
    name = getattr(keyed, "name", f"given, {keyed.vector_size}d")
    return Lexicon(counts.words[known], table, bool(adapt_to_topics)), name, matrix


def loaded(vectors: Any, counts: WordCounts) -> "KeyedVectors":
    return vectors if hasattr(vectors, "key_to_index") else load_vectors(vectors, counts)


def content_words(
    counts: WordCounts, stopwords: Collection[str], min_length: int, keep_names: bool
) -> np.ndarray:
    """Which words can make a topic: no stopwords, numbers or names."""
    words = counts.words
    content = ~words.isin(stopwords) & ~words.str.isdigit() & (words.str.len() >= min_length)
    names = content & (counts.capitalised > _NAME_SHARE * counts.inside)
    # Where capitals are this common (German nouns, headlines), they do not mark names.
    if keep_names or counts.totals[names].sum() > _MOST_NAMES * counts.totals[content].sum():
        return content
    return content & ~names


def _look_up(words: pd.Index, vectors: "KeyedVectors") -> np.ndarray:
    """Each word's row, or -1. Cased vectors give the lower-case form if they have it."""
    exact, keys = vectors.key_to_index, enumerate(map(str, vectors.index_to_key))
    cased = [(row, key) for row, key in keys if key != key.lower() or not key.isascii()]
    folded = {fold(key): row for row, key in reversed(cased)}
    return np.array([exact.get(word, folded.get(word, -1)) for word in words.tolist()], int)


def _train_vectors(matrix: csr_array, words: pd.Index, seed: int) -> "KeyedVectors":
    """Skip-gram vectors. Each text is shuffled, so that all of it is a word's context."""
    from gensim.models import Word2Vec

    random, spellings = np.random.default_rng(seed), words.to_numpy(object)
    least, most = _WORDS_TO_TRAIN_ON
    order = random.permutation(matrix.shape[0])
    order = order[: 1 + np.searchsorted(matrix.sum(axis=1)[order].cumsum(), most)]
    sentences = []
    for start, stop in zip(matrix.indptr[order], matrix.indptr[order + 1], strict=True):
        ids = np.repeat(matrix.indices[start:stop], matrix.data[start:stop].astype(int))
        sentences.append(spellings[random.permutation(ids)].tolist())
    epochs = int(np.clip(least / sum(map(len, sentences)), 3, 200))
    # With several workers, no two runs are alike.
    settings = {"sg": 1, "min_count": 1, "workers": 1, "epochs": epochs, "seed": seed}
    trained = Word2Vec(sentences, vector_size=_CORPUS_DIMENSIONS, **settings).wv
    return keyed_vectors(trained.index_to_key, trained.vectors, "trained on the corpus")


def _adapted(vectors: np.ndarray, matrix: csr_array, n_topics: int) -> np.ndarray:
    """Fit general vectors to a corpus, whose texts all have a word.

    Rare words weigh more. Each word moves towards the texts that use it, the more so the more
    of them there are, so that a word takes the sense that it has here.
    """
    n_texts = np.bincount(matrix.indices, minlength=matrix.shape[1])
    weights = np.sqrt(np.log1p(matrix.shape[0] / np.maximum(n_texts, 1))).astype(np.float32)
    general = _evened(vectors, n_texts * weights, n_topics)
    texts = embed(matrix, general * weights[:, None], adapted=True)
    texts -= np.average(texts, axis=0, weights=np.diff(matrix.indptr))
    local = unit_rows(general + damped(matrix).T @ texts)
    return _evened(local, n_texts * weights, n_topics) * weights[:, None]


def _evened(vectors: np.ndarray, weights: np.ndarray, n_topics: int) -> np.ndarray:
    """Centred unit vectors whose leading directions vary equally.

    Otherwise the strongest, which mostly encode frequency and style, would be cut into many
    topics. Weaker directions than the topics need are noise, and are not raised.
    """
    shares = (weights / weights.sum()).astype(np.float32)
    centred = vectors - shares @ vectors
    variances, directions = np.linalg.eigh((centred.T * shares) @ centred)
    floor = max(variances[-min(n_topics, len(variances))], 1e-3 * variances[-1], 1e-30)
    scaled = directions * np.sqrt(floor / np.maximum(variances, floor))
    return unit_rows(centred @ scaled.astype(np.float32))
