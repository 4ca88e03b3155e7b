"""The one form that every method takes: a score for each class, to which each output adds."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.fusion.outputs import NO_VECTOR, Floats, Indices, Outputs
from services.kernels import kernel

LEVELS = 4
"""Level 0 is a bare class; 1 to 3 are the terciles of a source's top probability."""
FLOOR = 1e-4
"""No probability counts as less: sources round theirs, and are often too sure."""


class Decoder(NamedTuple):
    """score(y) = bias[y] + the sum of what `add_output` gives for each output."""

    bias: Floats
    table: Floats
    """By source, stated class, level and class y. One level, if no source gave probabilities."""
    edges: Floats
    """For each source, the two top probabilities that part its terciles."""
    sharpness: Floats
    """For each source, the factor of log p(y)."""
    mixing: Floats
    """By source, class k and class y, the factor of p(k). No k, if there is one level."""

    @classmethod
    def of_table(cls, bias: Floats, table: Floats) -> "Decoder":
        """One that reads stated classes only, from a table by source, stated class and y."""
        sources, classes, _ = table.shape
        edges, mixing = np.zeros((sources, 2)), np.zeros((sources, 0, classes))
        return cls(bias, table[:, :, None].copy(), edges, np.zeros(sources), mixing)


@kernel(inline="always")
def add_output(decoder: Decoder, outputs: Outputs, output: int, scores: Floats) -> None:
    """Add table[source, stated, level] + sharpness log p + p mixing to the scores."""
    source, stated = outputs.sources[output], outputs.stated[output]
    vector = outputs.vectors[output]
    level = 0
    if vector != NO_VECTOR and decoder.table.shape[2] == LEVELS:
        top = outputs.probabilities[vector, stated]
        level = 1 + (top > decoder.edges[source, 0]) + (top > decoder.edges[source, 1])
        for k in range(len(scores)):
            p = float(outputs.probabilities[vector, k])
            scores[k] += decoder.sharpness[source] * math.log(max(p, FLOOR))
            if p > 0.0:
                for y in range(len(scores)):
                    scores[y] += p * decoder.mixing[source, k, y]
    for y in range(len(scores)):
        scores[y] += decoder.table[source, stated, level, y]


@kernel
def contributions(decoder: Decoder, outputs: Outputs) -> Floats:
    """What each output adds to each class."""
    added = np.zeros((len(outputs.sources), len(decoder.bias)))
    for output in range(len(added)):
        add_output(decoder, outputs, output, added[output])
    return added


@kernel
def decode(decoder: Decoder, outputs: Outputs) -> Floats:
    """The score of each item and class."""
    scores = np.empty((len(outputs.starts) - 1, len(decoder.bias)))
    for item in range(len(scores)):
        row = scores[item]
        for y in range(len(row)):
            row[y] = decoder.bias[y]
        for output in range(outputs.starts[item], outputs.starts[item + 1]):
            add_output(decoder, outputs, output, row)
    return scores


@kernel(inline="always")
def normalise(scores: Floats) -> None:
    """Softmax, in place."""
    top = scores[0]
    for score in scores:
        top = max(top, score)
    total = 0.0
    for y in range(len(scores)):
        scores[y] = math.exp(scores[y] - top)
        total += scores[y]
    for y in range(len(scores)):
        scores[y] /= total


@kernel
def softmax(logits: Floats) -> Floats:
    posterior = logits.copy()
    for item in range(len(posterior)):
        normalise(posterior[item])
    return posterior


def log_likelihood(logits: Floats, labels: Indices) -> float:
    right: NDArray[np.float64] = softmax(logits)[np.arange(len(labels)), labels]
    return float(np.log(right + 1e-300).sum())
