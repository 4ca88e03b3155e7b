"""From held-out scores to log-odds."""

import numpy as np
from numpy.typing import NDArray

from services.linear.logistic import Prior, fit_rising
from services.numerics.arrays import Doubles, Floats

_CELLS_TO_FIT = 5_000_000
_EXAMPLES_FOR_HALF_TRUST = 15

BOOSTED_ALONE = Prior((0.5, 0.0), (2.0, 0.1), least_slope=0.05)


def blend_prior(signs: NDArray[np.int8]) -> Prior:
    """For an SVM's margin, a naive Bayes score, a boosted score and 1.

    Stumps that were chosen from few examples are mostly chance, so they start with little say.
    """
    examples = int(np.count_nonzero(signs > 0))
    trust = examples / (examples + _EXAMPLES_FOR_HALF_TRUST)
    return Prior((6.0, 0.15, 0.3 * trust, 2.0), (0.5, 20.0, 50 / trust**2, 0.2), least_slope=0.6)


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
