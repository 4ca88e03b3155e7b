"""Texts to the keys of their stems, for scoring. A bounded cache keeps the stemmer idle."""

import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from services.numerics.intrinsics import prefetch
from services.numerics.kernels import kernel
from services.text.characters import LETTER, Codes, character_kinds
from services.text.hashing import (
    MISSING,
    Keys,
    KeyTable,
    empty_table,
    find,
    home_slot,
    insert_all,
    word_keys,
)
from services.text.languages import stem_words
from services.text.words import Words, read_words

CACHED_WORDS = 2**17
_AHEAD = 32


class StemCache:
    """From a word's key to its stem's. It starts afresh when it is full."""

    def __init__(self, language: str, capacity: int = CACHED_WORDS) -> None:
        self._language = language
        self._capacity = capacity
        self._table = empty_table(capacity)
        self._count = 0

    def stem(self, words: Words) -> None:
        """Replace the words' keys by those of their stems."""
        missed = _replace_cached(
            self._table, words.keys, words.spans, words.codes, character_kinds()
        )
        if len(missed):
            keys, first, which = np.unique(
                words.keys[missed], return_index=True, return_inverse=True
            )
            stems = word_keys(stem_words(words.spell(missed[first]), self._language))
            words.keys[missed] = stems[which]
            self._remember(keys[: self._capacity], stems[: self._capacity])

    def _remember(self, keys: Keys, stems: Keys) -> None:
        if self._count + len(keys) > self._capacity:
            self._table = empty_table(self._capacity)
            self._count = 0
        insert_all(self._table, keys, stems)
        self._count += len(keys)


class _Caches(threading.local):
    """All models of one language share a cache, but threads do not, so it needs no lock."""

    def __init__(self) -> None:
        self.by_language: dict[str, StemCache] = {}


_caches = _Caches()


def read_terms(texts: Sequence[str], language: str) -> Words:
    """The texts' words under the keys of their terms, as `word_keys(vocabulary.terms)` has them."""
    caches = _caches.by_language
    if language not in caches:
        caches[language] = StemCache(language)
    words = read_words(texts)
    caches[language].stem(words)
    return words


@kernel
def _replace_cached(
    table: KeyTable,
    keys: Keys,
    spans: NDArray[np.int64],
    codes: Codes,
    kinds: NDArray[np.uint8],
) -> NDArray[np.int64]:
    """Returns the positions of the words that are not cached. Symbols and n-grams have no stem."""
    missed = np.empty(len(keys), np.int64)
    count = 0
    for position in range(len(keys)):
        if position + _AHEAD < len(keys):
            prefetch(table, 2 * home_slot(table, keys[position + _AHEAD]))
        stem = find(table, keys[position])
        if stem != MISSING:
            keys[position] = stem
        elif kinds[codes[spans[position, 0]]] == LETTER:
            missed[count] = position
            count += 1
    return missed[:count]
