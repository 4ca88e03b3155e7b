"""From scores to a distribution over classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Doubles, Ids
from services.numerics.kernels import kernel


@kernel(inline="always")
def normalise(scores: NDArray[np.floating[Any]]) -> float:
    """Softmax, in place. Returns the logarithm of the sum of the exponentials."""
    top = scores[0]
    for score in scores:
        top = max(top, score)
    total = 0.0
    for place in range(len(scores)):
        scores[place] = np.exp(scores[place] - top)
        total += scores[place]
    for place in range(len(scores)):
        scores[place] /= total
    return float(top + np.log(total))


@kernel
def softmax(logits: Doubles) -> Doubles:
    """Of each row."""
    posterior = logits.copy()
    for row in range(len(posterior)):
        normalise(posterior[row])
    return posterior


def log_likelihood(logits: Doubles, labels: Ids) -> float:
    right: Doubles = softmax(logits)[np.arange(len(labels)), labels]
    return float(np.log(right + 1e-300).sum())
