"""Runs of different sizes that lie end to end in one array."""

import numpy as np

from services.numerics.arrays import Indices


def owners_of(sizes: Indices) -> Indices:
    """The run that each place belongs to."""
    return np.repeat(np.arange(len(sizes)), sizes)


def runs_from(firsts: Indices, sizes: Indices) -> Indices:
    """Each run counts up from its first."""
    shifts: Indices = np.repeat(firsts - (sizes.cumsum() - sizes), sizes)
    return np.arange(len(shifts)) + shifts
