"""All topics' weights by term, so that a text is scored for every topic at once.

A term adds at most two rows to a text's totals: its linear weights, times its prominence, and
the summed confidences of the stumps that hold in its state. A row that many topics weigh is
dense, as int16 with a scale. The others are postings.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.filtering.tally import Tally
from services.intrinsics import prefetch
from services.kernels import kernel
from services.lanes import LANES, load, spread, store
from services.linear.rows import Floats, entries
from services.text.hashing import MISSING, KeyTable, find, home_slot

_LOOK_AHEAD = 24
_LANES_IN_A_LINE = 32
_PREFETCHED_LANES = 4 * _LANES_IN_A_LINE


class Weights(NamedTuple):
    """Row r is `dense[r]`, or else posted row r - len(dense)."""

    table: KeyTable
    """From a term's key to its linear row (low half) and its line of `state_rows` (high half)."""
    state_rows: NDArray[np.int32]
    """(lines, states): a row, or MISSING. The last line is for the terms that have no stumps."""
    dense: NDArray[np.int16]
    scales: Floats
    starts: NDArray[np.int64]
    outputs: NDArray[np.uint32]
    values: Floats


class _Picks(NamedTuple):
    """Room for the rows that one text adds, and for their factors."""

    rows: NDArray[np.uint32]
    factors: Floats


@kernel
def add_up(tally: Tally, weights: Weights, biases: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """Each text's totals (texts, lanes), and how many of its words are known.

    The work is cut into short passes without branches, so that their cache misses overlap.
    """
    texts = len(tally.word_counts)
    totals = np.empty((texts, len(biases)), np.float32)
    known = np.empty(texts, np.int64)
    room = 2 * tally.offsets[texts] + 4
    picks = _Picks(np.empty(room, np.uint32), np.empty(room, np.float32))
    posted = _Picks(np.empty(room, np.uint32), np.empty(room, np.float32))
    for text in range(texts):
        for lane in range(len(biases)):
            totals[text, lane] = biases[lane]
        count, known[text] = _look_up(tally, text, weights, picks)
        dense_count = _move_posted(picks, count, len(weights.dense), posted)
        _prepare_dense(picks, dense_count, weights)
        _add_posted(posted, count - dense_count, weights, totals, text)
        _add_dense(picks, dense_count, weights.dense, totals, text)
    return totals, known


@kernel(inline="always")
def _look_up(tally: Tally, text: int, weights: Weights, picks: _Picks) -> tuple[int, int]:
    """Pick the rows of a text's terms. Returns their number, and that of the known words."""
    first_pair = tally.offsets[text] + tally.word_counts[text]
    last = tally.offsets[-1] - 1
    count = known = 0
    for entry in entries(tally.offsets, text):
        coming = tally.keys[np.uint64(min(int(entry) + _LOOK_AHEAD, last))]
        prefetch(weights.table, 2 * home_slot(weights.table, coming))
        value = find(weights.table, tally.keys[entry])
        known += (value != MISSING) & (int(entry) < first_pair)
        linear = np.int32(value)
        picks.rows[np.uint64(count)] = linear
        picks.factors[np.uint64(count)] = tally.prominence[entry]
        count += linear != MISSING
        stumps = weights.state_rows[value >> 32, tally.states[entry]]
        picks.rows[np.uint64(count)] = stumps
        picks.factors[np.uint64(count)] = 1
        count += stumps != MISSING
    return count, known


@kernel(inline="always")
def _move_posted(picks: _Picks, count: int, dense_rows: int, posted: _Picks) -> int:
    """Leave only the dense rows in `picks`, and return their number."""
    kept = 0
    for index in range(count):
        row, factor = picks.rows[index], picks.factors[index]
        picks.rows[np.uint64(kept)] = row
        picks.factors[np.uint64(kept)] = factor
        posted.rows[np.uint64(index - kept)] = row - dense_rows
        posted.factors[np.uint64(index - kept)] = factor
        kept += row < dense_rows
    return kept


@kernel(inline="always")
def _prepare_dense(picks: _Picks, count: int, weights: Weights) -> None:
    """Scale the factors, start loading the rows, and pad them to a multiple of four."""
    lanes = weights.dense.shape[1]
    for index in range(count):
        picks.factors[index] *= weights.scales[picks.rows[index]]
        for lane in range(0, min(lanes, _PREFETCHED_LANES), _LANES_IN_A_LINE):
            prefetch(weights.dense, picks.rows[index] * lanes + lane)
    for index in range(count, count + 3):
        picks.rows[index] = picks.factors[index] = 0


@kernel(inline="always")
def _add_posted(picks: _Picks, count: int, weights: Weights, totals: Floats, text: int) -> None:
    for index in range(count):
        prefetch(weights.outputs, weights.starts[picks.rows[index]])
        prefetch(weights.values, weights.starts[picks.rows[index]])
    for index in range(count):
        factor = picks.factors[index]
        for posting in entries(weights.starts, picks.rows[index]):
            totals[text, weights.outputs[posting]] += factor * weights.values[posting]


@kernel(inline="always")
def _add_dense(
    picks: _Picks, count: int, dense: NDArray[np.int16], totals: Floats, text: int
) -> None:
    """Four rows at a time, so that the totals are loaded and stored a quarter as often."""
    for group in range((count + 3) // 4):
        a, b, c, d = 4 * group, 4 * group + 1, 4 * group + 2, 4 * group + 3
        rows = picks.rows[a], picks.rows[b], picks.rows[c], picks.rows[d]
        factors = picks.factors[a], picks.factors[b], picks.factors[c], picks.factors[d]
        for lane in range(0, dense.shape[1], LANES):
            total = spread(factors[0]) * load(dense, rows[0], lane)
            total += spread(factors[1]) * load(dense, rows[1], lane)
            total += spread(factors[2]) * load(dense, rows[2], lane)
            total += spread(factors[3]) * load(dense, rows[3], lane)
            store(totals, text, lane, load(totals, text, lane) + total)
