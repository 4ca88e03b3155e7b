"""From tallied terms to sparse rows, in the same way for training and for scoring."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.filtering.tally import CONDITIONS, Tally, pair_keys
from services.intrinsics import prefetch
from services.kernels import kernel
from services.linear.rows import Floats, Rows
from services.text.hashing import MISSING, Keys, KeyTable, find, home_slot, word_keys
from services.text.languages import stem_words


class Terms(NamedTuple):
    """Words, and then pairs of them. Feature 5 t + c is condition c on term t."""

    words: list[str]
    """Spelled as a person would recognise them."""
    pairs: NDArray[np.int32]
    """(pairs, 2): positions in `words`."""

    @property
    def size(self) -> int:
        return len(self.words) + len(self.pairs)

    def spell(self, term: int) -> str:
        if term < len(self.words):
            return self.words[term]
        first, second = self.pairs[term - len(self.words)].tolist()
        return f"{self.words[first]} {self.words[second]}"

    def find(self, spelled: list[str]) -> list[int | None]:
        """The opposite of `spell`."""
        numbers = {self.spell(term): term for term in range(self.size)}
        return [numbers.get(term) for term in spelled]

    def keys(self, language: str) -> Keys:
        keys = word_keys(stem_words(self.words, language))
        return np.concatenate([keys, pair_keys(keys[self.pairs[:, 0]], keys[self.pairs[:, 1]])])


class Lexicon(NamedTuple):
    table: KeyTable
    """From a term's key to its row of `columns`."""
    columns: NDArray[np.int32]
    """(terms, conditions): the column of each feature, or MISSING."""
    width: int

    def describe(self, tally: Tally) -> tuple[Rows, NDArray[np.int64]]:
        """A row for each text, and how many of its words are known."""
        starts, columns, values, known = _describe(*tally[:4], self.table, self.columns)
        return Rows(starts, columns, values, self.width), known


def number_features(features: NDArray[np.int64], terms: int) -> NDArray[np.int32]:
    """The `columns` of a lexicon that has these features, in this order."""
    columns = np.full((terms, len(CONDITIONS)), MISSING, dtype=np.int32)
    columns.ravel()[features] = np.arange(len(features))
    return columns


@kernel
def _describe(
    keys: Keys,
    values: Floats,
    offsets: NDArray[np.int64],
    word_counts: NDArray[np.int64],
    table: KeyTable,
    column_of: NDArray[np.int32],
) -> tuple[NDArray[np.int64], NDArray[np.uint32], Floats, NDArray[np.int64]]:
    starts = np.zeros(len(offsets), np.int64)
    columns = np.empty(values.size + 1, np.uint32)
    row_values = np.empty(values.size + 1, np.float32)
    known = np.zeros(len(word_counts), np.int64)
    found = np.empty((len(keys) + 1, 2), np.int32)
    size = 0
    for text in range(len(word_counts)):
        # Three passes, so that the cache misses of each overlap.
        for entry in range(offsets[text], offsets[text + 1]):
            prefetch(table, 2 * home_slot(table, keys[entry]))
        hits = 0
        for entry in range(offsets[text], offsets[text + 1]):
            term = find(table, keys[entry])
            prefetch(column_of, term * len(CONDITIONS))
            found[hits, 0] = entry
            found[hits, 1] = term
            hits += term != MISSING
        for hit in range(hits):
            entry, term = found[hit, 0], found[hit, 1]
            known[text] += entry - offsets[text] < word_counts[text]
            for condition in range(len(CONDITIONS)):
                column = column_of[np.uint32(term), condition]
                value = values[np.uint32(entry), condition]
                columns[np.uint64(size)] = column
                row_values[np.uint64(size)] = value
                size += (column != MISSING) & (value != 0)
        starts[text + 1] = size
    return starts, columns[:size], row_values[:size], known
