"""An exponential that the compiler can vectorise, which a call to the C library prevents."""

import numpy as np

from services.numerics.kernels import kernel

_SQUARINGS = 6
_REACH = np.float32(30)


@kernel(inline="always")
def bounded_exp(power: np.float32) -> np.float32:
    """exp(power), with the power held within 30 of zero: exp(power / 64), squared six times.

    It is only used for weights that are then divided by their sum, so its small error leaves every
    distribution a true one.
    """
    small = min(max(power, -_REACH), _REACH) * np.float32(0.5**_SQUARINGS)
    cubic = np.float32(1 / 2) + small * np.float32(1 / 6)
    result = np.float32(1) + small * (np.float32(1) + small * cubic)
    for _ in range(_SQUARINGS):
        result *= result
    return result
