"""A ridge logistic model on the raw outputs, for what one weight a source cannot express.

An input is the probability that a source gives to a class; the last is a constant 1. The
coefficients are by input and class, flattened.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from services.fusion.decoder import Decoder
from services.fusion.learning.descent import minimise
from services.fusion.outputs import NO_VECTOR, Outputs
from services.linear.rows import Rows, entries
from services.numerics.arrays import Doubles, Ids
from services.numerics.kernels import kernel
from services.numerics.softmax import normalise

_CONVERGED = 0.05  # nats


class Stacking(NamedTuple):
    """Labelled items to fit."""

    inputs: Rows
    labels: Ids
    log_prior: Doubles
    penalties: Doubles
    """For each coefficient, the inverse of its prior variance."""

    @classmethod
    def of(cls, outputs: Outputs, labels: Ids, prior: Doubles, shares: Doubles) -> "Stacking":
        penalties = np.append(np.repeat(1 / shares, len(prior) ** 2), np.ones(len(prior)))
        return cls(_inputs(outputs, len(shares)), labels, np.log(prior), penalties)


def fit_stacker(stacking: Stacking, items: Ids, start: Doubles) -> Doubles:
    return minimise(partial(penalised_loss, stacking, items), start, _CONVERGED)


def blend(decoder: Decoder, stacking: Stacking, coefficients: Doubles, part: float) -> Decoder:
    """The decoder whose logits are the stacker's to this part, and `decoder`'s for the rest."""
    sources, classes, levels, _ = decoder.table.shape
    rows = part * coefficients[:-classes].reshape(sources, classes, classes)
    bias = (1 - part) * decoder.bias + part * (stacking.log_prior + coefficients[-classes:])
    table, mixing = (1 - part) * decoder.table, (1 - part) * decoder.mixing
    table[:, :, 0] += rows
    if levels > 1:
        mixing += rows
    return Decoder(bias, table, decoder.edges, (1 - part) * decoder.sharpness, mixing)


@kernel
def _inputs(outputs: Outputs, source_count: int) -> Rows:
    items, classes = len(outputs.starts) - 1, outputs.probabilities.shape[1]
    room = items + len(outputs.sources) * classes
    starts = np.zeros(items + 1, np.int64)
    columns, values = np.empty(room, np.uint32), np.ones(room, np.float32)
    size = 0
    for item in range(items):
        for output in range(outputs.starts[item], outputs.starts[item + 1]):
            vector = outputs.vectors[output]
            for k in range(classes):
                is_bare = vector == NO_VECTOR
                p = k == outputs.stated[output] if is_bare else outputs.probabilities[vector, k]
                if p > 0:
                    columns[size], values[size] = outputs.sources[output] * classes + k, p
                    size += 1
        columns[size] = source_count * classes
        size += 1
        starts[item + 1] = size
    return Rows(starts, columns[:size], values[:size], source_count * classes + 1)


@kernel
def stacker_logits(stacking: Stacking, items: Ids, coefficients: Doubles) -> Doubles:
    starts, columns, values, width = stacking.inputs
    matrix = coefficients.reshape(width, -1)
    logits = np.empty((len(items), len(stacking.log_prior)))
    for row, item in enumerate(items):
        for y, logit in enumerate(stacking.log_prior):
            for entry in entries(starts, item):
                logit += values[entry] * matrix[columns[entry], y]
            logits[row, y] = logit
    return logits


@kernel
def penalised_loss(
    stacking: Stacking, items: Ids, coefficients: Doubles
) -> tuple[float, Doubles, Doubles]:
    """The log-loss plus the ridge, its gradient, and the diagonal of its Hessian."""
    starts, columns, values, width = stacking.inputs
    loss, gradient, curvature = 0.0, np.empty(len(coefficients)), stacking.penalties.copy()
    for at, coefficient in enumerate(coefficients):
        gradient[at] = stacking.penalties[at] * coefficient
        loss += gradient[at] * coefficient / 2
    slopes, bends = gradient.reshape(width, -1), curvature.reshape(width, -1)
    posteriors = stacker_logits(stacking, items, coefficients)
    for row, item in enumerate(items):
        posterior, label = posteriors[row], stacking.labels[item]
        normalise(posterior)
        loss -= math.log(posterior[label] + 1e-300)
        for y, p in enumerate(posterior):
            miss, variance = p - (y == label), p * (1.0 - p)
            for entry in entries(starts, item):
                slopes[columns[entry], y] += values[entry] * miss
                bends[columns[entry], y] += values[entry] ** 2 * variance
    return loss, gradient, curvature
