"""Feature keys to sparse rows of sublinear tf-idf, each block normalised on its own."""

import numpy as np
from numpy.typing import NDArray

from services.linear.rows import Rows, entries
from services.multitask.linear.features import BLOCK_WEIGHTS, BLOCKS
from services.multitask.tokens import Tokens
from services.numerics.arrays import Floats, Indices
from services.numerics.intrinsics import choose, prefetch
from services.numerics.kernels import kernel
from services.text.hashing import MISSING, KeyTable, find, home_slot, scramble

_LOOK_AHEAD = 32
_SUBLINEAR = 1 + np.log(np.arange(1, 257, dtype=np.float32))
"""The value of each count from 1. Higher counts get the last."""


def count_features(features: Tokens, column_of_key: KeyTable, width: int) -> Rows:
    """How often each block has each known feature."""
    starts, columns = _look_up(features, column_of_key)
    counts = _merge_repeats(starts, columns)
    return Rows(starts, columns[: len(counts)], counts, width)


def weigh(counts: Rows, rarities: Floats) -> Rows:
    """Turn the blocks' counts, in place, into one row for each text."""
    _weigh(counts, rarities)
    return counts._replace(starts=counts.starts[::BLOCKS].copy())


@kernel
def _look_up(features: Tokens, table: KeyTable) -> tuple[Indices, NDArray[np.uint32]]:
    """The columns of each block's known features, with repeats."""
    keys = features.keys
    starts = np.zeros(len(features.starts), np.int64)
    columns = np.empty(len(keys), np.uint32)
    size = np.uint64(0)
    for block in range(len(starts) - 1):
        for position in entries(features.starts, block):
            upcoming = keys[min(position + np.uint64(_LOOK_AHEAD), np.uint64(len(keys) - 1))]
            prefetch(table, 2 * home_slot(table, upcoming))
            # Which are known cannot be predicted: each is written, and kept by moving on.
            columns[size] = column = find(table, keys[position])
            size += np.uint64(column != MISSING)
        starts[block + 1] = size
    return starts, columns[:size]


@kernel
def _merge_repeats(starts: Indices, columns: NDArray[np.uint32]) -> Floats:
    """Leave each column once in its block, in place, and return how often it was there."""
    slots = 2048
    for block in range(len(starts) - 1):
        while slots < 4 * (starts[block + 1] - starts[block]):
            slots *= 2
    # A small hash table of the block's own entries stays in the cache, and needs no clearing:
    # whatever points before the block's first entry is free.
    entry_of = np.full(slots, -1, np.int32)
    mask = np.uint64(slots - 1)
    counts = np.zeros(len(columns), np.float32)
    size = stop = 0
    for block in range(len(starts) - 1):
        start, stop, first = stop, starts[block + 1], size
        for column in columns[start:stop]:
            slot = np.uint64(scramble(column) >> 32) & mask
            while (entry_of[slot] >= first) & (columns[entry_of[slot]] != column):
                slot = (slot + np.uint64(1)) & mask
            is_new = entry_of[slot] < first
            entry_of[slot] = entry = choose(is_new, size, entry_of[slot])
            columns[np.uint64(entry)] = column
            counts[np.uint64(entry)] += 1
            size += is_new
        starts[block + 1] = size
    return counts[:size]


@kernel
def _weigh(blocks: Rows, rarities: Floats) -> None:
    values = blocks.values
    for block in range(len(blocks.starts) - 1):
        squares = np.float32(0)
        for entry in entries(blocks.starts, block):
            count = min(np.uint32(values[entry]), np.uint32(len(_SUBLINEAR)))
            values[entry] = _SUBLINEAR[count - 1] * rarities[blocks.columns[entry]]
            squares += values[entry] * values[entry]
        scale = np.float32(BLOCK_WEIGHTS[block % BLOCKS]) / np.sqrt(squares)
        for entry in entries(blocks.starts, block):
            values[entry] *= scale
