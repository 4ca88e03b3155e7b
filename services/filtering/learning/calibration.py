"""From held-out scores to log-odds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.linear.logistic import Doubles, fit_logistic
from services.linear.rows import Floats

_CELLS_TO_FIT = 5_000_000
_LEAST_SLOPE = 0.1
_PINNED = 1e9


class Prior(NamedTuple):
    """What the coefficients are taken to be, and how firmly, until examples say otherwise."""

    mean: tuple[float, ...]
    precision: tuple[float, ...]


BLEND = Prior((6.0, 0.3, 2.0), (0.2, 50.0, 0.2))
"""For a linear margin, a boosted score and 1."""
BOOSTED_ALONE = Prior((0.5, 0.0), (2.0, 0.1))


def fit_rising(features: Floats, outcomes: NDArray[np.bool_], prior: Prior) -> Doubles:
    """A logistic fit whose first slope stays positive.

    With few examples, held-out scores can fall with relevance by chance, and a free fit
    would turn the filter upside down.
    """
    coefficients = fit_logistic(features, outcomes, *prior)
    least = _LEAST_SLOPE * prior.mean[0]
    if coefficients[0] >= least:
        return coefficients
    mean, precision = (least, *prior.mean[1:]), (_PINNED, *prior.precision[1:])
    return fit_logistic(features, outcomes, mean, precision)


def calibrate(
    scores: list[Floats], signs: NDArray[np.int8], prior: Prior
) -> tuple[Doubles, Floats]:
    """A slope for each score and then an intercept, and the log-odds that they give each row."""
    features = np.array([*scores, np.ones_like(scores[0])])
    judged = signs != 0
    coefficients = fit_rising(features.compress(judged, axis=1), signs[judged] > 0, prior)
    return coefficients, np.einsum("f,fr->r", coefficients.astype(np.float32), features)


def rarity(verdicts: NDArray[np.int8]) -> Floats:
    """1 / sqrt(examples) for each topic: the fewer it has, the more it leans on the others."""
    examples = [np.count_nonzero(signs > 0) for signs in verdicts]
    return np.reciprocal(np.sqrt(np.array(examples, dtype=np.float32)))


def fitting_stride(verdicts: NDArray[np.int8]) -> int:
    """A fit that all topics share needs only every so many documents."""
    return -(-verdicts.size // _CELLS_TO_FIT)
