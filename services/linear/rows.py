"""A sparse matrix by rows, in the one layout that the kernels are compiled for."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from services.kernels import kernel

Floats = NDArray[np.float32]


class Rows(NamedTuple):
    """Row i has `values[starts[i]:starts[i + 1]]` in those `columns`, in any order."""

    starts: NDArray[np.int64]
    columns: NDArray[np.uint32]
    """Unsigned, which spares every look-up a test for a negative index."""
    values: Floats
    width: int

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """From a scipy CSR matrix."""
        return cls(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.uint32),
            matrix.data.astype(np.float32, copy=False),
            int(matrix.shape[1]),
        )

    @property
    def height(self) -> int:
        return len(self.starts) - 1


@kernel(inline="always")
def entries(starts: NDArray[np.int64], row: int) -> range:
    """The positions of a row's entries."""
    return range(np.uint64(starts[row]), np.uint64(starts[row + 1]))


@kernel(fastmath=True)
def dot(rows: Rows, row: int, weights: Floats) -> np.float32:
    total = np.float32(0)
    for entry in entries(rows.starts, row):
        total += rows.values[entry] * weights[rows.columns[entry]]
    return total


@kernel
def products(rows: Rows, chosen: NDArray[np.int64], weights: Floats) -> Floats:
    """The dot product of each chosen row with the weights."""
    totals = np.empty(len(chosen), np.float32)
    for index in range(len(chosen)):
        totals[index] = dot(rows, chosen[index], weights)
    return totals


@kernel
def column_counts(rows: Rows, chosen: NDArray[np.int64]) -> Floats:
    """How many of the chosen rows have each column."""
    counts = np.zeros(rows.width, np.float32)
    for row in chosen:
        for entry in entries(rows.starts, row):
            counts[rows.columns[entry]] += 1
    return counts
