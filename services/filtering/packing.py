"""Laying the topics' weights out as the scorer reads them."""

import numpy as np
from numpy.typing import NDArray

from services.filtering.runs import owners_of, runs_from
from services.filtering.tally import CONDITIONS, HOLDS, STATES
from services.filtering.weights import GROUP, Weights
from services.linear.rows import Rows, entries, stack_rows, transpose
from services.numerics.arrays import Floats, Indices
from services.numerics.kernels import kernel
from services.numerics.lanes import whole_lanes
from services.text.hashing import Keys
from services.text.perfect_hash import choose_pilots, slots_of

_DENSE_SHARE = 24
"""A row is posted if it has a weight for under one output in so many, or fits one group."""
_ALWAYS_DENSE = 16
"""Up to so many outputs, a dense row is no larger than a group."""
_MOST_STEPS = 32_000
_EMPTY_LINES = 2
"""The first is that of unknown terms, and the second that of the known ones without stumps."""


def pack_weights(keys: Keys, linear: Rows, stumps: Rows) -> Weights:
    """`linear` is (outputs, terms) and `stumps` is (outputs, features). Repeated entries add up."""
    by_state, lines = _by_state(stumps, len(keys))
    rows = stack_rows([transpose(linear), transpose(by_state)])
    lanes = whole_lanes(rows.width)
    sizes = np.diff(rows.starts)
    is_dense = sizes >= (1 if lanes <= _ALWAYS_DENSE else max(GROUP, lanes / _DENSE_SHARE))
    dense, posted = np.flatnonzero(is_dense), np.flatnonzero(~is_dense & (sizes > 0))
    numbers = np.zeros(rows.height, dtype=np.int32)
    numbers[dense] = 1 + np.arange(len(dense))
    postings, groups = _post(rows, posted)
    numbers[posted] = -groups
    pilots, size = choose_pilots(keys.view(np.uint64))
    slots = np.zeros((size, 2), dtype=np.int64)
    values = lines << 32 | numbers[: len(keys)].view(np.uint32)
    slots[slots_of(keys.view(np.uint64), pilots, size)] = np.column_stack([keys, values])
    return Weights(
        pilots,
        slots.ravel(),
        numbers[len(keys) :],
        *_quantise(rows, dense, lanes),
        postings,
    )


def _by_state(stumps: Rows, terms: int) -> tuple[Rows, NDArray[np.int64]]:
    """(outputs, lines x states): each stump in every state where it holds. And each term's line."""
    term_of_entry, conditions = np.divmod(stumps.columns, len(CONDITIONS))
    stumped = np.unique(term_of_entry)
    lines = np.full(terms, _EMPTY_LINES - 1)
    lines[stumped] = _EMPTY_LINES + np.arange(len(stumped))
    entry, state = np.nonzero(HOLDS.T[conditions])
    columns = (lines[term_of_entry[entry]] * STATES + state).astype(np.uint32)
    starts = np.searchsorted(entry, stumps.starts)
    width = (_EMPTY_LINES + len(stumped)) * STATES
    return Rows(starts, columns, stumps.values[entry], width), lines


@kernel
def _quantise(
    rows: Rows, chosen: NDArray[np.int64], lanes: int
) -> tuple[NDArray[np.int16], Floats]:
    """A row of zeros and then the chosen rows, in steps. And the size of each output's step."""
    steps = np.full(lanes, 1e-20, np.float32)
    exact = np.zeros(lanes, np.float32)
    for row in chosen:
        for entry in entries(rows.starts, row):
            exact[rows.columns[entry]] += abs(rows.values[entry]) / np.float32(_MOST_STEPS)
        for entry in entries(rows.starts, row):
            output = rows.columns[entry]
            steps[output] = max(steps[output], exact[output])
            exact[output] = 0
    dense = np.zeros((1 + len(chosen), lanes), np.int16)
    for index, row in enumerate(chosen):
        for entry in entries(rows.starts, row):
            output = rows.columns[entry]
            dense[1 + index, output] += np.int16(np.rint(rows.values[entry] / steps[output]))
    return dense, steps


def _post(rows: Rows, chosen: Indices) -> tuple[NDArray[np.uint32], Indices]:
    """The postings of the chosen rows, and the group at which each starts. None starts at 0."""
    sizes = np.diff(rows.starts)[chosen]
    taken = runs_from(rows.starts[chosen], sizes)
    is_weighed = rows.values[taken] != 0
    sizes = np.bincount(owners_of(sizes)[is_weighed], minlength=len(chosen))
    taken = taken[is_weighed]
    firsts = np.append(1, sizes // GROUP + 1).cumsum()
    postings = np.zeros((firsts[-1] * GROUP, 2), dtype=np.uint32)
    # Padding that went to one output would make each addition wait for the last.
    postings[:, 0] = np.arange(len(postings)) % GROUP
    places = runs_from(GROUP * firsts[:-1], sizes)
    postings[places, 0] = rows.columns[taken]
    postings[places, 1] = rows.values[taken].view(np.uint32)
    return postings.ravel(), firsts[:-1]
