"""A read-only table from 64-bit keys to numbers, which answers with one probe and no branch.

Keys fall into small buckets, and each bucket has a pilot, found by trial, that sends its keys to
free slots (PTHash: Pibiri and Trani, 2021). A slot keeps 24 bits of its key, so an absent key
passes for a present one once in 17 million look-ups.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.arrays import Floats, Ids
from services.artifact import require
from services.intrinsics import prefetch
from services.kernels import kernel

Keys = NDArray[np.uint64]

AHEAD = 32
"""How many keys in advance a loop over slots fetches them."""

_LOAD = 0.85
_KEYS_PER_BUCKET = 2.5
_PILOTS = 2**16
_ONE = np.uint64(1)
_HALF = np.uint64(32)
_NOTE_SHIFT = np.uint64(24)
_CHECK = np.uint64(2**24 - 1)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SCRAMBLE = np.uint64(0xD6E8FEB86659FD93)


class Table(NamedTuple):
    pilots: NDArray[np.uint16]
    slots: NDArray[np.uint64]
    """From the top: a float32 value, a note of 8 bits, and the low 24 bits of the key."""


def empty_table(keys: Keys) -> Table:
    """A table with a slot of its own for each distinct key."""
    ordered = np.sort(keys)
    ordered = ordered[: _drop_repeats(ordered)]
    pilots = np.zeros(int(len(ordered) / _KEYS_PER_BUCKET) + 1, np.uint16)
    size = int(len(ordered) / _LOAD) + 8
    starts = _bucket_starts(ordered, len(pilots))
    largest_first = np.argsort(~np.diff(starts).astype(np.uint8), kind="stable")
    fits = _find_pilots(ordered, starts, largest_first, pilots, size)
    require(fits, "its n-grams do not fit a hash table")
    return Table(pilots, np.zeros(size, np.uint64))


def table_of(keys: Keys, values: NDArray[Any]) -> Table:
    """Of a repeated key, the last value stays."""
    table = empty_table(keys)
    _fill(table.slots, slots_of(table, keys), keys, values.astype(np.float32, copy=False))
    return table


@kernel
def extended(key: np.uint64, symbol: int) -> np.uint64:
    """The key of a sequence that is one symbol longer. The empty sequence has key 0."""
    key = (key + np.uint64(symbol) + _ONE) * _GOLDEN
    key = (key ^ (key >> _HALF)) * _SCRAMBLE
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
def slots_of(table: Table, keys: Keys) -> NDArray[np.uint32]:
    slots = np.empty(len(keys), np.uint32)
    for index, key in enumerate(keys):
        pilot = table.pilots[_scaled(key, len(table.pilots))]
        slots[index] = _slot(key, pilot, len(table.slots))
    return slots


@kernel
def find(table: Table, keys: Keys) -> Keys:
    """The entry of each key, or 0. Each pass fetches ahead what the next one reads."""
    pilots, slots = table
    found = np.empty_like(keys)
    for index in range(len(keys)):
        found[index] = _scaled(keys[index], len(pilots))
        prefetch(pilots, found[index])
    for index in range(len(keys)):
        found[index] = _slot(keys[index], pilots[found[index]], len(slots))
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
def _scaled(key: np.uint64, size: int) -> np.uint64:
    """A place in [0, size) that grows with the key."""
    return ((key >> _HALF) * np.uint64(size)) >> _HALF


@kernel
def _slot(key: np.uint64, pilot: int, size: int) -> np.uint64:
    return _scaled((key ^ (np.uint64(pilot) * _GOLDEN)) * _SCRAMBLE, size)


@kernel
def _drop_repeats(ordered: Keys) -> int:
    """Move the distinct keys to the front, and count them."""
    distinct = min(1, len(ordered))
    for index in range(1, len(ordered)):
        ordered[distinct] = ordered[index]
        distinct += ordered[distinct] != ordered[distinct - 1]
    return distinct


@kernel
def _bucket_starts(ordered: Keys, buckets: int) -> Ids:
    starts = np.zeros(buckets + 1, np.int32)
    for key in ordered:
        starts[_scaled(key, buckets) + _ONE] += 1
    for bucket in range(buckets):
        starts[bucket + 1] += starts[bucket]
    return starts


@kernel
def _find_pilots(
    ordered: Keys,
    starts: Ids,
    buckets: NDArray[np.intp],
    pilots: NDArray[np.uint16],
    size: int,
) -> bool:
    """Place the buckets in the order given. False if one does not fit."""
    taken = np.zeros(size // 64 + 1, np.uint64)  # A bit for each slot, to stay in the cache.
    for bucket in buckets:
        members = range(np.uint64(starts[bucket]), np.uint64(starts[bucket + 1]))
        for pilot in range(_PILOTS):
            clashes = np.uint64(0)
            for index in members:
                word, bit = _bit(_slot(ordered[index], pilot, size))
                clashes |= taken[word] & bit
            if clashes:
                continue
            for index in members:  # They may yet clash with each other.
                word, bit = _bit(_slot(ordered[index], pilot, size))
                clashes |= taken[word] & bit
                taken[word] |= bit
            if not clashes:
                pilots[bucket] = pilot
                break
            for index in members:
                word, bit = _bit(_slot(ordered[index], pilot, size))
                taken[word] &= ~bit
        else:
            return False
    return True


@kernel
def _bit(slot: np.uint64) -> tuple[np.uint64, np.uint64]:
    return slot >> np.uint64(6), _ONE << (slot & np.uint64(63))


@kernel
def _fill(entries: Keys, slots: NDArray[np.uint32], keys: Keys, values: Floats) -> None:
    for index in range(len(slots)):
        prefetch(entries, slots[min(index + AHEAD, len(slots) - 1)])
        entries[slots[index]] = entry_of(keys[index], values[index], 0)
