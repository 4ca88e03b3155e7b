"""The distinct terms of each text, how prominent each is, and which conditions it meets.

A term is a word or a pair of neighbouring words. Nothing here depends on a model, so that
topics trained at different times can share one pass over a text.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Floats
from services.numerics.intrinsics import choose
from services.numerics.kernels import kernel
from services.text.hashing import Keys, join_keys
from services.text.words import Words

CONDITIONS = ("prominence", "present", "2+ times", "4+ times", "early")
PROMINENCE, PRESENT, TWICE, FOUR_TIMES, EARLY = range(len(CONDITIONS))
"""The first is a matter of degree, for linear weights. The rest hold or do not."""

STATES = 6
"""A term occurs once, two or three times, or more; and it is early or not."""
HOLDS = np.array(
    [[False, True, times >= 2, times >= 4, early] for early in (False, True) for times in (1, 2, 4)]
)
"""(states, conditions)."""

EARLY_WORDS = 25
LEAD_WEIGHT = 1.5
_LEAD_DECAY = np.exp(-np.arange(160) / 40).astype(np.float32)
_LEAD_TOTALS = np.cumsum(_LEAD_DECAY)
_DAMPED = (1 + np.log(np.arange(1, 257))).astype(np.float32)


class Tally(NamedTuple):
    keys: Keys
    prominence: Floats
    """(1 + ln count), over the length of that vector for the text's words; for a word, plus
    1.5 sqrt(its share of the lead), in which position p weighs exp(-p / 40)."""
    states: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    """The terms of text i are `offsets[i]:offsets[i + 1]`: its words, and then its pairs."""
    word_counts: NDArray[np.int64]
    masses: Floats
    """The total prominence of each text's terms."""


def tally_terms(words: Words) -> Tally:
    return Tally(*_tally(words.keys, words.spans, words.offsets))


@kernel
def pair_keys(firsts: Keys, seconds: Keys) -> Keys:
    keys = np.empty(len(firsts), np.int64)
    for index in range(len(keys)):
        keys[index] = join_keys(firsts[index], seconds[index])
    return keys


@kernel
def _tally(word_keys: Keys, spans: NDArray[np.int64], word_offsets: NDArray[np.int64]) -> Any:
    """The fields of a `Tally`."""
    keys = np.empty(2 * len(word_keys) + 1, np.int64)
    prominence, states = np.empty(len(keys), np.float32), np.empty(len(keys), np.uint8)
    offsets = np.zeros(len(word_offsets), np.int64)
    word_counts, masses = (
        np.empty(len(offsets) - 1, np.int64),
        np.empty(len(offsets) - 1, np.float32),
    )
    longest = 0
    for text in range(len(masses)):
        longest = max(longest, word_offsets[text + 1] - word_offsets[text])
    seen = np.full(_slots_for(longest), -1, np.int32)
    counts = np.zeros(2 * longest, np.int32)
    leads = np.zeros(2 * longest, np.float32)
    size = 0
    for text in range(len(masses)):
        start, length = word_offsets[text], word_offsets[text + 1] - word_offsets[text]
        mask, first, early = _slots_for(length) - 1, size, 0
        for position in range(length):
            entry = _entry_of(word_keys[np.uint64(start + position)], keys, seen, mask, first, size)
            size += entry == size
            counts[np.uint64(entry - first)] += 1
            if position < len(_LEAD_DECAY):
                leads[np.uint64(entry - first)] += _LEAD_DECAY[position]
            if position < EARLY_WORDS:
                early = size - first
        word_counts[text] = size - first
        for position in range(start + 1, start + length):
            this, last = np.uint64(position), np.uint64(position - 1)
            if spans[this, 0] >= spans[last, 1]:
                key = join_keys(word_keys[last], word_keys[this])
                entry = _entry_of(key, keys, seen, mask, first, size)
                size += entry == size
                counts[np.uint64(entry - first)] += 1
        masses[text] = _weigh(counts, leads, word_counts[text], length, prominence[first:size])
        for term in range(size - first):
            state = int(counts[term] >= 2) + int(counts[term] >= 4) + 3 * (term < early)
            states[np.uint64(first + term)] = state
            counts[term] = leads[term] = 0
        offsets[text + 1] = size
    return keys[:size], prominence[:size], states[:size], offsets, word_counts, masses


@kernel
def _slots_for(words: int) -> int:
    """Short texts get a sparse table, in which searches seldom take a second step."""
    slots = 16
    while slots < 4 * words + 12 * min(words, 1000):
        slots *= 2
    return slots


@kernel
def _entry_of(
    key: int, keys: Keys, seen: NDArray[np.int32], mask: int, first: int, size: int
) -> int:
    """A key's entry in `keys[first:size]`, or else `size`, where it is put.

    `seen` is a hash table of entries. Those below `first` belong to earlier texts and
    count as free, so it is never cleared.
    """
    keys[np.uint64(size)] = key
    slot = np.uint64((key >> 36) & mask)
    while True:
        entry: int = choose(seen[slot] >= first, seen[slot], size)
        if keys[np.uint64(entry)] == key:
            seen[slot] = entry
            return entry
        slot = (slot + np.uint64(1)) & np.uint64(mask)


@kernel(fastmath=True)
def _weigh(
    counts: NDArray[np.int32], leads: Floats, words: int, length: int, prominence: Floats
) -> np.float32:
    """Fill in the prominence of one text's terms, and return its total."""
    for term in range(len(prominence)):
        prominence[term] = _DAMPED[np.uint32(min(counts[term], len(_DAMPED)) - 1)]
    squares = np.float32(0)
    for term in range(words):
        squares += prominence[term] * prominence[term]
    scale = np.float32(1) / np.sqrt(squares)
    lead_scale = np.float32(LEAD_WEIGHT**2) / _LEAD_TOTALS[min(length, len(_LEAD_TOTALS)) - 1]
    mass = np.float32(0)
    for term in range(len(prominence)):
        prominence[term] = prominence[term] * scale + np.sqrt(leads[term] * lead_scale)
        mass += prominence[term]
    return mass
