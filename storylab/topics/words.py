"""Which words describe a topic, and which topics are about nothing."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import entr

from storylab.topics.embedding import row_blocks

MOST_WORDS = 100
# At 1 the score is the word's share of the G statistic, and common words head many topics.
_LIFT_POWER = 1.25
_COMMONEST_WORDS = 100
# Normalised entropy over topics: as even as a word that half of 50 topics use alike.
_EVEN_SPREAD = 0.82
_FUNCTION_SHARE = 0.7


def texts_by_group(matrix: csr_array, groups: np.ndarray, n_groups: int) -> csr_array:
    """Groups by words: how many of a group's texts have the word. Group -1 is left out."""
    total = csr_array((n_groups, matrix.shape[1]), dtype=np.float32)
    for block in row_blocks(matrix):
        own, groups = np.split(groups, [block.shape[0]])
        [rows] = np.nonzero(own >= 0)
        cells = np.ones(len(rows), np.float32), (own[rows].astype(np.int32), rows.astype(np.int32))
        block.data = np.ones_like(block.data)
        total = total + csr_array(cells, (n_groups, block.shape[0])) @ block
    return total


def distinctiveness(n_texts: np.ndarray) -> np.ndarray:
    """High for a word that many of a topic's texts have, and far more of them than of others."""
    expected = np.outer(n_texts.sum(axis=1), n_texts.sum(axis=0) / max(n_texts.sum(), 1))
    log_lift = np.log(np.divide(n_texts, expected, np.ones(n_texts.shape), where=n_texts > 0))
    scores = n_texts * np.sign(log_lift) * np.abs(log_lift) ** _LIFT_POWER
    return np.where(n_texts > 0, scores, -np.inf)


def ranked_words(scores: np.ndarray, words: pd.Index) -> pd.DataFrame:
    """Each topic's best words, with ties in alphabetical order. A score of -inf hides a word."""
    tables = [pd.DataFrame({"topic": 0, "rank": 0, "word": words[:0]})]
    for topic, row in enumerate(scores if len(words) else []):
        last = -min(MOST_WORDS, len(row))
        [best] = np.nonzero((row >= np.partition(row, last)[last]) & np.isfinite(row))
        best = best[words[best].argsort()]
        best = best[np.argsort(-row[best], kind="stable")[:MOST_WORDS]]
        ranks = np.arange(1, len(best) + 1)
        tables.append(pd.DataFrame({"topic": topic, "rank": ranks, "word": words[best]}))
    return pd.concat(tables, ignore_index=True)


def function_word_topics(n_texts: np.ndarray, is_stopword: np.ndarray) -> list[int]:
    """Topics whose texts differ from the rest mostly in their function words.

    Those are the stopwords, and the corpus's own: its commonest words, if most topics use them.
    """
    filled = n_texts[n_texts.any(axis=1)]
    if len(filled) < 2:
        return []
    commonest = np.argsort(-filled.sum(axis=0), kind="stable")[:_COMMONEST_WORDS]
    rates = filled[:, commonest] / filled.sum(axis=1, keepdims=True)
    spread = entr(rates / np.maximum(rates.sum(axis=0), 1e-30)).sum(axis=0) / np.log(len(filled))
    is_function = is_stopword.copy()
    is_function[commonest[spread >= _EVEN_SPREAD]] = True
    scores = np.maximum(distinctiveness(n_texts), 0)
    best = np.argsort(-scores, axis=1, kind="stable")[:, :10]
    scores = np.take_along_axis(scores, best, axis=1)
    mostly = (scores * is_function[best]).sum(axis=1) > _FUNCTION_SHARE * scores.sum(axis=1)
    return np.flatnonzero(mostly).tolist()
