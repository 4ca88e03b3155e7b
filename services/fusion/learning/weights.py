"""How much each piece of evidence counts, given all the others. No weight is below 0."""

import math
from typing import NamedTuple

import numpy as np

from services.fusion.learning.evidence import Evidence, derivatives, logits
from services.numerics.arrays import Doubles, Ids
from services.numerics.softmax import log_likelihood

_SPREADS = (0.3, 1.2, 3.5)
_COMMON_DEVIATION = 0.25
_BIAS_DEVIATION = 0.25
_PRIOR_POWER_DEVIATION = 0.5
_TEMPERATURE = 3.0  # Held-out likelihoods are noisy: trusting them fully picks worse.
_NEAR = 1.0  # nats


class Gaussian(NamedTuple):
    mean: Doubles
    precision: Doubles


class Quadratic(NamedTuple):
    """The loss as it looks from one point."""

    at: Doubles
    gradient: Doubles
    hessian: Doubles
    biases: int

    def least_point(self) -> Doubles:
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

    def without(self, evidence: Evidence, items: Ids) -> "Quadratic":
        _, gradient, hessian = derivatives(evidence, items, self.at)
        return self._replace(gradient=self.gradient - gradient, hessian=self.hessian - hessian)


class Weighing(NamedTuple):
    parameters: Doubles
    held_out: Doubles
    """Each item's logits, by parameters fitted without its fold."""
    spread: float
    """The prior spread that predicted best."""


def weigh(evidence: Evidence, shares: Doubles, folds: list[Ids]) -> Weighing:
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


def weight_prior(evidence: Evidence, shares: Doubles, spread: float) -> Gaussian:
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


def approach_weights(evidence: Evidence, prior: Gaussian, start: Doubles) -> Quadratic:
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
