"""All topics' weights by feature, laid out so that a text is scored for every topic at once.

A feature that many topics weigh has a dense row of int16 with a scale. The others have postings.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.intrinsics import prefetch
from services.kernels import kernel
from services.linear.rows import Floats, Rows, entries

_LANES = 16
"""Dense rows are padded to a multiple of this, which vector instructions handle whole."""
_DENSE_SHARE = 12
"""A vector instruction adds about this many weights in the time that one posting takes."""
_PER_CACHE_LINE = 32


class Weights(NamedTuple):
    """Column c of a text's row has dense row c, or else postings c - len(dense)."""

    dense: NDArray[np.int16]
    scales: Floats
    starts: NDArray[np.int64]
    outputs: NDArray[np.uint32]
    values: Floats
    biases: Floats


def pack_weights(by_feature: Rows, biases: Floats) -> tuple[Weights, NDArray[np.int64]]:
    """The weights of a (features, outputs) matrix, and the feature that each column stands for."""
    lanes = -(-by_feature.width // _LANES) * _LANES
    sizes = np.diff(by_feature.starts)
    is_dense = sizes * _DENSE_SHARE >= lanes
    dense, sparse = np.flatnonzero(is_dense), np.flatnonzero(~is_dense & (sizes > 0))
    posted = np.repeat(~is_dense, sizes)
    weights = Weights(
        *_quantise(by_feature, dense, lanes),
        np.concatenate([[0], sizes[sparse].cumsum()]),
        by_feature.columns[posted],
        by_feature.values[posted],
        np.pad(biases, (0, lanes - len(biases))),
    )
    return weights, np.concatenate([dense, sparse])


@kernel(fastmath=True)
def _quantise(
    rows: Rows, chosen: NDArray[np.int64], lanes: int
) -> tuple[NDArray[np.int16], Floats]:
    dense = np.empty((len(chosen), lanes), np.int16)
    scales = np.empty(len(chosen), np.float32)
    exact = np.zeros(lanes, np.float32)
    for index in range(len(chosen)):
        largest = np.float32(1e-20)
        for entry in entries(rows.starts, chosen[index]):
            exact[rows.columns[entry]] += rows.values[entry]
            largest = max(largest, abs(exact[rows.columns[entry]]))
        scales[index] = scale = largest / np.float32(32_000)
        for lane in range(lanes):
            dense[index, lane] = np.rint(exact[lane] / scale)
            exact[lane] = 0
    return dense, scales


@kernel(fastmath=True)
def multiply(rows: Rows, weights: Weights, with_biases: bool) -> Floats:
    """(texts, lanes): the product of the rows with the weights."""
    dense = weights.dense
    lanes = dense.shape[1]
    totals = np.empty((len(rows.starts) - 1, lanes), np.float32)
    # Each text's entries are first dealt, without a branch, to the dense and the posted.
    dense_rows = np.empty(len(rows.columns) + 4, np.uint32)
    factors = np.empty(len(rows.columns) + 4, np.float32)
    posted = np.empty(len(rows.columns) + 1, np.uint32)
    for text in range(len(totals)):
        for lane in range(lanes):
            totals[text, lane] = weights.biases[lane] * with_biases
        dense_count = posted_count = 0
        for entry in entries(rows.starts, text):
            column = rows.columns[entry]
            dense_rows[np.uint64(dense_count)] = column
            factors[np.uint64(dense_count)] = rows.values[entry]
            posted[np.uint64(posted_count)] = entry
            dense_count += column < len(dense)
            posted_count += column >= len(dense)
        for index in range(dense_count):
            factors[index] *= weights.scales[dense_rows[index]]
            for lane in range(0, min(lanes, 4 * _PER_CACHE_LINE), _PER_CACHE_LINE):
                prefetch(dense, dense_rows[index] * lanes + lane)
        for index in range(posted_count):
            entry = posted[index]
            for posting in entries(weights.starts, rows.columns[entry] - len(dense)):
                totals[text, weights.outputs[posting]] += (
                    weights.values[posting] * rows.values[entry]
                )
        for index in range(dense_count, dense_count + 3):
            dense_rows[index], factors[index] = 0, 0
        for index in range(0, dense_count, 4):
            _add_four(dense, dense_rows, factors, index, totals, text)
    return totals


@kernel(fastmath=True, inline="always")
def _add_four(
    dense: NDArray[np.int16],
    rows: NDArray[np.uint32],
    factors: Floats,
    first: int,
    totals: Floats,
    text: int,
) -> None:
    """Four rows at a time, so that the totals are loaded and stored a quarter as often."""
    a, b, c, d = rows[first], rows[first + 1], rows[first + 2], rows[first + 3]
    w, x, y, z = factors[first], factors[first + 1], factors[first + 2], factors[first + 3]
    for lane in range(dense.shape[1]):
        totals[text, lane] += (
            w * np.float32(dense[a, lane])
            + x * np.float32(dense[b, lane])
            + y * np.float32(dense[c, lane])
            + z * np.float32(dense[d, lane])
        )
