"""Convolution and max-pooling as look-ups in a table.

A filter has one *tap*, a vector, for each symbol of its window. With every embedding multiplied by
every tap beforehand, table[symbol, tap], a filter's response to a window is a sum of table entries.
"""

from typing import NamedTuple

import numpy as np

from services.numerics.arrays import Floats, Ids, Indices
from services.numerics.kernels import kernel
from services.numerics.lanes import LANES, load, spread, store, where_greater

BOUNDARY, UNKNOWN, FIRST_SYMBOL = 0, 1, 2
MAX_WIDTH = 5
MARGIN = MAX_WIDTH - 1


class Sequences(NamedTuple):
    """Texts as symbols. Each has one BOUNDARY before it and MARGIN of them after it."""

    symbols: Ids
    starts: Indices
    """(texts + 1,)"""


def block_starts(widths: Ids) -> Indices:
    """The first tap of each block of LANES filters, and then the number of taps.

    A block is as wide as its widest filter; the taps that narrower ones lack are zero.
    """
    widest = np.maximum.reduceat(widths, np.arange(0, len(widths), LANES))
    return np.concatenate([[0], np.cumsum(widest * LANES)], dtype=np.int64)


def tap_numbers(widths: Ids) -> Indices:
    """Where in a table's row each tap is, filter by filter and then offset by offset."""
    filters, offsets = np.nonzero(np.arange(MAX_WIDTH) < widths[:, None])
    numbers: Indices = block_starts(widths)[filters // LANES] + filters % LANES
    return numbers + offsets * LANES


@kernel
def max_pool(table: Floats, blocks: Indices, sequences: Sequences) -> tuple[Floats, Floats]:
    """Each filter's strongest response to each text, and where in the text that window starts."""
    symbols, starts = sequences
    shape = (len(starts) - 1, (len(blocks) - 1) * LANES)
    peaks = np.empty(shape, dtype=np.float32)
    winners = np.empty(shape, dtype=np.float32)
    for text in range(len(starts) - 1):
        start, stop = starts[text], starts[text + 1] - MARGIN
        for block in range(len(blocks) - 1):
            tap = blocks[block]
            width = (blocks[block + 1] - tap) // LANES
            peak, winner, place = spread(-np.inf), spread(0), spread(0)
            for position in range(np.uint64(start), np.uint64(stop)):
                response = load(table, symbols[position], tap)
                # A constant range is unrolled, and the test on the width moves out of the loops.
                for offset in range(1, MAX_WIDTH):
                    if offset < width:
                        symbol = symbols[position + np.uint64(offset)]
                        response += load(table, symbol, tap + offset * LANES)
                winner = where_greater(response, peak, place, winner)
                peak = where_greater(response, peak, response, peak)
                place += spread(1)
            store(peaks, text, block * LANES, peak)
            store(winners, text, block * LANES, winner)
    return peaks, winners
