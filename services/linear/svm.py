"""A linear SVM with squared hinge loss, by dual coordinate descent (Hsieh et al., ICML 2008).

It minimises  sum_j w_j^2 / (2 v_j) + b^2 / 2 + sum_i C_i max(0, 1 - y_i (w . x_i + b))^2,
where v_j is the prior variance of a column and C_i the cost of a row.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from services.linear.rows import Rows, dot, entries, products
from services.numerics.arrays import Floats
from services.numerics.intrinsics import prefetch
from services.numerics.kernels import kernel

_MOST_EPOCHS = 200
_ENTRIES_IN_A_LINE = 16


class Svm(NamedTuple):
    weights: Floats
    bias: float
    duals: Floats
    """One for each row, and above 0 for the support vectors. A warm start for a similar fit."""

    def margins(self, rows: Rows, chosen: NDArray[np.int64] | None = None) -> Floats:
        """w . x + b for the chosen rows, or for all."""
        chosen = np.arange(rows.height) if chosen is None else chosen
        return products(rows, chosen, self.weights) + np.float32(self.bias)


def fit_svm(
    rows: Rows,
    signs: NDArray[np.int8],
    *,
    costs: ArrayLike = 1.0,
    variances: ArrayLike = 1.0,
    duals: Floats | None = None,
    tolerance: float = 0.05,
    sweeps: int = 10,
) -> Svm:
    """Fit the rows whose sign is 1 or -1; those with 0 are left out.

    `costs` (above 0) is one number or one for each row, and `variances` one or one for each column.
    Each of at most `sweeps` sweeps visits every row once, and then only the support vectors until
    no margin is off by more than `tolerance`.
    """
    duals = np.zeros(rows.height, np.float32) if duals is None else duals * (signs != 0)
    ridges = 0.5 / _spread(costs, rows.height)
    order = np.flatnonzero(signs)
    weights = np.zeros(rows.width, dtype=np.float32)
    prior = _spread(variances, rows.width)
    bias = _descend(rows, signs, ridges, prior, order, duals, weights, tolerance, sweeps)
    return Svm(weights, bias, duals)


def balanced_costs(signs: NDArray[np.int8], cost: float = 1.0) -> Floats:
    """Costs that give both classes the same total, and average `cost` over the rows in use."""
    positives, negatives = max(int(np.sum(signs > 0)), 1), max(int(np.sum(signs < 0)), 1)
    half = cost * (positives + negatives) / 2
    return np.where(signs > 0, half / positives, half / negatives).astype(np.float32)


def _spread(values: ArrayLike, length: int) -> Floats:
    array = np.asarray(values, dtype=np.float32)
    return np.ascontiguousarray(array) if array.shape == (length,) else np.full(length, array)


@kernel
def _descend(
    rows: Rows,
    signs: NDArray[np.int8],
    ridges: Floats,
    variances: Floats,
    order: NDArray[np.int64],
    duals: Floats,
    weights: Floats,
    tolerance: float,
    sweeps: int,
) -> float:
    """Improve `duals`, keeping `weights` = v * sum_i dual_i y_i x_i. Returns the bias."""
    curvatures = np.zeros(len(duals), np.float32)
    bias = 0.0
    state = 0
    for row in order:
        if duals[row] > 0:
            _add_row(rows, row, duals[row] * signs[row], variances, weights)
            bias += duals[row] * signs[row]
    for _ in range(sweeps):
        active = len(order)
        for epoch in range(_MOST_EPOCHS):
            state = _shuffle(order, active, state)
            worst = 0.0
            kept = 0
            for index in range(active):
                row = order[index]
                _prefetch_row(rows, order[min(index + 2, active - 1)])
                margin = signs[row] * (dot(rows, row, weights) + bias)
                gradient = margin - 1 + ridges[row] * duals[row]
                if duals[row] == 0 and gradient >= 0:
                    continue
                order[index] = order[kept]
                order[kept] = row
                kept += 1
                worst = max(worst, abs(gradient))
                if curvatures[row] == 0:
                    curvatures[row] = _squared_norm(rows, row, variances) + 1 + ridges[row]
                step = np.float32(max(-gradient / curvatures[row], -duals[row]))
                duals[row] += step
                _add_row(rows, row, step * signs[row], variances, weights)
                bias += step * signs[row]
            active = kept
            if worst <= tolerance:
                if epoch == 0:
                    return bias
                break
    return bias


@kernel
def _prefetch_row(rows: Rows, row: int) -> None:
    """Rows come in random order, so in a large matrix each would start with a wait for memory."""
    for entry in range(rows.starts[row], rows.starts[row + 1], _ENTRIES_IN_A_LINE):
        prefetch(rows.columns, entry)
        prefetch(rows.values, entry)


@kernel(fastmath=True)
def _add_row(rows: Rows, row: int, step: np.float32, variances: Floats, weights: Floats) -> None:
    for entry in entries(rows.starts, row):
        column = rows.columns[entry]
        weights[column] += step * rows.values[entry] * variances[column]


@kernel(fastmath=True)
def _squared_norm(rows: Rows, row: int, variances: Floats) -> np.float32:
    total = np.float32(0)
    for entry in entries(rows.starts, row):
        total += rows.values[entry] * rows.values[entry] * variances[rows.columns[entry]]
    return total


@kernel
def _shuffle(order: NDArray[np.int64], count: int, state: int) -> int:
    """Shuffle the first `count` by a linear congruential generator, and return its state."""
    for index in range(1, count):
        state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
        other = (state * (index + 1)) >> 32
        order[index], order[other] = order[other], order[index]
    return state
