"""How often a topic's words occur together."""

from typing import Any

import numpy as np
import pandas as pd

from storylab.text.counts import WordCounts


class _Occurrences:
    """gensim's accumulator, from one sparse product instead of a pass in Python over the texts."""

    def __init__(self, counts: WordCounts, words: pd.Index) -> None:
        columns = counts.words.get_indexer(words)
        [seen] = np.nonzero(columns >= 0)
        present = counts.matrix[:, columns[seen]]
        present.data = np.ones(present.nnz)
        self.together = (present.T @ present).tocsr()
        self.places = dict(zip(words[seen], range(len(seen)), strict=True))
        self.num_docs = np.count_nonzero(np.diff(counts.matrix.indptr))

    def of(self, words: list[str]) -> "_Occurrences":
        """Get ready for the pairs of these words."""
        seen = [word for word in words if word in self.places]
        places = [self.places[word] for word in seen]
        self.rows = dict(zip(seen, range(len(seen)), strict=True))
        self.cells = self.together[places][:, places].toarray()
        return self

    def __getitem__(self, key: Any) -> float:
        a, b = key if isinstance(key, tuple) else (key, key)
        if a in self.rows and b in self.rows:
            return float(self.cells[self.rows[a], self.rows[b]])
        # A word that held-out texts lack counts as seen once, alone. Skipping it would flatter.
        return float(a == b)


def npmi(top_words: pd.DataFrame, counts: WordCounts) -> pd.Series:
    """Each topic's mean normalised PMI over its pairs of words, with a whole text as the window."""
    from gensim.topic_coherence.direct_confirmation_measure import log_ratio_measure

    occurrences = _Occurrences(counts, pd.Index(top_words["word"].unique()))

    def of_topic(column: pd.Series) -> float:
        words = column.tolist()
        pairs = [(a, b) for index, a in enumerate(words) for b in words[:index]]
        if not pairs or not occurrences.num_docs:
            return np.nan
        [value] = log_ratio_measure([pairs], occurrences.of(words), normalize=True)
        return float(value)

    return top_words.groupby("topic")["word"].apply(of_topic).astype(float)
