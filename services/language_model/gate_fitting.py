"""Fitting the gate to held-out text, by Adam on the log-likelihood."""

import numpy as np
from threadpoolctl import threadpool_limits

from services.language_model.gate import HIDDEN_UNITS, Gate, forward, gate_inputs, input_count
from services.language_model.histories import Ids
from services.language_model.levels import Evidence
from services.language_model.smoothing import Floats

_EPOCHS = 8
_BATCH = 256
_STEP = 0.01
_MOMENTUM, _MEMORY = 0.9, 0.999


def untrained_gate(members: int, random: np.random.Generator) -> Gate:
    """A gate that trusts all members alike."""
    inputs = input_count(members)
    hidden = random.normal(0, inputs**-0.5, (HIDDEN_UNITS, inputs + 1))
    return Gate(hidden.astype(np.float32), np.zeros((members, HIDDEN_UNITS + 1), np.float32))


def fit_gate(evidence: Evidence, history: Ids, random: np.random.Generator) -> Gate:
    members, words = evidence.shares.shape
    gate = untrained_gate(members, random)
    columns = gate_inputs(evidence, history), evidence.shares, 1 - evidence.rests
    batches = [
        tuple(array.take(batch, axis=1) for array in columns)
        for batch in np.array_split(random.permutation(words), words // _BATCH + 1)
    ]
    schedule = np.concatenate([random.permutation(len(batches)) for _ in range(_EPOCHS)])
    means = [np.zeros_like(layer) for layer in gate]
    squares = [np.zeros_like(layer) for layer in gate]
    with threadpool_limits(1):  # More threads would be slower here, and could change the sums.
        for step, batch in enumerate(schedule.tolist(), 1):
            rate = _STEP * (1 - step / len(schedule))
            rate *= (1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step)
            slopes = gradient(gate, *batches[batch])
            for layer, slope, mean, square in zip(gate, slopes, means, squares, strict=True):
                mean += (1 - _MOMENTUM) * (slope - mean)
                square += (1 - _MEMORY) * (slope**2 - square)
                layer += rate * mean / (np.sqrt(square) + 1e-6)
    return gate


def gradient(gate: Gate, inputs: Floats, shares: Floats, masses: Floats) -> Gate:
    """Of the sum of log p over a batch. `masses` is 1 - rests."""
    hidden, weights = forward(gate, inputs)
    given, available = weights * shares, weights * masses
    at_output = given / given.sum(axis=0) - available / available.sum(axis=0)
    at_hidden = (gate.output[:, :-1].T @ at_output) * (hidden > 0)
    return Gate(_layer_gradient(at_hidden, inputs), _layer_gradient(at_output, hidden))


def _layer_gradient(at_outputs: Floats, inputs: Floats) -> Floats:
    return np.column_stack([at_outputs @ inputs.T, at_outputs.sum(axis=1)])
