"""The one form that every method takes: a score for each class, to which each output adds."""

import math
from typing import NamedTuple

import numpy as np

from services.fusion.outputs import NO_VECTOR, Outputs
from services.numerics.arrays import Doubles
from services.numerics.kernels import kernel

LEVELS = 4
"""Level 0 is a bare class; 1 to 3 are the terciles of a source's top probability."""
FLOOR = 1e-4
"""No probability counts as less: sources round theirs, and are often too sure."""


class Decoder(NamedTuple):
    """score(y) = bias[y] + the sum of what `add_output` gives for each output."""

    bias: Doubles
    table: Doubles
    """By source, stated class, level and class y. One level, if no source gave probabilities."""
    edges: Doubles
    """For each source, the two top probabilities that part its terciles."""
    sharpness: Doubles
    """For each source, the factor of log p(y)."""
    mixing: Doubles
    """By source, class k and class y, the factor of p(k). No k, if there is one level."""

    @classmethod
    def of_table(cls, bias: Doubles, table: Doubles) -> "Decoder":
        """One that reads stated classes only, from a table by source, stated class and y."""
        sources, classes, _ = table.shape
        edges, mixing = np.zeros((sources, 2)), np.zeros((sources, 0, classes))
        return cls(bias, table[:, :, None].copy(), edges, np.zeros(sources), mixing)


@kernel(inline="always")
def add_output(decoder: Decoder, outputs: Outputs, output: int, scores: Doubles) -> None:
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
def contributions(decoder: Decoder, outputs: Outputs) -> Doubles:
    """What each output adds to each class."""
    added = np.zeros((len(outputs.sources), len(decoder.bias)))
    for output in range(len(added)):
        add_output(decoder, outputs, output, added[output])
    return added


@kernel
def decode(decoder: Decoder, outputs: Outputs) -> Doubles:
    """The score of each item and class."""
    scores = np.empty((len(outputs.starts) - 1, len(decoder.bias)))
    for item in range(len(scores)):
        row = scores[item]
        for y in range(len(row)):
            row[y] = decoder.bias[y]
        for output in range(outputs.starts[item], outputs.starts[item + 1]):
            add_output(decoder, outputs, output, row)
    return scores
