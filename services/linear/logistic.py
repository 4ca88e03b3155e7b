"""Logistic regression on a few dense features, with a Gaussian prior, by Newton's method."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from services.numerics.arrays import Doubles, Floats
from services.numerics.kernels import kernel

_MOST_STEPS = 50
_CONVERGED = 1e-2
_PINNED = 1e9


class Prior(NamedTuple):
    """What the coefficients are taken to be, and how firmly, until examples say otherwise."""

    mean: tuple[float, ...]
    precision: tuple[float, ...]
    least_slope: float
    most_slope: float = math.inf
    """Bounds on the first coefficient."""


def sigmoid(logits: ArrayLike) -> Doubles:
    bounded: Doubles = np.maximum(logits, -700.0, dtype=np.float64)
    probabilities: Doubles = 1 / (1 + np.exp(-bounded))
    return probabilities


def fit_rising(features: Floats, outcomes: NDArray[np.bool_], prior: Prior) -> Doubles:
    """A logistic fit whose first slope stays within the prior's bounds.

    With few examples, held-out scores can fall with relevance by chance, and a free fit
    would turn a model upside down.
    """
    coefficients = fit_logistic(features, outcomes, prior.mean, prior.precision)
    slope = min(max(coefficients[0], prior.least_slope), prior.most_slope)
    if slope == coefficients[0]:
        return coefficients
    mean, precision = (slope, *prior.mean[1:]), (_PINNED, *prior.precision[1:])
    return fit_logistic(features, outcomes, mean, precision)


def fit_logistic(
    features: Floats, outcomes: NDArray[np.bool_], mean: ArrayLike, precision: ArrayLike
) -> Doubles:
    """The most probable coefficients. `features` is (features, examples)."""
    mean = np.asarray(mean, dtype=np.float64)
    precision = np.broadcast_to(precision, mean.shape)
    best: Doubles = mean
    least_loss = np.inf
    step: Doubles = np.zeros_like(mean)
    for _ in range(_MOST_STEPS):
        trial = best + step
        logits = np.einsum("f,fe->e", trial.astype(np.float32), features)
        tails = np.exp(-np.abs(logits))
        loss, gradient, hessian = _expand(features, outcomes, logits, tails, np.log1p(tails))
        loss += precision @ (trial - mean) ** 2 / 2
        if loss > least_loss:
            step /= 2
            continue
        best, least_loss = trial, loss
        gradient += precision * (best - mean)
        step = -np.linalg.solve(hessian + np.diag(precision), gradient)
        if -gradient @ step < _CONVERGED:
            return best + step
    return best


@kernel(fastmath=True)
def _expand(
    features: Floats, outcomes: NDArray[np.bool_], logits: Floats, tails: Floats, softplus: Floats
) -> tuple[float, Doubles, Doubles]:
    """The log loss, its gradient and its Hessian. numpy's exp and log are the faster ones."""
    residuals, curvatures = np.empty(len(logits)), np.empty(len(logits))
    loss = 0.0
    for example in range(len(logits)):
        smaller = tails[example] / (1 + tails[example])
        probability = 1 - smaller if logits[example] > 0 else smaller
        loss += softplus[example] + max(logits[example], 0) - outcomes[example] * logits[example]
        residuals[example] = probability - outcomes[example]
        curvatures[example] = smaller * (1 - smaller)
    gradient, hessian = np.empty(len(features)), np.empty((len(features), len(features)))
    for row in range(len(features)):
        total = 0.0
        for example in range(len(logits)):
            total += residuals[example] * features[row, example]
        gradient[row] = total
        for column in range(row + 1):
            total = 0.0
            for example in range(len(logits)):
                total += curvatures[example] * features[row, example] * features[column, example]
            hessian[row, column] = hessian[column, row] = total
    return loss, gradient, hessian
