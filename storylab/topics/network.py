"""The encoder and dictionary, with their loss and its gradient."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

# The starting encoder multiplies each cosine by this, so that one or two topics get the weight.
_SHARPNESS = 20


class Network(NamedTuple):
    first: np.ndarray  # dimensions x hidden
    first_bias: np.ndarray
    second: np.ndarray  # hidden x dimensions
    second_bias: np.ndarray
    dictionary: np.ndarray  # topics x dimensions; rows are normalised on use

    @classmethod
    def random(
        cls, n_topics: int, dimensions: int, hidden: int, random: np.random.Generator
    ) -> "Network":
        """Uniform layers and an orthogonal dictionary, as in the paper."""
        layers = [
            random.uniform(-1, 1, shape) / np.sqrt(inputs)
            for inputs, outputs in [(dimensions, hidden), (hidden, dimensions)]
            for shape in [(inputs, outputs), (outputs,)]
        ]
        left, _, right = np.linalg.svd(random.normal(size=(n_topics, dimensions)), False)
        return cls(*(part.astype(np.float32) for part in [*layers, left @ right]))

    @classmethod
    def around(cls, centres: np.ndarray, hidden: int) -> "Network":
        """A network that gives each text to its nearest centre.

        relu(x) - relu(-x) is x, so pairs of hidden units pass the centres' span on unchanged.
        """
        basis = np.linalg.svd(centres, full_matrices=False)[2][: hidden // 2]
        signed = np.zeros((hidden, centres.shape[1]))
        signed[: 2 * len(basis)] = np.sqrt(_SHARPNESS) * np.concatenate([basis, -basis])
        parts = signed.T, np.zeros(hidden), signed, np.zeros(centres.shape[1]), centres
        return cls(*(np.ascontiguousarray(part, np.float32) for part in parts))

    def queries(self, inputs: np.ndarray, rectify: bool) -> np.ndarray:
        queries = np.maximum(inputs @ self.first + self.first_bias, 0) @ self.second
        queries += self.second_bias
        return np.maximum(queries, 0) if rectify else queries

    def logits(self, inputs: np.ndarray, rectify: bool) -> np.ndarray:
        return self.queries(inputs, rectify) @ unit_rows(self.dictionary).T


class Batch(NamedTuple):
    inputs: np.ndarray
    contrasts: np.ndarray  # the negative's direction less the input's
    weights: np.ndarray  # they sum to 1
    masks: tuple[np.ndarray | float, ...] = (1.0, 1.0, 1.0)  # dropout, already rescaled


def loss_and_gradient(
    network: Network, batch: Batch, rectify: bool, orthogonality: float
) -> tuple[float, Network]:
    """max(0, 1 + cos(r, negative) - cos(r, input)), plus the orthogonality penalty."""
    inputs = batch.inputs * batch.masks[0]
    hidden = inputs @ network.first + network.first_bias
    hidden_gate = (hidden > 0) * np.asarray(batch.masks[1], hidden.dtype)
    hidden *= hidden_gate
    queries = hidden @ network.second + network.second_bias
    query_gate = np.asarray(batch.masks[2], hidden.dtype) * (queries > 0 if rectify else True)
    queries *= query_gate
    rows = unit_rows(network.dictionary)
    mixture = softmax(queries @ rows.T, axis=1)
    rebuilt = mixture @ rows
    margins = 1 + _dots(unit_rows(rebuilt), batch.contrasts)
    overlap = rows @ rows.T - np.eye(len(rows), dtype=rows.dtype)
    weights = batch.weights[:, None] * (margins > 0)
    loss = np.sum(weights * margins) + orthogonality * np.sum(overlap**2)

    to_rebuilt = _through_unit_rows(rebuilt, weights * batch.contrasts)
    to_mixture = to_rebuilt @ rows.T
    to_logits = mixture * (to_mixture - _dots(mixture, to_mixture))
    to_rows = mixture.T @ to_rebuilt + to_logits.T @ queries + 4 * orthogonality * overlap @ rows
    to_queries = to_logits @ rows * query_gate
    to_hidden = to_queries @ network.second.T * hidden_gate
    return float(loss), Network(
        inputs.T @ to_hidden,
        to_hidden.sum(axis=0),
        hidden.T @ to_queries,
        to_queries.sum(axis=0),
        _through_unit_rows(network.dictionary, to_rows),
    )


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    """A row of zeros stays as it is."""
    return matrix / _lengths(matrix)


def _through_unit_rows(matrix: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    lengths = _lengths(matrix)
    return (gradient - matrix * (_dots(matrix, gradient) / lengths**2)) / lengths


def _lengths(matrix: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(_dots(matrix, matrix)), 1e-12)


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)[:, None]
