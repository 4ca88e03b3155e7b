"""The Adam optimiser, which can leave alone the rows that a batch did not use."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Floats, Ids
from services.numerics.kernels import kernel
from services.numerics.lanes import (
    LANES,
    absolute,
    aligned_zeros,
    load,
    spread,
    square_root,
    store,
    where_greater,
    whole_lanes,
)

MEAN_DECAY, SQUARE_DECAY = 0.9, 0.999
_EPSILON = 1e-8
_NEGLIGIBLE = 1e-20


class Parameter(NamedTuple):
    """A matrix that is being learned, with its gradient and that gradient's running moments."""

    values: Floats
    gradient: Floats
    mean: Floats
    square: Floats

    @classmethod
    def zeros(cls, rows: int, columns: int) -> Self:
        """Rows are padded to whole lanes. The padding gets no gradient, and so stays zero."""
        return cls(*(aligned_zeros(rows, whole_lanes(columns)) for _ in cls._fields))

    @classmethod
    def of(cls, values: NDArray[np.floating[Any]]) -> Self:
        parameter = cls.zeros(*values.shape)
        parameter.values[:, : values.shape[1]] = values
        return parameter


def corrected_rate(rate: float, step: int) -> float:
    """The learning rate of a step (from 1), made up for moments that start at zero."""
    return rate * math.sqrt(1 - SQUARE_DECAY**step) / (1 - MEAN_DECAY**step)


@kernel
def update(parameter: Parameter, rate: float) -> None:
    """Take one step, and clear the gradient."""
    for row in range(len(parameter.values)):
        _update_row(parameter, row, rate)


@kernel
def update_rows(parameter: Parameter, rows: Ids, rate: float) -> None:
    """Take one step in these rows only, so that a large vocabulary costs nothing."""
    for row in rows:
        _update_row(parameter, row, rate)


@kernel(forceinline=True)
def _update_row(parameter: Parameter, row: int, rate: float) -> None:
    for column in range(0, parameter.values.shape[1], LANES):
        slope = load(parameter.gradient, row, column)
        mean = spread(MEAN_DECAY) * load(parameter.mean, row, column)
        mean += spread(1 - MEAN_DECAY) * slope
        square = spread(SQUARE_DECAY) * load(parameter.square, row, column)
        square += spread(1 - SQUARE_DECAY) * (slope * slope + spread(_EPSILON**2))
        # Left alone, an idle mean decays into denormal numbers, which are slow.
        mean = where_greater(absolute(mean), spread(_NEGLIGIBLE), mean, spread(0))
        step = spread(-rate) * mean / square_root(square)
        store(parameter.values, row, column, load(parameter.values, row, column) + step)
        store(parameter.mean, row, column, mean)
        store(parameter.square, row, column, square)
        store(parameter.gradient, row, column, spread(0))
