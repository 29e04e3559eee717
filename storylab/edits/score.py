"""USER and ROUGE for a frame of edits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from storylab.chunks import map_chunks
from storylab.edits import ngrams, subsequences
from storylab.edits.pairs import Chunk, Pairs, split_into_chunks, stopword_texts, tokenize_pairs
from storylab.edits.user import User, stopword_name
from storylab.errors import InputError, check_choice
from storylab.stats.columns import as_list, signed
from storylab.text.utf8 import Texts

NGRAM_ORDERS = {"rouge1": 1, "rouge2": 2, "rouge3": 3, "rouge4": 4}
METRICS = ("user", *NGRAM_ORDERS, "rougeL", "rougeLsum", "rougeW")
PARTS = ("precision", "recall", "f1")

PrecisionRecall = tuple[np.ndarray, np.ndarray]


def score_edits(
    edits: pd.DataFrame,
    metrics: str | Sequence[str] = ("user", "rouge1", "rouge2", "rougeL"),
    stopwords: Iterable[str] | None = None,
    variant: str = "exact",
    *,
    rouge_stopwords: bool | Iterable[str] = False,
    rouge_w_weight: float = 1.2,
    token_counts: bool = False,
) -> pd.DataFrame:
    """Score how much of each ``generated`` text survives in its ``edited`` text.

    Precision is the share of the generated text that was kept; STORIUM's "USER" is
    ``100 * user_precision``. Recall is the share of the edited text that was generated.
    An empty or missing text scores 0. Checked against difflib and rouge-score.

    Args:
        metrics: any of user, rouge1 to rouge4, rougeL, rougeLsum (lines are its sentences)
            and rougeW (as Lin 2004 defines it).
        stopwords: replaces USER's list. A matching block of stopwords alone does not count.
        variant: ``"storium"`` gives USER the platform's tokens, autojunk and stopwords, to
            compare with its published figures. ROUGE keeps storylab's tokens.
        rouge_stopwords: words to remove before ROUGE; ``True`` removes USER's list.
        token_counts: add ``generated_tokens`` and ``edited_tokens``.

    Returns:
        The input's index, with ``<metric>_precision``, ``_recall`` and ``_f1``, each 0 to 1.
    """
    metrics = as_list(metrics)
    for metric in metrics or [""]:
        check_choice("metric", metric, METRICS)
    if not 1 <= rouge_w_weight <= 10:
        raise InputError(f"rouge_w_weight must be from 1 to 10, not {rouge_w_weight}.")
    user = User.configure(stopwords, variant)
    removed = None
    if isinstance(rouge_stopwords, Iterable):
        removed = stopword_texts(rouge_stopwords)
    elif rouge_stopwords:
        removed = user.stopwords
    scorer = _Scorer(metrics, user, removed, rouge_w_weight)

    chunks = split_into_chunks(edits)
    names = [f"{metric}_{part}" for metric in metrics for part in PARTS]
    values = np.empty((len(names) + 2, len(edits)))
    for chunk, block in zip(chunks, map_chunks(scorer, chunks, "Scoring edits"), strict=True):
        values[:, chunk.start : chunk.start + block.shape[1]] = block
    scores = pd.DataFrame(values[:-2].T, index=edits.index, columns=names, copy=False)
    if token_counts:
        scores[["generated_tokens", "edited_tokens"]] = values[-2:].T.astype(np.int64)
    return signed(
        scores,
        user=variant,
        stopwords=stopword_name(stopwords, variant),
        rouge_stopwords="kept" if removed is None else "removed",
        rouge_w_weight=rouge_w_weight if "rougeW" in metrics else None,
    )


@dataclass(frozen=True)
class _Scorer:
    metrics: list[str]
    user: User
    removed: Texts | None
    weight: float

    def __call__(self, chunk: Chunk) -> np.ndarray:
        """A row for each metric's three parts, then two of token counts."""
        shares: dict[str, PrecisionRecall] = {}
        pairs = None
        if "user" in self.metrics:
            alignment = self.user.align(chunk)
            pairs = alignment.pairs
            shares["user"] = _shares(alignment.totals, pairs)
        wants_rouge = self.metrics != ["user"]
        if pairs is None or (wants_rouge and (self.user.like_platform or self.removed)):
            for_rouge = tokenize_pairs(chunk, self.removed or self.user.stopwords)
            pairs = pairs or for_rouge
        else:
            for_rouge = pairs
        if wants_rouge:
            shares.update(self._rouge(for_rouge.without_stopwords() if self.removed else for_rouge))

        rows = []
        for metric in self.metrics:
            precision, recall = shares[metric]
            rows += [precision, recall, _ratio(2 * precision * recall, precision + recall)]
        return np.array([*rows, np.diff(pairs.generated), np.diff(pairs.edited)])

    def _rouge(self, pairs: Pairs) -> Iterator[tuple[str, PrecisionRecall]]:
        texts, n_ids = (pairs.ids, pairs.generated, pairs.edited), len(pairs.is_stopword)
        if orders := {name: n for name, n in NGRAM_ORDERS.items() if name in self.metrics}:
            shared = ngrams.shared_ngrams(*texts, n_ids, max(orders.values()))
            for name, order in orders.items():
                yield name, _shares(shared[order - 1], pairs, order)
        if "rougeL" in self.metrics:
            yield "rougeL", _shares(subsequences.lcs_lengths(*texts, n_ids), pairs)
        if "rougeLsum" in self.metrics:
            lengths = subsequences.union_lcs_lengths(*texts, n_ids, pairs.line_numbers())
            yield "rougeLsum", _shares(lengths, pairs)
        if "rougeW" in self.metrics:
            sizes = np.diff(pairs.generated), np.diff(pairs.edited)
            worth = np.arange(np.max(sizes) + 1.0) ** self.weight
            scores = subsequences.weighted_lcs_scores(*texts, worth)
            precision, recall = (_ratio(scores, worth[n]) ** (1 / self.weight) for n in sizes)
            yield "rougeW", (precision, recall)


def _shares(matched: np.ndarray, pairs: Pairs, order: int = 1) -> PrecisionRecall:
    return (
        _ratio(matched, np.diff(pairs.generated) - (order - 1)),
        _ratio(matched, np.diff(pairs.edited) - (order - 1)),
    )


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, 1)
