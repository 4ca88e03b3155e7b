"""From the log-probabilities of tokens to the figures of a text."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Doubles, Indices
from services.numerics.kernels import kernel
from services.schema import Json

_LARGEST_POWER = 700.0  # One very long unknown word could take a perplexity to infinity.


@kernel
def sums(values: NDArray[Any], offsets: Indices) -> Doubles:
    """The sum of each `values[offsets[i]:offsets[i + 1]]`."""
    totals = np.zeros(len(offsets) - 1)
    for text in range(len(totals)):
        total = 0.0
        for value in values[offsets[text] : offsets[text + 1]]:
            total += value
        totals[text] = total
    return totals


def perplexity(log_probability: Any, tokens: Any) -> Any:
    """Eq. 8, of numbers or of arrays."""
    return np.exp(np.minimum(-log_probability / np.maximum(tokens, 1), _LARGEST_POWER))


def bits_per_byte(log_probability: Any, size: Any) -> Any:
    return log_probability / (np.maximum(size, 1) * -math.log(2))


def percentile_scale(
    quantiles: Doubles,
) -> tuple[Doubles, Doubles]:
    """Bits per byte and their percentiles, to interpolate between.

    The scale runs on to twice the highest value seen, so that odder texts still keep their order.
    """
    percentiles = 100 * (np.arange(len(quantiles)) + 0.5) / len(quantiles)
    return np.r_[0, quantiles, 2 * quantiles[-1]], np.r_[0, percentiles, 100]


def summary(log_probability: float, tokens: int, unknown_tokens: int, size: int) -> Json:
    """The figures of many texts taken as one."""
    return {
        "perplexity": float(perplexity(log_probability, tokens)),
        "bits_per_byte": float(bits_per_byte(log_probability, size)),
        "unknown_share": unknown_tokens / tokens,
    }
