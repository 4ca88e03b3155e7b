"""Feature keys to sparse rows of sublinear tf-idf, each block normalised on its own."""

import numpy as np
from numpy.typing import NDArray

from services.intrinsics import prefetch
from services.kernels import kernel
from services.linear.rows import Floats, Rows, entries
from services.multitask.features import BLOCK_WEIGHTS, BLOCKS
from services.multitask.tokens import Tokens
from services.text.hashing import MISSING, KeyTable, find, home_slot

_LOOK_AHEAD = 16


def count_features(features: Tokens, column_of_key: KeyTable, width: int) -> Rows:
    """How often each block has each known feature."""
    return Rows(*_count(features.keys, features.starts, column_of_key), width)


def weigh(counts: Rows, rarities: Floats) -> Rows:
    """Turn the blocks' counts, in place, into one row for each text."""
    _weigh(counts, rarities)
    return counts._replace(starts=counts.starts[::BLOCKS].copy())


@kernel
def _count(
    keys: NDArray[np.int64], key_starts: NDArray[np.int64], table: KeyTable
) -> tuple[NDArray[np.int64], NDArray[np.uint32], Floats]:
    starts = np.zeros(len(key_starts), np.int64)
    columns = np.empty(len(keys), np.uint32)
    counts = np.empty(len(keys), np.float32)
    # Repeats are found in a small table of the block's own entries, which stays in the cache
    # and needs no clearing: whatever points before the block's first entry is free.
    slots = 1024
    for block in range(len(starts) - 1):
        while slots < 4 * (key_starts[block + 1] - key_starts[block]):
            slots *= 2
    entry_after = np.zeros(slots, np.int32)
    size = 0
    for block in range(len(starts) - 1):
        for position in entries(key_starts, block):
            upcoming = keys[min(position + np.uint64(_LOOK_AHEAD), np.uint64(len(keys) - 1))]
            prefetch(table, 2 * home_slot(table, upcoming))
            column = find(table, keys[position])
            if column == MISSING:
                continue
            slot = (keys[position] >> 40) & (slots - 1)
            while entry_after[slot] > starts[block] and columns[entry_after[slot] - 1] != column:
                slot = (slot + 1) & (slots - 1)
            if entry_after[slot] > starts[block]:
                counts[entry_after[slot] - 1] += 1
            else:
                columns[size], counts[size] = column, 1
                size += 1
                entry_after[slot] = size
        starts[block + 1] = size
    return starts, columns[:size], counts[:size]


@kernel(fastmath=True)
def _weigh(blocks: Rows, rarities: Floats) -> None:
    values = blocks.values
    for block in range(len(blocks.starts) - 1):
        squares = np.float32(0)
        for entry in entries(blocks.starts, block):
            if values[entry] > 1:
                values[entry] = 1 + np.log(values[entry])
            values[entry] *= rarities[blocks.columns[entry]]
            squares += values[entry] * values[entry]
        scale = np.float32(BLOCK_WEIGHTS[block % BLOCKS]) / np.sqrt(squares)
        for entry in entries(blocks.starts, block):
            values[entry] *= scale
