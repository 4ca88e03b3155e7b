"""How far a measured share can be trusted."""

import math

_Z_95 = 1.959964


def wilson_interval(hits: float, trials: float) -> tuple[float, float]:
    """The 95% interval of a share; with no trials, anything from 0 to 1."""
    if trials <= 0:
        return 0.0, 1.0
    centre = hits + _Z_95**2 / 2
    reach = _Z_95 * math.sqrt(hits * (trials - hits) / trials + _Z_95**2 / 4)
    scale = trials + _Z_95**2
    return max(0.0, (centre - reach) / scale), min(1.0, (centre + reach) / scale)
