"""64-bit keys for words, and a hash table that is one plain array and so can be memory-mapped."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from services.numerics.kernels import kernel
from services.text.characters import Codes, pack

Keys = NDArray[np.int64]
KeyTable = NDArray[np.int64]
"""(slots, 2): a key and its value. The slots are a power of two, and at most half are taken."""

EMPTY_KEY = 0x2545F4914F6CDD1D
"""The key of the empty word, from which `extend_key` starts."""
MISSING = -1
_FREE = 0
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def scramble(bits: int) -> int:
    """Fibonacci hashing. The product is unsigned, since a signed one must not overflow."""
    return np.int64(np.uint64(bits) * GOLDEN)  # type: ignore[return-value]


@kernel
def extend_key(key: int, code: int) -> int:
    """The key of a word that is one code point longer."""
    return scramble(key ^ code)


@kernel
def join_keys(first: int, second: int) -> int:
    """The key of two words in order, from their own."""
    return scramble(first ^ (first >> 29)) ^ second


@kernel
def pair_key(first: int, second: int) -> int:
    """The key of two ids in order."""
    return ((first + 1) << 32) | second


@kernel
def home_slot(table: KeyTable, key: int) -> int:
    """Where the search for a key starts."""
    return (scramble(key ^ (key >> 32)) >> 32) & (len(table) - 1)


@kernel
def find_slot(table: KeyTable, key: int) -> int:
    """The slot that holds a key, or else the free one where it belongs."""
    slot = home_slot(table, key)
    while table[np.uint64(slot), 0] != key and table[np.uint64(slot), 0] != _FREE:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def find(table: KeyTable, key: int) -> int:
    """A key's value, or MISSING."""
    value: int = table[np.uint64(find_slot(table, key)), 1]
    return value


@kernel
def find_all(table: KeyTable, keys: Keys) -> NDArray[np.int32]:
    """The id that each key has in a table of ids, or MISSING."""
    ids = np.empty(len(keys), np.int32)
    for index in range(len(keys)):
        ids[index] = find(table, keys[index])
    return ids


@kernel
def insert_all(table: KeyTable, keys: Keys, values: NDArray[np.int64]) -> None:
    """The caller sees to it that the table has room."""
    for index in range(len(keys)):
        slot = find_slot(table, keys[index])
        table[slot, 0] = keys[index]
        table[slot, 1] = values[index]


def empty_table(capacity: int) -> KeyTable:
    """A table with room for this many keys."""
    table = np.full((2 << max(capacity - 1, 1).bit_length(), 2), _FREE, dtype=np.int64)
    table[:, 1] = MISSING
    return table


def id_table(keys: Keys, spare: int = 0) -> KeyTable:
    """A table from each key to its position, with room for `spare` more."""
    table = empty_table(len(keys) + spare)
    insert_all(table, keys, np.arange(len(keys)))
    return table


def word_keys(words: Sequence[str]) -> Keys:
    packed = pack(words)
    return _hash_lines(packed.codes, packed.offsets)


@kernel
def _hash_lines(codes: Codes, offsets: NDArray[np.int64]) -> Keys:
    keys = np.empty(len(offsets) - 1, np.int64)
    for line in range(len(keys)):
        key = EMPTY_KEY
        for position in range(offsets[line], offsets[line + 1] - 1):
            key = extend_key(key, codes[position])
        keys[line] = key
    return keys


class Numbering:
    """Gives keys the ids 0, 1, 2, ... in the order in which they first appear."""

    def __init__(self) -> None:
        self.count = 0
        self._table = empty_table(0)

    def add(self, keys: Keys) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The id of each key, and the positions at which new keys appeared."""
        if self.count + len(keys) > len(self._table) // 2:
            self._table = id_table(self.keys(), spare=len(keys))
        ids, fresh = _number(self._table, keys, self.count)
        self.count += len(fresh)
        return ids, fresh

    def keys(self) -> Keys:
        """The keys, by id."""
        taken = self._table[self._table[:, 1] != MISSING]
        keys = np.empty(self.count, dtype=np.int64)
        keys[taken[:, 1]] = taken[:, 0]
        return keys


@kernel
def _number(table: KeyTable, keys: Keys, known: int) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    ids = np.empty(len(keys), np.int32)
    fresh = np.empty(len(keys), np.int64)
    added = 0
    for index in range(len(keys)):
        slot = find_slot(table, keys[index])
        if table[slot, 1] == MISSING:
            table[slot, 0] = keys[index]
            table[slot, 1] = known + added
            fresh[added] = index
            added += 1
        ids[index] = table[slot, 1]
    return ids, fresh[:added]
