"""Cutting texts into words. Scripts that have no use for spaces become character n-grams."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Indices
from services.numerics.kernels import kernel
from services.text.ascii_runs import (
    SALT,
    SPECIAL,
    Letters,
    ascii_key,
    count_special,
    find_runs,
    fold_ascii,
)
from services.text.characters import HANGUL, LETTER, SYMBOL, Codes, character_kinds, spell_spans
from services.text.hashing import EMPTY_KEY, Keys, extend_key
from services.text.normalising import lower_ascii, pack_normalised

TEXT_VERSION = 1
"""Models record this. Raise it with any change that gives a text other terms."""

LONGEST_GRAM = 3
LONGEST_WORD = 64
"""Longer words are spelled, and so told apart, by this many characters."""


class Words(NamedTuple):
    """The words of a batch of texts, in order."""

    keys: Keys
    """Equal for equal words, within a process. Symbols and n-grams have their `word_keys`."""
    spans: Indices
    """(words, 2): start and end in `codes`. The n-grams of one run overlap."""
    offsets: Indices
    """The words of text i are `offsets[i]:offsets[i + 1]`."""
    codes: Codes
    """The normalised texts, end to end."""
    text_offsets: Indices

    def spell(self, positions: Indices) -> list[str]:
        spans = self.spans[positions]
        spans[:, 1] = np.minimum(spans[:, 1], spans[:, 0] + LONGEST_WORD)
        return spell_spans(lower_ascii(self.codes), spans)


class _Found(NamedTuple):
    """Room for the words' keys, and for their spans end to end."""

    keys: Keys
    spans: Indices


def read_words(texts: Sequence[str]) -> Words:
    """Runs of letters, digits and marks; single symbols; 1- to 3-grams of unspaced scripts."""
    packed = pack_normalised(texts)
    keys, spans, offsets = _walk(packed.codes, packed.offsets, character_kinds(), SALT)
    return Words(keys, spans, offsets, packed.codes, packed.offsets)


@kernel
def _walk(
    codes: Codes, text_offsets: Indices, kinds: NDArray[np.uint8], salt: int
) -> tuple[Keys, Indices, Indices]:
    """The keys, spans and offsets. Most runs are one ASCII word, and need no closer look."""
    letters = fold_ascii(codes)
    runs = find_runs(letters)
    room = len(runs) // 2 + (LONGEST_GRAM + 1) * count_special(letters)
    found = _Found(np.empty(room, np.int64), np.empty(2 * room, np.int64))
    offsets = np.zeros(len(text_offsets), np.int64)
    count = edge = 0
    for text in range(1, len(offsets)):
        while runs[np.uint64(edge)] < text_offsets[text]:
            start, end = runs[np.uint64(edge)], runs[np.uint64(edge + 1)]
            edge += 2
            key = ascii_key(letters, start, end, salt)
            if key:
                count = _write(key, start, end, found, count)
            else:
                count = _cut_run(codes, letters, kinds, salt, start, end, found, count)
        offsets[text] = count
    return found.keys[:count], found.spans[: 2 * count].reshape(count, 2), offsets


@kernel
def _cut_run(
    codes: Codes,
    letters: Letters,
    kinds: NDArray[np.uint8],
    salt: int,
    start: int,
    stop: int,
    found: _Found,
    count: int,
) -> int:
    """Write the words, symbols and n-grams of a run, and return the new count."""
    while start < stop:
        kind, key, end = kinds[codes[start]], EMPTY_KEY, start
        if kind == LETTER:
            while kinds[codes[end]] == LETTER:
                key = extend_key(key, letters[end] if codes[end] < SPECIAL else codes[end])
                end += 1
            count = _write(ascii_key(letters, start, end, salt) or key, start, end, found, count)
            start = end
            continue
        longest = LONGEST_GRAM if kind >= HANGUL else int(kind == SYMBOL)
        while end - start < longest and (end == start or kinds[codes[end]] >= HANGUL):
            key = extend_key(key, codes[end])
            end += 1
            count = _write(key, start, end, found, count)
        start += 1
    return count


@kernel
def _write(key: int, start: int, end: int, found: _Found, count: int) -> int:
    found.keys[np.uint64(count)] = key
    found.spans[np.uint64(2 * count)] = start
    found.spans[np.uint64(2 * count + 1)] = end
    return count + 1
