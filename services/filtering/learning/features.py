"""The training texts as matrices: which terms are worth a column, and each text's row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.filtering.tally import CONDITIONS, HOLDS, PRESENT, PROMINENCE, Tally, tally_terms
from services.filtering.terms import Terms
from services.linear.rows import Rows, add_rows, column_counts, entries, stack_rows
from services.numerics.arrays import Floats
from services.numerics.kernels import kernel
from services.text.batches import batches
from services.text.counting import count_ids, number_pairs
from services.text.hashing import MISSING, KeyTable, find, id_table
from services.text.terms import read_terms
from services.text.vocabulary import index_texts

MAX_WORDS = 500_000
MAX_PAIRS = 500_000
_TEXTS_FOR_A_PAIR = 2
_TEXTS_FOR_A_STUMP = 2
_TEXTS_FOR_A_PAIR_STUMP = 3


class Features(NamedTuple):
    terms: Terms
    table: KeyTable
    """From a term's key to its number."""
    text_counts: Floats
    """How many texts have each term."""
    masses: Floats
    """The total prominence of each text's terms, counting those that have no column."""
    linear: Rows
    """(texts, terms): prominence."""
    stumps: Rows
    """(texts, conditions that a stump may test): 1 where one holds."""
    stump_features: NDArray[np.int64]
    """The feature that each column of `stumps` stands for."""
    mean_values: Floats
    """(terms, conditions): each feature's mean over the texts that have its term."""


def extract_features(texts: Sequence[str], language: str, *, words_only: bool) -> Features:
    """With `words_only`, the stumps are the paper's: they test only whether a word is present."""
    terms, text_counts = _choose_terms(texts, language, 0 if words_only else MAX_PAIRS)
    table = id_table(terms.keys(language))
    testable = _testable(len(terms.words), text_counts, words_only)
    features = np.flatnonzero(testable)
    stump_columns = np.full(testable.shape, MISSING, dtype=np.int32)
    stump_columns[testable] = np.arange(len(features))
    masses, linear_parts, stump_parts = [], [], []
    for batch in batches(texts):
        tally = tally_terms(read_terms(texts[batch], language))
        starts, columns, values, stump_starts, held = _describe(tally, table, stump_columns)
        masses.append(tally.masses)
        linear_parts.append(Rows(starts, columns, values, terms.size))
        ones = np.broadcast_to(np.float32(1), len(held))
        stump_parts.append(Rows(stump_starts, held, ones, len(features)))
    linear = stack_rows(linear_parts)
    del linear_parts
    stumps = stack_rows(stump_parts)
    everyone = np.arange(len(texts))
    totals = np.zeros(testable.shape, dtype=np.float32)
    totals[testable] = column_counts(stumps, everyone)
    totals[:, PROMINENCE] = add_rows(linear, everyone, np.ones(len(texts)))
    totals[:, PRESENT] = text_counts
    means = totals / text_counts[:, None]
    return Features(
        terms, table, text_counts, np.concatenate(masses), linear, stumps, features, means
    )


def _testable(words: int, text_counts: Floats, words_only: bool) -> NDArray[np.bool_]:
    """(terms, conditions): what a stump may test."""
    testable = np.zeros((len(text_counts), len(CONDITIONS)), dtype=np.bool_)
    if words_only:
        testable[:, PRESENT] = True
    else:
        testable[:words, PRESENT:] = text_counts[:words, None] >= _TEXTS_FOR_A_STUMP
        testable[words:, PRESENT] = text_counts[words:] >= _TEXTS_FOR_A_PAIR_STUMP
    return testable


@kernel
def _describe(
    tally: Tally, table: KeyTable, stump_columns: NDArray[np.int32]
) -> tuple[NDArray[np.int64], NDArray[np.uint32], Floats, NDArray[np.int64], NDArray[np.uint32]]:
    """The arrays of a batch's linear rows, and the starts and columns of its stump rows."""
    starts, stump_starts = np.zeros_like(tally.offsets), np.zeros_like(tally.offsets)
    columns = np.empty(tally.offsets[-1], np.uint32)
    values = np.empty(len(columns), np.float32)
    held = np.empty(len(columns) * len(CONDITIONS), np.uint32)
    size = held_size = 0
    for text in range(len(starts) - 1):
        for entry in entries(tally.offsets, text):
            term = find(table, tally.keys[entry])
            if term != MISSING:
                columns[size], values[size] = term, tally.prominence[entry]
                size += 1
                for condition in range(PRESENT, len(CONDITIONS)):
                    held[held_size] = column = stump_columns[term, condition]
                    held_size += HOLDS[tally.states[entry], condition] & (column != MISSING)
        starts[text + 1], stump_starts[text + 1] = size, held_size
    return starts, columns[:size], values[:size], stump_starts, held[:held_size].copy()


def _choose_terms(texts: Sequence[str], language: str, most_pairs: int) -> tuple[Terms, Floats]:
    """The commonest words and the commonest repeated pairs, and how many texts have each."""
    vocabulary, sequences = index_texts(texts, language)
    everyone = np.arange(len(texts))
    counts = count_ids(sequences.ids, sequences.offsets, len(vocabulary.terms))
    word_counts = column_counts(counts, everyone)[:MAX_WORDS]
    pairs, pair_ids = number_pairs(sequences)
    counts = count_ids(pair_ids, sequences.offsets, len(pairs))
    pair_counts = column_counts(counts, everyone)
    kept = np.flatnonzero((pair_counts >= _TEXTS_FOR_A_PAIR) & (pairs < MAX_WORDS).all(axis=1))
    kept = kept[np.argsort(-pair_counts[kept], kind="stable")[:most_pairs]]
    terms = Terms(vocabulary.spellings[:MAX_WORDS], pairs[kept])
    return terms, np.concatenate([word_counts, pair_counts[kept]])
