"""The distinct terms of each text, and how far each meets each condition.

A term is a word or a pair of neighbouring words. Nothing here depends on a model, so that
topics trained at different times can share one pass over a text.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.kernels import kernel
from services.linear.rows import Floats
from services.text.hashing import Keys, scramble
from services.text.words import Words

CONDITIONS = ("prominence", "present", "2+ times", "4+ times", "early")
PROMINENCE, PRESENT, TWICE, FOUR_TIMES, EARLY = range(len(CONDITIONS))
"""The first is a matter of degree, for linear weights. The rest hold or do not."""

EARLY_WORDS = 25
LEAD_WEIGHT = 1.5
_LEAD_DECAY = np.exp(-np.arange(160) / 40).astype(np.float32)
_LEAD_TOTALS = np.cumsum(_LEAD_DECAY)
_DAMPED = (1 + np.log(np.arange(1, 257))).astype(np.float32)


class Tally(NamedTuple):
    keys: Keys
    values: Floats
    """(terms, conditions); 0 where the condition does not hold."""
    offsets: NDArray[np.int64]
    """The terms of text i are `offsets[i]:offsets[i + 1]`: its words, and then its pairs."""
    word_counts: NDArray[np.int64]
    masses: Floats
    """The total prominence of each text's terms."""


def tally_terms(words: Words) -> Tally:
    return Tally(*_tally(words.keys, words.spans, words.offsets))


@kernel
def join_keys(first: int, second: int) -> int:
    """The key of a pair, from those of its words."""
    return scramble(first ^ (first >> 29)) ^ second


@kernel
def pair_keys(firsts: Keys, seconds: Keys) -> Keys:
    keys = np.empty(len(firsts), np.int64)
    for index in range(len(keys)):
        keys[index] = join_keys(firsts[index], seconds[index])
    return keys


@kernel
def _tally(
    word_keys: Keys, spans: NDArray[np.int64], word_offsets: NDArray[np.int64]
) -> tuple[Keys, Floats, NDArray[np.int64], NDArray[np.int64], Floats]:
    texts = len(word_offsets) - 1
    keys = np.empty(2 * len(word_keys) + 1, np.int64)
    values = np.empty((len(keys), len(CONDITIONS)), np.float32)
    offsets = np.zeros(texts + 1, np.int64)
    word_counts = np.empty(texts, np.int64)
    masses = np.empty(texts, np.float32)
    longest = 0
    for text in range(texts):
        longest = max(longest, word_offsets[text + 1] - word_offsets[text])
    seen = np.full(_slots_for(longest), -1, np.int32)
    counts = np.zeros(2 * longest, np.int32)
    leads = np.zeros(2 * longest, np.float32)
    size = 0
    for text in range(texts):
        start, length = word_offsets[text], word_offsets[text + 1] - word_offsets[text]
        mask, first, early = _slots_for(length) - 1, size, 0
        for position in range(length):
            entry = _entry_of(word_keys[start + position], keys, seen, mask, first, size)
            size += entry == size
            counts[entry - first] += 1
            if position < len(_LEAD_DECAY):
                leads[entry - first] += _LEAD_DECAY[position]
            if position < EARLY_WORDS:
                early = size - first
        words = size - first
        for position in range(start + 1, start + length):
            if spans[position, 0] >= spans[position - 1, 1]:
                key = join_keys(word_keys[position - 1], word_keys[position])
                entry = _entry_of(key, keys, seen, mask, first, size)
                size += entry == size
                counts[entry - first] += 1
        masses[text] = _weigh(counts, leads, words, early, length, values[first:size])
        word_counts[text] = words
        offsets[text + 1] = size
    return keys[:size], values[:size], offsets, word_counts, masses


@kernel
def _slots_for(words: int) -> int:
    slots = 16
    while slots < 8 * words:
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
    keys[size] = key
    slot = (key >> 36) & mask
    while True:
        entry: int = seen[slot] if seen[slot] >= first else size
        if keys[entry] == key:
            seen[slot] = entry
            return entry
        slot = (slot + 1) & mask


@kernel(fastmath=True)
def _weigh(
    counts: NDArray[np.int32], leads: Floats, words: int, early: int, length: int, values: Floats
) -> np.float32:
    """Turn one text's counts and leads into values, and leave both zero. Returns its mass."""
    squares = np.float32(0)
    for term in range(words):
        squares += _DAMPED[min(counts[term], len(_DAMPED)) - 1] ** 2
    scale = np.float32(1) / np.sqrt(squares)
    lead_scale = np.float32(LEAD_WEIGHT**2) / _LEAD_TOTALS[min(length, len(_LEAD_TOTALS)) - 1]
    mass = np.float32(0)
    for term in range(len(values)):
        frequency = _DAMPED[min(counts[term], len(_DAMPED)) - 1] * scale
        values[term, PROMINENCE] = frequency + np.sqrt(leads[term] * lead_scale)
        values[term, PRESENT] = 1
        values[term, TWICE] = counts[term] >= 2
        values[term, FOUR_TIMES] = counts[term] >= 4
        values[term, EARLY] = term < early
        counts[term] = 0
        leads[term] = 0
        mass += values[term, PROMINENCE]
    return mass
