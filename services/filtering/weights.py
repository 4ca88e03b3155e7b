"""All topics' weights by term, so that a text is scored for every topic at once.

A term adds at most two rows to a text's totals: its linear weights, times its prominence, and
the summed confidences of the stumps that hold in its state. A row that many topics weigh is
dense, in whole steps of each topic's own size. The others are postings.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.filtering.tally import STATES, Tally
from services.linear.rows import entries
from services.numerics.arrays import Floats
from services.numerics.intrinsics import prefetch
from services.numerics.kernels import kernel
from services.numerics.lanes import LANES, load, spread, store
from services.text.hashing import Keys
from services.text.perfect_hash import Pilots, scaled, slot_of

UNKNOWN = 0
"""The value of a term that the filter has never seen."""
GROUP = 4
"""Postings come in groups of so many, since a loop of unknown length costs more than padding."""
_KEYS_AT_ONCE = 256
_AHEAD = 24


class Weights(NamedTuple):
    """Row r is `dense[r] * steps` if r >= 0, and else posted from group -r on. Row 0 is zeros."""

    pilots: Pilots
    slots: NDArray[np.int64]
    """A term's key, and then its value: its linear row (low half) and its line (high half)."""
    state_rows: NDArray[np.int32]
    """For each line, the row of each state."""
    dense: NDArray[np.int16]
    steps: Floats
    postings: NDArray[np.uint32]
    """An output, and then the bits of its weight. Zeros end a row, and fill its last group."""


class _Picks(NamedTuple):
    """Text i adds `rows[starts[i]:starts[i + 1]]`, times their factors. Zeros follow the last."""

    starts: NDArray[np.int64]
    rows: NDArray[np.uint32]
    factors: Floats


@kernel
def add_up(tally: Tally, weights: Weights, biases: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """Each text's totals (texts, lanes), and how many of its words are known.

    The work is cut into passes without branches, so that their cache misses overlap.
    """
    found = _look_up(tally.keys, weights)
    dense, posted = _pick_rows(tally, found, weights.state_rows)
    totals = _add_dense(dense, weights.dense)
    known = np.zeros(len(totals), np.int64)
    for text in range(len(totals)):
        for lane in range(len(biases)):
            totals[text, lane] = biases[lane] + weights.steps[lane] * totals[text, lane]
        for value in found[tally.offsets[text] : tally.offsets[text] + tally.word_counts[text]]:
            known[text] += value != UNKNOWN
    _add_posted(posted, weights.postings, totals)
    return totals, known


@kernel
def contributions(
    tally: Tally, weights: Weights, terms: NDArray[np.int64], topics: NDArray[np.int64]
) -> Floats:
    """What each of these terms of the tally adds to the total of the topic beside it."""
    found = _look_up(tally.keys, weights)
    outputs, values = weights.postings, weights.postings.view(np.float32)
    added = np.zeros(len(terms), np.float32)
    for index in range(len(terms)):
        term, topic = terms[index], topics[index]
        linear, stumps = _rows_of(found[term], tally.states[term], weights.state_rows)
        for row, factor in ((linear, tally.prominence[term]), (stumps, np.float32(1))):
            if row >= 0:
                added[index] += factor * weights.steps[topic] * weights.dense[row, topic]
            else:
                posting = 2 * GROUP * -row
                while values[posting + 1]:
                    added[index] += factor * values[posting + 1] * (outputs[posting] == topic)
                    posting += 2
    return added


@kernel
def _look_up(keys: Keys, weights: Weights) -> NDArray[np.int64]:
    """The value of each key."""
    pilots, slots = weights.pilots, weights.slots
    found = np.empty_like(keys)
    for first in range(0, len(keys), _KEYS_AT_ONCE):
        some = range(np.uint64(first), np.uint64(min(first + _KEYS_AT_ONCE, len(keys))))
        for index in some:
            key = np.uint64(keys[index])
            found[index] = 2 * slot_of(key, pilots[scaled(key, len(pilots))], len(slots) // 2)
            prefetch(slots, found[index])
        for index in some:
            place = found[index]
            found[index] = slots[np.uint64(place + 1)] * (slots[np.uint64(place)] == keys[index])
    return found


@kernel
def _rows_of(value: int, state: int, state_rows: NDArray[np.int32]) -> tuple[Any, Any]:
    """A term's linear row, and the row of its stumps."""
    return np.int32(value), state_rows[np.uint64((value >> 32) * STATES + state)]


@kernel
def _pick_rows(
    tally: Tally, found: NDArray[np.int64], state_rows: NDArray[np.int32]
) -> tuple[_Picks, _Picks]:
    """The dense rows, padded to a multiple of four for each text, and the posted ones."""
    room = 2 * len(found) + 4 * len(tally.offsets) + _AHEAD
    dense, posted = _empty_picks(len(tally.offsets), room), _empty_picks(len(tally.offsets), room)
    dense_count = posted_count = 0
    for text in range(len(tally.offsets) - 1):
        for term in entries(tally.offsets, text):
            linear, stumps = _rows_of(found[term], tally.states[term], state_rows)
            prominence = tally.prominence[term]
            dense_count = _pick(linear, prominence, dense, dense_count)
            dense_count = _pick(stumps, np.float32(1), dense, dense_count)
            posted_count = _pick(-linear, prominence, posted, posted_count)
            posted_count = _pick(-stumps, np.float32(1), posted, posted_count)
        dense.rows[dense_count : dense_count + 3] = 0
        dense.factors[dense_count : dense_count + 3] = 0
        dense_count += -dense_count % 4
        dense.starts[text + 1], posted.starts[text + 1] = dense_count, posted_count
    dense.rows[dense_count : dense_count + _AHEAD] = 0
    posted.rows[posted_count : posted_count + _AHEAD] = 0
    return dense, posted


@kernel
def _empty_picks(starts: int, room: int) -> _Picks:
    return _Picks(np.zeros(starts, np.int64), np.empty(room, np.uint32), np.empty(room, np.float32))


@kernel(inline="always")
def _pick(row: int, factor: np.float32, picks: _Picks, count: int) -> int:
    """A row is always written, and if it is above 0 it is kept, by moving on from its place."""
    picks.rows[np.uint64(count)] = row
    picks.factors[np.uint64(count)] = factor
    return count + (row > 0)


@kernel
def _add_dense(picks: _Picks, dense: NDArray[np.int16]) -> Floats:
    """Four rows at a time, so that the totals are loaded and stored a quarter as often."""
    width = dense.shape[1]
    totals = np.zeros((len(picks.starts) - 1, width), np.float32)
    for text in range(len(totals)):
        for first in range(picks.starts[text], picks.starts[text + 1], 4):
            for coming in range(first + _AHEAD, first + _AHEAD + 4):
                start = picks.rows[np.uint64(coming)] * width
                prefetch(dense, start)
                prefetch(dense, start + width // 2)
                prefetch(dense, start + width - 1)
            a, b = np.uint64(first), np.uint64(first + 1)
            c, d = np.uint64(first + 2), np.uint64(first + 3)
            rows = picks.rows[a], picks.rows[b], picks.rows[c], picks.rows[d]
            factors = picks.factors[a], picks.factors[b], picks.factors[c], picks.factors[d]
            for lane in range(0, width, LANES):
                total = load(totals, text, lane)
                total += spread(factors[0]) * load(dense, rows[0], lane)
                total += spread(factors[1]) * load(dense, rows[1], lane)
                total += spread(factors[2]) * load(dense, rows[2], lane)
                total += spread(factors[3]) * load(dense, rows[3], lane)
                store(totals, text, lane, total)
    return totals


@kernel(fastmath={"contract"})
def _add_posted(picks: _Picks, postings: NDArray[np.uint32], totals: Floats) -> None:
    outputs, values = postings, postings.view(np.float32)
    for text in range(len(totals)):
        for pick in entries(picks.starts, text):
            prefetch(postings, 2 * GROUP * picks.rows[pick + np.uint64(_AHEAD)])
            factor, posting = picks.factors[pick], 2 * GROUP * picks.rows[pick]
            value = np.float32(1)
            while value:
                for _ in range(GROUP):
                    value = values[np.uint64(posting + 1)]
                    totals[text, outputs[np.uint64(posting)]] += factor * value
                    posting += 2
