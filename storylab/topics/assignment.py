"""Texts through a fitted network, a block at a time, so that their vectors are never all held."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from storylab.chunks import map_chunks
from storylab.topics.documents import Documents
from storylab.topics.embedding import Lexicon, embed_block, row_blocks
from storylab.topics.network import Network, unit_rows

NO_TOPIC = -1
# From a network, its inputs and their logits, to a row for each text.
Measure = Callable[[Network, np.ndarray, np.ndarray], np.ndarray]


def per_text(
    measure: Measure,
    documents: Documents,
    network: Network,
    rectify: bool,
    lexicon: Lexicon | None,
    centre: np.ndarray | None,
) -> np.ndarray:
    blocks: list[Any]
    if lexicon is not None and documents.embeddings is None:
        columns, vectors = lexicon.table_for(documents.counts)
        prepare = partial(embed_block, vectors, lexicon.adapted, columns=columns)
        blocks = row_blocks(documents.counts.matrix)
    else:
        prepare, blocks = partial(_centred, centre), documents.blocks_like(centre)
    work = partial(_measure_block, measure, network, rectify, prepare)
    with threadpool_limits(1, "blas"):
        return np.concatenate(list(map_chunks(work, blocks, "Assigning topics")))


def _centred(centre: Any, block: np.ndarray) -> np.ndarray:
    return unit_rows(block - centre) * block.any(axis=1, keepdims=True)


def _measure_block(
    measure: Measure, network: Network, rectify: bool, prepare: Any, block: Any
) -> np.ndarray:
    inputs = prepare(block)
    return measure(network, inputs, network.logits(inputs, rectify))


def weights_of(_: Network, inputs: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return softmax(logits.astype(float), axis=1) * inputs.any(axis=1, keepdims=True)


def label_of(_: Network, inputs: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return np.where(inputs.any(axis=1), logits.argmax(axis=1), NO_TOPIC)


def label_and_cosine_of(network: Network, inputs: np.ndarray, logits: np.ndarray) -> np.ndarray:
    labels = label_of(network, inputs, logits)
    cosines = (unit_rows(inputs) * unit_rows(network.dictionary)[labels]).sum(axis=1)
    return np.column_stack([labels, cosines])
