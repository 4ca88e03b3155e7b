"""Fitting the gate to held-out text, by Adam on the log-likelihood."""

import numpy as np
from threadpoolctl import threadpool_limits

from services.language_model.engine.gate import (
    HIDDEN_UNITS,
    Gate,
    forward,
    gate_inputs,
    input_count,
)
from services.language_model.engine.levels import Evidence
from services.numerics.adam import Parameter, corrected_rate, update
from services.numerics.arrays import Floats, Ids

_EPOCHS = 8
_BATCH = 256
_STEP = 0.01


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
    parameters = [Parameter.of(layer) for layer in gate]
    with threadpool_limits(1):  # More threads would be slower here, and could change the sums.
        for step, batch in enumerate(schedule.tolist(), 1):
            rate = corrected_rate(_STEP * (1 - step / len(schedule)), step)
            slopes = gradient(gate, *batches[batch])
            for layer, slope, parameter in zip(gate, slopes, parameters, strict=True):
                unpadded = np.s_[:, : layer.shape[1]]
                parameter.gradient[unpadded] = -slope
                update(parameter, rate)
                layer[:] = parameter.values[unpadded]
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
