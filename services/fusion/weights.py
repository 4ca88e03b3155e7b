"""How much each piece of evidence counts, given all the others.

logit(y) = log prior(y) + bias(y) + sum of weight × evidence(y), with every weight >= 0. The
parameters are one vector: the biases, then the weights by source and piece.
"""

import math
from typing import NamedTuple

import numpy as np

from services.fusion.decoder import log_likelihood, normalise
from services.fusion.outputs import Floats, Indices
from services.kernels import kernel

_SPREADS = (0.3, 1.2, 3.5)
_COMMON_DEVIATION = 0.25
_BIAS_DEVIATION = 0.25
_PRIOR_POWER_DEVIATION = 0.5
_TEMPERATURE = 3.0  # Held-out likelihoods are noisy: trusting them fully picks worse.
_NEAR = 1.0  # nats
_NEGLIGIBLE = 1e-4


class Evidence(NamedTuple):
    """Labelled items, laid out as `Outputs` are."""

    starts: Indices
    sources: Indices
    values: Floats
    """By output, piece and class."""
    labels: Indices
    log_prior: Floats


class Gaussian(NamedTuple):
    mean: Floats
    precision: Floats


class Quadratic(NamedTuple):
    """The loss as it looks from one point."""

    at: Floats
    gradient: Floats
    hessian: Floats
    biases: int

    def least_point(self) -> Floats:
        """With weights >= 0, by a primal-dual active set."""
        at, gradient, hessian, biases = self
        bounded = np.arange(len(at)) >= biases
        target = hessian @ at - gradient
        free = ~bounded | (at > 0) | (gradient < 0)
        for _ in range(10):
            point = np.zeros(len(at))
            point[free] = np.linalg.solve(hessian[free][:, free], target[free])
            wanted = ~bounded | np.where(free, point > 0, hessian @ point < target)
            if (wanted == free).all():
                break
            free = wanted
        return np.where(bounded, np.maximum(point, 0), point)

    def without(self, evidence: Evidence, items: Indices) -> "Quadratic":
        _, gradient, hessian = derivatives(evidence, items, self.at)
        return self._replace(gradient=self.gradient - gradient, hessian=self.hessian - hessian)


class Weighing(NamedTuple):
    parameters: Floats
    held_out: Floats
    """Each item's logits, by parameters fitted without its fold."""
    spread: float
    """The prior spread that predicted best."""


def weigh(evidence: Evidence, shares: Floats, folds: list[Indices]) -> Weighing:
    """Fit under priors from "all sources alike" to "each its own", and average by likelihood."""
    parameters = weight_prior(evidence, shares, _SPREADS[0]).mean
    fits, held_outs = [], []
    for spread in _SPREADS:
        prior = weight_prior(evidence, shares, spread)
        quadratic = approach_weights(evidence, prior, parameters)
        parameters = quadratic.least_point()
        held_out = np.empty((len(evidence.labels), len(evidence.log_prior)))
        for fold in folds:
            # One Newton step away from the whole fit stands for a refit without the fold.
            held_out[fold] = logits(evidence, fold, quadratic.without(evidence, fold).least_point())
        fits.append(parameters)
        held_outs.append(held_out)
    likelihoods = np.array([log_likelihood(each, evidence.labels) for each in held_outs])
    trust = np.exp((likelihoods - likelihoods.max()) / _TEMPERATURE)
    return Weighing(
        np.average(fits, axis=0, weights=trust),
        np.average(held_outs, axis=0, weights=trust),
        _SPREADS[trust.argmax()],
    )


def weight_prior(evidence: Evidence, shares: Floats, spread: float) -> Gaussian:
    """Weights near 1 / sqrt(sources that answer), which a piece's sources leave mostly together.

    Sources that repeat each other have shares below 1, and together the prior of one source.
    """
    classes, pieces = len(evidence.log_prior), evidence.values.shape[1]
    answering = max(1.0, shares[evidence.sources].sum() / len(evidence.labels))
    typical = 1 / (pieces * math.sqrt(answering))
    own, common = (spread * typical) ** 2, _COMMON_DEVIATION**2 / answering
    # The inverse of own × diag(shares) + common × shares shares', by Sherman and Morrison.
    within_piece = (np.diag(1 / shares) - common / (own + common * shares.sum())) / own
    mean = np.append(np.zeros(classes), np.repeat(typical * shares, pieces))
    precision = np.zeros((len(mean), len(mean)))
    # The biases move a little each, and further together to strengthen or weaken the prior.
    tilt = _PRIOR_POWER_DEVIATION * (evidence.log_prior - evidence.log_prior.mean())
    covariance = _BIAS_DEVIATION**2 * np.eye(classes) + np.outer(tilt, tilt)
    precision[:classes, :classes] = np.linalg.inv(covariance)
    for first in range(classes, classes + pieces):
        precision[first::pieces, first::pieces] = within_piece
    return Gaussian(mean, precision)


def approach_weights(evidence: Evidence, prior: Gaussian, start: Floats) -> Quadratic:
    """Take damped Newton steps until the loss is all but a quadratic around its least point."""
    items = np.arange(len(evidence.labels), dtype=np.int32)
    best, least, trial = start, math.inf, start
    for _ in range(50):
        loss, gradient, hessian = derivatives(evidence, items, trial)
        pull = prior.precision @ (trial - prior.mean)
        loss += float(pull @ (trial - prior.mean)) / 2
        if loss > least:
            trial = (best + trial) / 2
            continue
        best, least = trial, loss
        quadratic = Quadratic(
            best, gradient + pull, hessian + prior.precision, len(evidence.log_prior)
        )
        trial = quadratic.least_point()
        if quadratic.gradient @ (best - trial) < _NEAR:
            break
    return quadratic


@kernel(inline="always")
def _item_logits(evidence: Evidence, item: int, parameters: Floats, into: Floats) -> None:
    _, pieces, classes = evidence.values.shape
    for y in range(classes):
        into[y] = evidence.log_prior[y] + parameters[y]
    for output in range(evidence.starts[item], evidence.starts[item + 1]):
        for piece in range(pieces):
            weight = parameters[classes + evidence.sources[output] * pieces + piece]
            for y in range(classes):
                into[y] += weight * evidence.values[output, piece, y]


@kernel
def logits(evidence: Evidence, items: Indices, parameters: Floats) -> Floats:
    result = np.empty((len(items), len(evidence.log_prior)))
    for row, item in enumerate(items):
        _item_logits(evidence, item, parameters, result[row])
    return result


@kernel
def derivatives(
    evidence: Evidence, items: Indices, parameters: Floats
) -> tuple[float, Floats, Floats]:
    """The log-loss of some items, its gradient, and its Hessian: the evidence's covariance."""
    _, pieces, classes = evidence.values.shape
    size = len(parameters)
    loss, gradient, hessian = 0.0, np.zeros(size), np.zeros((size, size))
    posterior, centred = np.empty(classes), np.empty((classes, size))
    places, products = np.empty(size, np.uint32), np.empty(size)
    for item in items:
        label = evidence.labels[item]
        _item_logits(evidence, item, parameters, posterior)
        normalise(posterior)
        loss -= math.log(posterior[label] + 1e-300)
        active = 0
        for output in range(evidence.starts[item], evidence.starts[item + 1]):
            for piece in range(pieces):
                mean = 0.0
                for y in range(classes):
                    mean += posterior[y] * evidence.values[output, piece, y]
                for y in range(classes):
                    centred[y, active] = evidence.values[output, piece, y] - mean
                places[active] = classes + evidence.sources[output] * pieces + piece
                gradient[places[active]] -= centred[label, active]
                active += 1
        gradient[label] -= 1.0
        # Half of each symmetric pair of cells is summed here, and mirrored at the end.
        for y in range(classes):
            gradient[y] += posterior[y]
            if posterior[y] > _NEGLIGIBLE:
                hessian[y, y] += posterior[y] * (1.0 - posterior[y])
                for other in range(y):
                    if posterior[other] > _NEGLIGIBLE:
                        hessian[y, other] -= posterior[y] * posterior[other]
                for first in range(active):
                    hessian[y, places[first]] += posterior[y] * centred[y, first]
        for first in range(active):
            for second in range(first + 1):
                products[second] = 0.0
            for y in range(classes):
                if posterior[y] > _NEGLIGIBLE:
                    factor = posterior[y] * centred[y, first]
                    for second in range(first + 1):
                        products[second] += factor * centred[y, second]
            for second in range(first + 1):
                hessian[places[first], places[second]] += products[second]
    for first in range(size):
        for second in range(first):
            hessian[first, second] += hessian[second, first]
            hessian[second, first] = hessian[first, second]
    return loss, gradient, hessian
