"""What a topic model is given: texts, embeddings or both."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from storylab.errors import InputError
from storylab.readers.corpus import Corpus
from storylab.text.counts import WordCounts, count_words, text_array
from storylab.topics.embedding import ROWS_PER_CHUNK

Texts: TypeAlias = "Iterable[str] | Corpus | WordCounts | np.ndarray | Documents"


class Documents(NamedTuple):
    texts: pa.ChunkedArray | None
    counts: WordCounts | None
    embeddings: np.ndarray | None
    stories: np.ndarray | None = None  # numbered from 0

    @classmethod
    def of(
        cls, given: Texts, embeddings: np.ndarray | None = None, challenges: bool = False
    ) -> "Documents":
        """A corpus stands for its entries and, with ``challenges``, their challenge cards."""
        if isinstance(given, Documents):
            return given
        if embeddings is None and _is_matrix(given):
            return cls(None, None, _checked(given))
        stories = None
        if isinstance(given, Corpus):
            rows = given.documents() if challenges and embeddings is None else given.entries
            given, stories = rows["text"], pd.factorize(rows["story"])[0]
        texts = None if isinstance(given, WordCounts) else text_array(given)
        counts = count_words(cast(Any, given if texts is None else texts))
        if embeddings is not None and len(embeddings := _checked(embeddings)) != len(counts):
            raise InputError(f"{len(counts):,} texts have {len(embeddings):,} embeddings.")
        return cls(texts, counts, embeddings, stories)

    def counted(self) -> WordCounts:
        if self.counts is None:
            raise InputError("This needs the texts, and embeddings have no words.")
        return self.counts

    def blocks_like(self, centre: np.ndarray | None) -> list[np.ndarray]:
        """The embeddings in chunks, if they are of the kind that a model was fitted on."""
        if centre is None:
            raise InputError("The model was fitted on word vectors. Give it texts alone.")
        if self.embeddings is None or self.embeddings.shape[1] != len(centre):
            raise InputError(
                f"The model was fitted on embeddings of {len(centre)} dimensions. Give it those "
                "of these texts, as embeddings=."
            )
        return np.array_split(self.embeddings, 1 + len(self.embeddings) // ROWS_PER_CHUNK)


def _is_matrix(given: object) -> bool:
    if isinstance(given, pd.DataFrame):
        return all(map(pd.api.types.is_numeric_dtype, given.dtypes))
    return isinstance(given, np.ndarray) and given.ndim == 2 and given.dtype.kind in "fiu"


def _checked(embeddings: object) -> np.ndarray:
    try:
        matrix = np.asarray(embeddings, np.float32)
    except (ValueError, TypeError):
        matrix = np.empty(0, np.float32)
    if matrix.ndim != 2 or matrix.shape[1] < 2:
        raise InputError("Embeddings must be a dense matrix, with a row of numbers for each text.")
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise InputError(f"Embedding {finite.argmin()} is not finite. Zeros mark an empty text.")
    return matrix
