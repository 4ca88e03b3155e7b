"""The log-loss of weighted evidence, and its derivatives.

logit(y) = log prior(y) + bias(y) + sum of weight × evidence(y). The parameters are one vector: the
biases, then the weights by source and piece.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Doubles, Ids
from services.numerics.kernels import kernel
from services.numerics.softmax import normalise

_NEGLIGIBLE = 1e-4

Places = NDArray[np.uint32]
"""Among the parameters."""


class Evidence(NamedTuple):
    """Labelled items, laid out as `Outputs` are."""

    starts: Ids
    sources: Ids
    values: Doubles
    """By output, piece and class."""
    labels: Ids
    log_prior: Doubles


@kernel(inline="always")
def _item_logits(evidence: Evidence, item: int, parameters: Doubles, into: Doubles) -> None:
    _, pieces, classes = evidence.values.shape
    for y in range(classes):
        into[y] = evidence.log_prior[y] + parameters[y]
    for output in range(evidence.starts[item], evidence.starts[item + 1]):
        for piece in range(pieces):
            weight = parameters[classes + evidence.sources[output] * pieces + piece]
            for y in range(classes):
                into[y] += weight * evidence.values[output, piece, y]


@kernel
def logits(evidence: Evidence, items: Ids, parameters: Doubles) -> Doubles:
    result = np.empty((len(items), len(evidence.log_prior)))
    for row, item in enumerate(items):
        _item_logits(evidence, item, parameters, result[row])
    return result


@kernel
def derivatives(
    evidence: Evidence, items: Ids, parameters: Doubles
) -> tuple[float, Doubles, Doubles]:
    """The log-loss of some items, its gradient, and its Hessian: the evidence's covariance."""
    classes, size = len(evidence.log_prior), len(parameters)
    loss, gradient, hessian = 0.0, np.zeros(size), np.zeros((size, size))
    posterior, products = np.empty(classes), np.empty(size)
    centred, places = np.empty((classes, size)), np.empty(size, np.uint32)
    for item in items:
        label = evidence.labels[item]
        _item_logits(evidence, item, parameters, posterior)
        normalise(posterior)
        active = _centre(evidence, item, posterior, centred, places)
        loss -= math.log(posterior[label] + 1e-300)
        for y in range(classes):
            gradient[y] += posterior[y] - (y == label)
        for weight in range(active):
            gradient[places[weight]] -= centred[label, weight]
        _add_bias_covariance(posterior, centred, places, active, hessian)
        _add_weight_covariance(posterior, centred, places, active, products, hessian)
    # Of each symmetric pair of cells, an item has added to only one.
    for first in range(size):
        for second in range(first):
            hessian[first, second] += hessian[second, first]
            hessian[second, first] = hessian[first, second]
    return loss, gradient, hessian


@kernel(inline="always")
def _centre(
    evidence: Evidence, item: int, posterior: Doubles, centred: Doubles, places: Places
) -> int:
    """For each weight that an item uses: its place, and its evidence less the posterior mean.

    Returns how many there are.
    """
    _, pieces, classes = evidence.values.shape
    active = 0
    for output in range(evidence.starts[item], evidence.starts[item + 1]):
        for piece in range(pieces):
            mean = 0.0
            for y in range(classes):
                mean += posterior[y] * evidence.values[output, piece, y]
            for y in range(classes):
                centred[y, active] = evidence.values[output, piece, y] - mean
            places[active] = classes + evidence.sources[output] * pieces + piece
            active += 1
    return active


@kernel(inline="always")
def _add_bias_covariance(
    posterior: Doubles, centred: Doubles, places: Places, active: int, hessian: Doubles
) -> None:
    """Between biases, diag(p) - p p'; between bias y and a weight, p(y) centred(y)."""
    for y in range(len(posterior)):
        if posterior[y] > _NEGLIGIBLE:
            hessian[y, y] += posterior[y] * (1.0 - posterior[y])
            for other in range(y):
                if posterior[other] > _NEGLIGIBLE:
                    hessian[y, other] -= posterior[y] * posterior[other]
            for weight in range(active):
                hessian[y, places[weight]] += posterior[y] * centred[y, weight]


@kernel(inline="always")
def _add_weight_covariance(
    posterior: Doubles,
    centred: Doubles,
    places: Places,
    active: int,
    products: Doubles,
    hessian: Doubles,
) -> None:
    """centred' diag(p) centred. A row is summed in `products`, where the loop is vectorised."""
    for first in range(active):
        for second in range(first + 1):
            products[second] = 0.0
        for y in range(len(posterior)):
            if posterior[y] > _NEGLIGIBLE:
                factor = posterior[y] * centred[y, first]
                for second in range(first + 1):
                    products[second] += factor * centred[y, second]
        for second in range(first + 1):
            hessian[places[first], places[second]] += products[second]
