"""A ridge logistic model on the raw outputs, for what one weight a source cannot express.

Its coefficients are by source, class k and class y, and multiply the probability given to k. One
more row holds the biases.
"""

import math
from typing import NamedTuple

import numpy as np

from services.fusion.decoder import Decoder, normalise
from services.fusion.outputs import NO_VECTOR, Floats, Indices, Outputs
from services.kernels import kernel

_MOST_STEPS = 60
_REMEMBERED_STEPS = 8
_CONVERGED = 0.02  # nats


class Stacking(NamedTuple):
    """Labelled items to fit."""

    outputs: Outputs
    labels: Indices
    log_prior: Floats
    penalties: Floats
    """For each coefficient, the inverse of its prior variance."""

    @classmethod
    def of(cls, outputs: Outputs, labels: Indices, prior: Floats, shares: Floats) -> "Stacking":
        penalties = np.append(np.repeat(1 / shares, len(prior) ** 2), np.ones(len(prior)))
        return cls(outputs, labels, np.log(prior), penalties)


def fit_stacker(stacking: Stacking, items: Indices, start: Floats) -> Floats:
    """The most probable coefficients, flat, by L-BFGS with halved steps."""
    point = start
    loss, gradient, curvature = penalised_loss(stacking, items, point)
    moves = np.zeros((_REMEMBERED_STEPS, len(point)))
    turns = np.zeros_like(moves)
    for step in range(_MOST_STEPS):
        move = _descent(gradient, curvature, moves, turns, step)
        while (trial := penalised_loss(stacking, items, point + move))[0] > loss + 1e-9:
            move /= 2
        moves[step % _REMEMBERED_STEPS], turns[step % _REMEMBERED_STEPS] = move, trial[1] - gradient
        gain, point = loss - trial[0], point + move
        loss, gradient, curvature = trial
        if gain < _CONVERGED and step > 2:
            break
    return point


def blend(decoder: Decoder, stacking: Stacking, coefficients: Floats, part: float) -> Decoder:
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
def _descent(
    gradient: Floats, curvature: Floats, moves: Floats, turns: Floats, step: int
) -> Floats:
    """Nocedal's two loops, over the last moves and the gradient's turns, from a diagonal guess."""
    direction, factors = np.empty(len(gradient)), np.empty(len(moves))
    for at in range(len(direction)):
        direction[at] = -gradient[at]
    oldest = max(0, step - len(moves))
    for past in range(step - 1, oldest - 1, -1):
        move, turn = moves[past % len(moves)], turns[past % len(moves)]
        factors[past - oldest] = _dot(move, direction) / (_dot(move, turn) + 1e-300)
        for at in range(len(direction)):
            direction[at] -= factors[past - oldest] * turn[at]
    scale = 1.0
    if step:
        move, turn = moves[(step - 1) % len(moves)], turns[(step - 1) % len(moves)]
        size = 1e-300
        for at in range(len(turn)):
            size += turn[at] ** 2 / curvature[at]
        scale = _dot(move, turn) / size
    for at in range(len(direction)):
        direction[at] *= scale / curvature[at]
    for past in range(oldest, step):
        move, turn = moves[past % len(moves)], turns[past % len(moves)]
        factor = factors[past - oldest] - _dot(turn, direction) / (_dot(move, turn) + 1e-300)
        for at in range(len(direction)):
            direction[at] += factor * move[at]
    return direction


@kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for at in range(len(first)):
        total += first[at] * second[at]
    return total


@kernel(inline="always")
def _read_inputs(outputs: Outputs, item: int, rows: Indices, values: Floats) -> int:
    """Note the rows of coefficients that an item uses, with their inputs. Answers how many."""
    classes = outputs.probabilities.shape[1]
    rows[0], values[0], count = len(rows) - 1, 1.0, 1
    for output in range(outputs.starts[item], outputs.starts[item + 1]):
        first, vector = outputs.sources[output] * classes, outputs.vectors[output]
        if vector == NO_VECTOR:
            rows[count], values[count] = first + outputs.stated[output], 1.0
            count += 1
            continue
        for k in range(classes):
            rows[count], values[count] = first + k, outputs.probabilities[vector, k]
            count += values[count] > 0.0
    return count


@kernel
def stacker_logits(stacking: Stacking, items: Indices, coefficients: Floats) -> Floats:
    classes = len(stacking.log_prior)
    matrix = coefficients.reshape(-1, classes)
    rows, values = np.empty(len(matrix), np.int32), np.empty(len(matrix))
    logits = np.empty((len(items), classes))
    for at, item in enumerate(items):
        for y in range(classes):
            logits[at, y] = stacking.log_prior[y]
        for entry in range(_read_inputs(stacking.outputs, item, rows, values)):
            for y in range(classes):
                logits[at, y] += values[entry] * matrix[rows[entry], y]
    return logits


@kernel
def penalised_loss(
    stacking: Stacking, items: Indices, coefficients: Floats
) -> tuple[float, Floats, Floats]:
    """The log-loss plus the ridge, its gradient, and the diagonal of its Hessian."""
    classes = len(stacking.log_prior)
    gradient, curvature = np.empty(len(coefficients)), stacking.penalties.copy()
    for at in range(len(gradient)):
        gradient[at] = stacking.penalties[at] * coefficients[at]
    loss = _dot(gradient, coefficients) / 2
    slopes, bends = gradient.reshape(-1, classes), curvature.reshape(-1, classes)
    rows, values = np.empty(len(slopes), np.int32), np.empty(len(slopes))
    posteriors = stacker_logits(stacking, items, coefficients)
    for at, item in enumerate(items):
        posterior, label = posteriors[at], stacking.labels[item]
        normalise(posterior)
        loss -= math.log(posterior[label] + 1e-300)
        for entry in range(_read_inputs(stacking.outputs, item, rows, values)):
            row, value = rows[entry], values[entry]
            slopes[row, label] -= value
            for y in range(classes):
                slopes[row, y] += value * posterior[y]
                bends[row, y] += value * value * posterior[y] * (1.0 - posterior[y])
    return loss, gradient, curvature
