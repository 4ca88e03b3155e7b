"""Sequences of terms to sparse counts of terms and of neighbouring pairs."""

import numpy as np
from numpy.typing import NDArray

from services.linear.rows import Rows
from services.numerics.kernels import kernel
from services.text.hashing import MISSING, Numbering
from services.text.vocabulary import Sequences

_TERMS_AT_ONCE = 2**17


def number_pairs(sequences: Sequences) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The distinct pairs (pairs, 2), and the pair that ends at each term, or MISSING."""
    numbering = Numbering()
    pair_ids = np.full(len(sequences.ids), MISSING, dtype=np.int32)
    for first in range(0, len(pair_ids), _TERMS_AT_ONCE):
        ends = first + np.flatnonzero(sequences.follows[first : first + _TERMS_AT_ONCE])
        pair_ids[ends] = numbering.add(pair_keys(sequences.ids[ends - 1], sequences.ids[ends]))[0]
    keys = numbering.keys()
    return np.column_stack([(keys >> 32) - 1, keys & 0xFFFFFFFF]).astype(np.int32), pair_ids


def pair_keys(first: NDArray[np.int32], second: NDArray[np.int32]) -> NDArray[np.int64]:
    """`pair_key` of whole arrays."""
    return ((first.astype(np.int64) + 1) << 32) | second


def count_ids(ids: NDArray[np.int32], offsets: NDArray[np.int64], width: int) -> Rows:
    """How often each text has each id below `width`, in order of appearance. Skips MISSING."""
    return Rows(*_count(ids, offsets, width), width)


@kernel
def _count(
    ids: NDArray[np.int32], offsets: NDArray[np.int64], width: int
) -> tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.float32]]:
    starts = np.zeros(len(offsets), np.int64)
    columns = np.empty(len(ids), np.uint32)
    counts = np.empty(len(ids), np.float32)
    entry_after = np.zeros(width, np.int64)
    size = 0
    for text in range(len(offsets) - 1):
        for column in ids[offsets[text] : offsets[text + 1]]:
            if column == MISSING:
                continue
            if entry_after[column] <= starts[text]:
                columns[size] = column
                counts[size] = 0
                size += 1
                entry_after[column] = size
            counts[entry_after[column] - 1] += 1
        starts[text + 1] = size
    return starts, columns[:size], counts[:size]
