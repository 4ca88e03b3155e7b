"""Laying the topics' weights out as the scorer reads them."""

import numpy as np
from numpy.typing import NDArray

from services.filtering.tally import CONDITIONS, HOLDS, STATES
from services.filtering.weights import Weights
from services.kernels import kernel
from services.lanes import whole_lanes
from services.linear.rows import Floats, Rows, entries, stack_rows, transpose
from services.text.hashing import MISSING, Keys, empty_table, insert_all

_DENSE_SHARE = 32
"""A row is dense if it has a weight for one output in so many."""
_LARGEST_STEP = 32_000


def pack_weights(keys: Keys, linear: Rows, stumps: Rows) -> Weights:
    """`linear` is (outputs, terms) and `stumps` is (outputs, features). Repeated entries add up."""
    by_state, lines = _by_state(stumps, len(keys))
    rows = stack_rows([transpose(linear), transpose(by_state)])
    lanes = whole_lanes(rows.width)
    sizes = np.diff(rows.starts)
    is_dense = sizes * _DENSE_SHARE >= lanes
    dense, posted = np.flatnonzero(is_dense), np.flatnonzero(~is_dense & (sizes > 0))
    numbers = np.full(rows.height + STATES, MISSING, dtype=np.int32)
    numbers[np.concatenate([dense, posted])] = np.arange(len(dense) + len(posted))
    table = empty_table(len(keys))
    insert_all(table, keys, lines << 32 | numbers[: len(keys)].view(np.uint32))
    is_posting = np.repeat(~is_dense, sizes)
    return Weights(
        table,
        numbers[len(keys) :].reshape(-1, STATES),
        *_quantise(rows, dense, lanes),
        np.concatenate([[0], sizes[posted].cumsum()]),
        rows.columns[is_posting],
        rows.values[is_posting],
    )


def _by_state(stumps: Rows, terms: int) -> tuple[Rows, NDArray[np.int64]]:
    """(outputs, lines x states): each stump in every state where it holds. And each term's line."""
    term_of_entry, conditions = np.divmod(stumps.columns, len(CONDITIONS))
    stumped, line_of_entry = np.unique(term_of_entry, return_inverse=True)
    entry, state = np.nonzero(HOLDS.T[conditions])
    columns = (line_of_entry[entry] * STATES + state).astype(np.uint32)
    starts = np.searchsorted(entry, stumps.starts)
    lines = np.full(terms, len(stumped))
    lines[stumped] = np.arange(len(stumped))
    return Rows(starts, columns, stumps.values[entry], len(stumped) * STATES), lines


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
        scales[index] = scale = largest / np.float32(_LARGEST_STEP)
        for lane in range(lanes):
            dense[index, lane] = np.rint(exact[lane] / scale)
            exact[lane] = 0
    return dense, scales
