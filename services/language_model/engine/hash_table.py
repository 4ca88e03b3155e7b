"""A read-only table from 64-bit keys to numbers, which answers with one probe and no branch.

A slot keeps 24 bits of its key, so an absent key passes for a present one once in 17 million
look-ups.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Floats, Ids
from services.numerics.intrinsics import prefetch
from services.numerics.kernels import kernel
from services.text.hashing import GOLDEN
from services.text.perfect_hash import (
    SCRAMBLE,
    Pilots,
    UnsignedKeys,
    choose_pilots,
    scaled,
    slot_of,
    slots_of,
)

Keys = UnsignedKeys

AHEAD = 32
"""How many keys in advance a loop over slots fetches them."""

_ONE = np.uint64(1)
_HALF = np.uint64(32)
_NOTE_SHIFT = np.uint64(24)
_CHECK = np.uint64(2**24 - 1)


class Table(NamedTuple):
    pilots: Pilots
    slots: NDArray[np.uint64]
    """From the top: a float32 value, a note of 8 bits, and the low 24 bits of the key."""

    def places(self, keys: Keys) -> NDArray[np.uint32]:
        return slots_of(keys, self.pilots, len(self.slots))


def empty_table(keys: Keys) -> Table:
    """A table with a slot of its own for each distinct key."""
    pilots, size = choose_pilots(keys)
    return Table(pilots, np.zeros(size, np.uint64))


def table_of(keys: Keys, values: NDArray[Any]) -> Table:
    """Of a repeated key, the last value stays."""
    table = empty_table(keys)
    _fill(table.slots, table.places(keys), keys, values.astype(np.float32, copy=False))
    return table


@kernel
def extended(key: np.uint64, symbol: int) -> np.uint64:
    """The key of a sequence that is one symbol longer. The empty sequence has key 0."""
    key = (key + np.uint64(symbol) + _ONE) * GOLDEN
    key = (key ^ (key >> _HALF)) * SCRAMBLE
    return key ^ (key >> _HALF)


def extend_all(keys: Keys, symbols: NDArray[Any]) -> Keys:
    """Extend each key by its symbol, in place."""
    _extend_all(keys, symbols.astype(np.int32, copy=False))
    return keys


@kernel
def _extend_all(keys: Keys, symbols: Ids) -> None:
    for index in range(len(keys)):
        keys[index] = extended(keys[index], symbols[index])


@kernel
def find(table: Table, keys: Keys) -> Keys:
    """The entry of each key, or 0. Each pass fetches ahead what the next one reads."""
    pilots, slots = table
    found = np.empty_like(keys)
    for index in range(len(keys)):
        found[index] = scaled(keys[index], len(pilots))
        prefetch(pilots, found[index])
    for index in range(len(keys)):
        found[index] = slot_of(keys[index], pilots[found[index]], len(slots))
        prefetch(slots, found[index])
    for index in range(len(keys)):
        entry = slots[found[index]]
        found[index] = entry * np.uint64((entry ^ keys[index]) & _CHECK == 0)
    return found


@kernel
def entry_of(key: np.uint64, value: np.float32, note: int) -> np.uint64:
    bits = np.uint64(np.float32(value).view(np.uint32))
    return bits << _HALF | np.uint64(note) << _NOTE_SHIFT | key & _CHECK


@kernel
def value_of(entry: np.uint64) -> np.float32:
    return np.uint32(entry >> _HALF).view(np.float32)


@kernel
def note_of(entry: np.uint64) -> np.uint8:
    return np.uint8(entry >> _NOTE_SHIFT)


@kernel
def _fill(entries: Keys, slots: NDArray[np.uint32], keys: Keys, values: Floats) -> None:
    for index in range(len(slots)):
        prefetch(entries, slots[min(index + AHEAD, len(slots) - 1)])
        entries[slots[index]] = entry_of(keys[index], values[index], 0)
