"""A slot of its own for each of a fixed set of keys, so that a look-up is one probe and no branch.

Keys fall into small buckets, and each bucket has a pilot, found by trial, that sends its keys to
free slots (PTHash: Pibiri and Trani, 2021). Any other key lands in some slot too, so whoever fills
the slots keeps enough of each key there to tell.
"""

import numpy as np
from numpy.typing import NDArray

from services.artifact import require
from services.numerics.kernels import kernel
from services.text.hashing import GOLDEN

UnsignedKeys = NDArray[np.uint64]
Pilots = NDArray[np.uint16]

_LOAD = 0.85
_KEYS_PER_BUCKET = 2.5
_PILOTS = 2**16
_ONE = np.uint64(1)
_HALF = np.uint64(32)
SCRAMBLE = np.uint64(0xD6E8FEB86659FD93)


def choose_pilots(keys: UnsignedKeys) -> tuple[Pilots, int]:
    """The pilots that keep the distinct keys apart, and the number of slots."""
    ordered = np.sort(keys)
    ordered = ordered[: _drop_repeats(ordered)]
    pilots = np.zeros(int(len(ordered) / _KEYS_PER_BUCKET) + 1, np.uint16)
    size = int(len(ordered) / _LOAD) + 8
    starts = _bucket_starts(ordered, len(pilots))
    largest_first = np.argsort(~np.diff(starts).astype(np.uint8), kind="stable")
    fits = _find_pilots(ordered, starts, largest_first, pilots, size)
    require(fits, "its terms do not fit a hash table")
    return pilots, size


@kernel
def slots_of(keys: UnsignedKeys, pilots: Pilots, size: int) -> NDArray[np.uint32]:
    slots = np.empty(len(keys), np.uint32)
    for index, key in enumerate(keys):
        slots[index] = slot_of(key, pilots[scaled(key, len(pilots))], size)
    return slots


@kernel
def scaled(key: np.uint64, size: int) -> np.uint64:
    """A place in [0, size) that grows with the key."""
    return ((key >> _HALF) * np.uint64(size)) >> _HALF


@kernel
def slot_of(key: np.uint64, pilot: int, size: int) -> np.uint64:
    return scaled((key ^ (np.uint64(pilot) * GOLDEN)) * SCRAMBLE, size)


@kernel
def _drop_repeats(ordered: UnsignedKeys) -> int:
    """Move the distinct keys to the front, and count them."""
    distinct = min(1, len(ordered))
    for index in range(1, len(ordered)):
        ordered[distinct] = ordered[index]
        distinct += ordered[distinct] != ordered[distinct - 1]
    return distinct


@kernel
def _bucket_starts(ordered: UnsignedKeys, buckets: int) -> NDArray[np.int32]:
    starts = np.zeros(buckets + 1, np.int32)
    for key in ordered:
        starts[scaled(key, buckets) + _ONE] += 1
    for bucket in range(buckets):
        starts[bucket + 1] += starts[bucket]
    return starts


@kernel
def _find_pilots(
    ordered: UnsignedKeys,
    starts: NDArray[np.int32],
    buckets: NDArray[np.intp],
    pilots: Pilots,
    size: int,
) -> bool:
    """Place the buckets in the order given. False if one does not fit."""
    taken = np.zeros(size // 64 + 1, np.uint64)  # A bit for each slot, to stay in the cache.
    for bucket in buckets:
        members = range(np.uint64(starts[bucket]), np.uint64(starts[bucket + 1]))
        for pilot in range(_PILOTS):
            clashes = np.uint64(0)
            for index in members:
                word, bit = _bit(slot_of(ordered[index], pilot, size))
                clashes |= taken[word] & bit
            if clashes:
                continue
            for index in members:  # They may yet clash with each other.
                word, bit = _bit(slot_of(ordered[index], pilot, size))
                clashes |= taken[word] & bit
                taken[word] |= bit
            if not clashes:
                pilots[bucket] = pilot
                break
            for index in members:
                word, bit = _bit(slot_of(ordered[index], pilot, size))
                taken[word] &= ~bit
        else:
            return False
    return True


@kernel
def _bit(slot: np.uint64) -> tuple[np.uint64, np.uint64]:
    return slot >> np.uint64(6), _ONE << (slot & np.uint64(63))
