"""The gate: a small network that reads the history and says how far to trust each member.

p(w | h) = sum_j weight_j(h) share_j(w, h) / sum_j weight_j(h) (1 - rest_j(h))

The shares of member j sum to 1 - rest_j over the words, so p sums to 1 whatever the weights.
"""

from typing import NamedTuple

import numpy as np

from services.language_model.engine.exponential import bounded_exp
from services.language_model.engine.histories import BOUNDARY, MAX_ORDER
from services.language_model.engine.levels import Evidence
from services.language_model.engine.smoothing import NOTES_PER_NAT
from services.numerics.arrays import Doubles, Floats, Ids
from services.numerics.kernels import kernel

HIDDEN_UNITS = 32
_SIZE_SCALE = np.float32(1 / (3 * NOTES_PER_NAT))


class Gate(NamedTuple):
    """Two layers, each (outputs, inputs + 1) with the bias last."""

    hidden: Floats
    output: Floats


def input_count(members: int) -> int:
    return 2 * members + MAX_ORDER - 1


@kernel
def gate_inputs(evidence: Evidence, history: Ids) -> Floats:
    """Each member's rest and size, and which of the last places lie before the sentence."""
    members, words = evidence.rests.shape
    inputs = np.empty((2 * members + MAX_ORDER - 1, words), np.float32)
    for member in range(members):
        for word in range(words):
            inputs[member, word] = 2 * evidence.rests[member, word] - 1
        for word in range(words):
            inputs[members + member, word] = evidence.sizes[member, word] * _SIZE_SCALE - 1
    for back in range(1, MAX_ORDER):
        for word in range(words):
            inputs[2 * members + back - 1, word] = history[back, word] == BOUNDARY
    return inputs


@kernel
def forward(gate: Gate, inputs: Floats) -> tuple[Floats, Floats]:
    """The hidden units and the members' weights, a column for each word."""
    hidden = _layer(gate.hidden, inputs)
    for unit in range(hidden.shape[0]):
        for word in range(hidden.shape[1]):
            hidden[unit, word] = max(hidden[unit, word], np.float32(0))
    weights = _layer(gate.output, hidden)
    for member in range(weights.shape[0]):
        for word in range(weights.shape[1]):
            weights[member, word] = bounded_exp(weights[member, word])
    return hidden, weights


@kernel
def gated(gate: Gate, evidence: Evidence, history: Ids) -> Doubles:
    _, weights = forward(gate, gate_inputs(evidence, history))
    members, words = weights.shape
    given, available = np.zeros(words), np.zeros(words)
    for member in range(members):
        for word in range(words):
            weight = np.float64(weights[member, word])
            given[word] += weight * evidence.shares[member, word]
            available[word] += weight * (1 - evidence.rests[member, word])
    for word in range(words):
        given[word] /= available[word]
    return given


@kernel(fastmath={"contract"})
def _layer(weights: Floats, inputs: Floats) -> Floats:
    """weights @ inputs + bias. Unlike BLAS, a word's result does not depend on its batch."""
    count, words = inputs.shape
    outputs = np.empty((len(weights), words), np.float32)
    for unit in range(len(weights)):
        weight, output = weights[unit], outputs[unit]
        for word in range(words):
            output[word] = weight[count]
        for row in range(0, count - 3, 4):  # Four at a time, as storing costs more than adding.
            a, b, c, d = weight[row], weight[row + 1], weight[row + 2], weight[row + 3]
            for word in range(words):
                pair = output[word] + a * inputs[row, word] + b * inputs[row + 1, word]
                output[word] = pair + c * inputs[row + 2, word] + d * inputs[row + 3, word]
        for row in range(count - count % 4, count):
            for word in range(words):
                output[word] += weight[row] * inputs[row, word]
    return outputs
