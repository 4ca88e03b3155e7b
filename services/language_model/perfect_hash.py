"""A read-only table from 64-bit keys to numbers, which answers with one probe and no branch.

Keys fall into small buckets, and each bucket has a pilot, found by trial, that sends its keys to
free slots (PTHash: Pibiri and Trani, 2021). A slot keeps 24 bits of its key, so an absent key
passes for a present one once in 17 million look-ups.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import require
from services.intrinsics import prefetch
from services.kernels import kernel

Keys = NDArray[np.uint64]

_LOAD = 0.85
_KEYS_PER_BUCKET = 2.5
_PILOTS = 2**16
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
    require(_find_pilots(ordered, pilots, size), "its n-grams do not fit a hash table")
    return Table(pilots, np.zeros(size, np.uint64))


def table_of(keys: Keys, values: NDArray[Any], notes: NDArray[np.uint8] | None = None) -> Table:
    """Of a repeated key, the last value stays."""
    table = empty_table(keys)
    notes = np.zeros(len(keys), np.uint8) if notes is None else notes
    fill(table.slots, slots_of(table, keys), keys, values.astype(np.float32, copy=False), notes)
    return table


@kernel(inline="always")
def extended(key: np.uint64, symbol: int) -> np.uint64:
    """The key of a sequence that is one symbol longer. The empty sequence has key 0."""
    key = (key + np.uint64(symbol) + np.uint64(1)) * _GOLDEN
    key = (key ^ (key >> _HALF)) * _SCRAMBLE
    return key ^ (key >> _HALF)


def all_extended(keys: Keys, symbols: NDArray[Any]) -> Keys:
    return _all_extended(keys, symbols.astype(np.int32, copy=False))


@kernel
def _all_extended(keys: Keys, symbols: NDArray[np.int32]) -> Keys:
    longer = np.empty_like(keys)
    for index in range(len(keys)):
        longer[index] = extended(keys[index], symbols[index])
    return longer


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
def value_of(entry: np.uint64) -> np.float32:
    return np.uint32(entry >> _HALF).view(np.float32)


@kernel
def note_of(entry: np.uint64) -> np.uint8:
    return np.uint8(entry >> _NOTE_SHIFT)


@kernel(inline="always")
def _scaled(key: np.uint64, size: int) -> np.uint64:
    """A place in [0, size) that grows with the key."""
    return ((key >> _HALF) * np.uint64(size)) >> _HALF


@kernel(inline="always")
def _slot(key: np.uint64, pilot: int, size: int) -> np.uint64:
    return _scaled((key ^ (np.uint64(pilot) * _GOLDEN)) * _SCRAMBLE, size)


@kernel
def _drop_repeats(ordered: Keys) -> int:
    """Move the distinct keys to the front, and count them."""
    distinct = min(1, len(ordered))
    for index in range(1, len(ordered)):
        is_new = ordered[index] != ordered[index - 1]
        ordered[distinct] = ordered[index]
        distinct += is_new
    return distinct


@kernel
def _find_pilots(ordered: Keys, pilots: NDArray[np.uint16], size: int) -> bool:
    """Place the buckets, the largest first while there is most room. False if one does not fit."""
    starts = np.zeros(len(pilots) + 1, np.uint32)
    for key in ordered:
        starts[_scaled(key, len(pilots)) + np.uint64(1)] += 1
    largest = 0
    for bucket in range(len(pilots)):
        largest = max(largest, starts[bucket + 1])
        starts[bucket + 1] += starts[bucket]

    taken = np.zeros(size, np.uint8)
    for length in range(largest, 0, -1):
        for bucket in range(len(pilots)):
            first, last = starts[bucket], starts[bucket + 1]
            if last - first != length:
                continue
            for pilot in range(_PILOTS):
                clashes = 0
                for index in range(first, last):
                    clashes += taken[_slot(ordered[index], pilot, size)]
                if clashes:
                    continue
                for index in range(first, last):  # They may yet clash with each other.
                    slot = _slot(ordered[index], pilot, size)
                    clashes += taken[slot]
                    taken[slot] = 1
                if not clashes:
                    pilots[bucket] = pilot
                    break
                for index in range(first, last):
                    taken[_slot(ordered[index], pilot, size)] = 0
            else:
                return False
    return True


@kernel
def fill(
    entries: Keys,
    slots: NDArray[np.uint32],
    keys: Keys,
    values: NDArray[np.float32],
    notes: NDArray[np.uint8],
) -> None:
    for index, slot in enumerate(slots):
        value = np.uint64(np.float32(values[index]).view(np.uint32))
        note = np.uint64(notes[index])
        entries[slot] = value << _HALF | note << _NOTE_SHIFT | keys[index] & _CHECK
