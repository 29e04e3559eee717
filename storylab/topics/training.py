"""Starting and training the network."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.cluster import kmeans_plusplus
from tqdm import tqdm

from storylab.chunks import QUIET_SECONDS
from storylab.topics.network import Batch, Network, loss_and_gradient, unit_rows

SHORT_RUN_BATCHES = 200
_CLUSTER_ROUNDS = 25
# Small corpora can afford several starts, and need them most.
_CELLS_FOR_STARTS, _MOST_STARTS = 1_000_000, 8
_ADAM_DECAYS = 0.9, 0.999


class Schedule(NamedTuple):
    rectify: bool
    dropout: float
    orthogonality: float
    n_negatives: int
    learning_rate: float
    batch_size: int
    n_epochs: int | None
    held_out: float


def cluster_centres(
    inputs: np.ndarray, weights: np.ndarray, n_topics: int, random: np.random.Generator
) -> np.ndarray:
    """Spherical k-means. scikit-learn's measures distance, and a topic is a direction."""
    points = unit_rows(inputs)
    n_starts = int(np.clip(_CELLS_FOR_STARTS / len(points) / n_topics, 1, _MOST_STARTS))
    seeds = random.integers(2**31, size=n_starts)
    return max((_cluster(points, weights, n_topics, s) for s in seeds), key=lambda run: run[0])[1]


def _cluster(
    points: np.ndarray, weights: np.ndarray, n_topics: int, seed: int
) -> tuple[float, np.ndarray]:
    centres = kmeans_plusplus(points, n_topics, sample_weight=weights, random_state=seed)[0]
    labels, rows = np.full(len(points), -1), np.arange(len(points) + 1)
    for _ in range(_CLUSTER_ROUNDS):
        cosines = points @ centres.T
        earlier, labels = labels, cosines.argmax(axis=1)
        fits = cosines[rows[:-1], labels]
        if (empty := np.flatnonzero(np.bincount(labels, minlength=n_topics) == 0)).size:
            labels[np.argsort(fits, kind="stable")[: len(empty)]] = empty
        if np.array_equal(labels, earlier):
            break
        centres = unit_rows(csr_array((weights, labels, rows), (len(points), n_topics)).T @ points)
    return float(weights @ fits), centres


def train(
    network: Network,
    inputs: np.ndarray,
    weights: np.ndarray,
    schedule: Schedule,
    random: np.random.Generator,
) -> tuple[Network, pd.DataFrame]:
    """Run Adam. Returns the network and each epoch's loss."""
    n_training = len(inputs) - int(schedule.held_out * len(inputs))
    # Negatives have their own stream, so that runs which differ otherwise hold out the same loss.
    contrasts = _contrasts(inputs, n_training, schedule.n_negatives, random.spawn(1)[0])
    held = slice(n_training, None)
    held_out = Batch(inputs[held], contrasts[held], weights[held] / max(weights[held].sum(), 1))
    # The layers become views of one vector, which Adam updates at once.
    values = np.concatenate([part.ravel() for part in network])
    flat_parts = np.split(values, np.cumsum([part.size for part in network])[:-1])
    network = Network(*map(np.reshape, flat_parts, (part.shape for part in network)))
    mean, square, step = np.zeros_like(values), np.zeros_like(values), 0
    shape = schedule.rectify, schedule.orthogonality
    history = []
    for epoch, batches in enumerate(_epochs(n_training, schedule, random), start=1):
        losses = []
        for rows in batches:
            masks = _dropout(len(rows), network, schedule.dropout, random)
            batch = Batch(inputs[rows], contrasts[rows], weights[rows] / weights[rows].sum(), masks)
            loss, gradients = loss_and_gradient(network, batch, *shape)
            losses.append(loss)
            gradient, step = np.concatenate([part.ravel() for part in gradients]), step + 1
            mean += (1 - _ADAM_DECAYS[0]) * (gradient - mean)
            square += (1 - _ADAM_DECAYS[1]) * (gradient**2 - square)
            mean_fill, square_fill = (1 - decay**step for decay in _ADAM_DECAYS)
            rate = schedule.learning_rate / mean_fill
            values -= rate * mean / (np.sqrt(square / square_fill) + 1e-8)
        held_loss = loss_and_gradient(network, held_out, *shape)[0] if len(held_out[0]) else np.nan
        history.append((epoch, np.mean(losses), held_loss))
    return network, pd.DataFrame(history, columns=["epoch", "loss", "held_out_loss"])


def _contrasts(
    inputs: np.ndarray, n_training: int, n_negatives: int, random: np.random.Generator
) -> np.ndarray:
    negatives = np.zeros_like(inputs)
    for _ in range(n_negatives):
        negatives += inputs[random.integers(n_training, size=len(inputs))]
    return unit_rows(negatives) - unit_rows(inputs)


def _epochs(n: int, schedule: Schedule, random: np.random.Generator) -> Iterator[list[np.ndarray]]:
    per_epoch = -(-n // schedule.batch_size)
    total = SHORT_RUN_BATCHES if schedule.n_epochs is None else schedule.n_epochs * per_epoch
    for done in tqdm(range(0, total, per_epoch), "Training", delay=QUIET_SECONDS, leave=False):
        yield np.array_split(random.permutation(n), per_epoch)[: total - done]


def _dropout(
    n: int, network: Network, rate: float, random: np.random.Generator
) -> tuple[np.ndarray | float, ...]:
    dimensions, hidden = network.first.shape
    return tuple(
        (random.random((n, width), np.float32) >= rate) / np.float32(1 - rate) if rate else 1.0
        for width in (dimensions, hidden, dimensions)
    )
