"""A sparse matrix by rows, in the one layout that the kernels are compiled for."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Floats
from services.numerics.kernels import kernel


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

    @classmethod
    def single(cls, columns: NDArray[np.uint32], values: Floats, width: int) -> Self:
        """A matrix of one row."""
        return cls(np.array([0, len(columns)]), columns, values, width)

    def row(self, index: int) -> tuple[NDArray[np.uint32], Floats]:
        """The columns and values of one row."""
        span = slice(self.starts[index], self.starts[index + 1])
        return self.columns[span], self.values[span]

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


@kernel
def add_rows(
    rows: Rows, chosen: NDArray[np.int64], factors: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The sum of the chosen rows, each times its factor."""
    totals = np.zeros(rows.width)
    for index in range(len(chosen)):
        for entry in entries(rows.starts, chosen[index]):
            totals[rows.columns[entry]] += factors[index] * rows.values[entry]
    return totals


def stack_rows(parts: Sequence[Rows]) -> Rows:
    """Matrices of one width, one below the other."""
    starts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum()
    columns = np.concatenate([part.columns for part in parts])
    return Rows(starts, columns, np.concatenate([part.values for part in parts]), parts[0].width)


@kernel
def transpose(rows: Rows) -> Rows:
    starts = np.zeros(rows.width + 2, np.int64)
    for column in rows.columns:
        starts[column + 2] += 1
    for column in range(rows.width):
        starts[column + 2] += starts[column + 1]
    # Filling column c moves starts[c + 1] from its start to its end, where it belongs.
    columns = np.empty(len(rows.columns), np.uint32)
    values = np.empty(len(rows.columns), np.float32)
    for row in range(len(rows.starts) - 1):
        for entry in entries(rows.starts, row):
            place = starts[rows.columns[entry] + 1]
            columns[place], values[place] = row, rows.values[entry]
            starts[rows.columns[entry] + 1] += 1
    return Rows(starts[:-1], columns, values, len(rows.starts) - 1)


def submatrix(rows: Rows, row_mask: NDArray[np.bool_], column_mask: NDArray[np.bool_]) -> Rows:
    """The masked columns, numbered afresh. Rows outside their mask stay, but empty."""
    numbers = np.where(column_mask, np.cumsum(column_mask) - 1, -1).astype(np.int32)
    return Rows(*_renumber(rows, row_mask, numbers), int(column_mask.sum()))


@kernel
def _renumber(
    rows: Rows, row_mask: NDArray[np.bool_], numbers: NDArray[np.int32]
) -> tuple[NDArray[np.int64], NDArray[np.uint32], Floats]:
    starts = np.zeros(len(rows.starts), np.int64)
    columns = np.empty(len(rows.columns) + 1, np.uint32)
    values = np.empty(len(rows.columns) + 1, np.float32)
    size = 0
    for row in range(len(row_mask)):
        if row_mask[row]:
            for entry in entries(rows.starts, row):
                number = numbers[rows.columns[entry]]
                columns[size], values[size] = number, rows.values[entry]
                size += number >= 0
        starts[row + 1] = size
    return starts, columns[:size], values[:size]
