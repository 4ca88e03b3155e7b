"""Texts as tf-idf rows of unit length."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from services.linear.rows import Rows, column_counts, entries
from services.numerics.arrays import Floats, Indices
from services.numerics.kernels import kernel
from services.text.counting import count_ids
from services.text.hashing import KeyTable, find_all, id_table, word_keys
from services.text.terms import read_terms
from services.text.vocabulary import index_texts


class Index(NamedTuple):
    rows: Rows
    terms: KeyTable
    shares: Floats
    """For each term, the share of the texts that have it."""
    language: str

    def read(self, text: str) -> Rows:
        """Another text as one row, without the terms that the indexed texts lack."""
        words = read_terms([text], self.language)
        counts = count_ids(find_all(self.terms, words.keys), words.offsets, self.rows.width)
        return _weigh(counts, self.shares)


def build_index(texts: Sequence[str], language: str) -> Index:
    vocabulary, sequences = index_texts(texts, language)
    counts = count_ids(sequences.ids, sequences.offsets, len(vocabulary.terms))
    shares = (column_counts(counts, np.arange(len(texts))) + 1) / np.float32(len(texts) + 1)
    return Index(_weigh(counts, shares), id_table(word_keys(vocabulary.terms)), shares, language)


@kernel
def take_rows(rows: Rows, chosen: Indices) -> Rows:
    starts = np.zeros(len(chosen) + 1, np.int64)
    for place, row in enumerate(chosen):
        starts[place + 1] = starts[place] + rows.starts[row + 1] - rows.starts[row]
    columns, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
    target = np.uint64(0)
    for row in chosen:
        for entry in entries(rows.starts, row):
            columns[target] = rows.columns[entry]
            values[target] = rows.values[entry]
            target += np.uint64(1)
    return Rows(starts, columns, values, rows.width)


def _weigh(counts: Rows, shares: Floats) -> Rows:
    values = (1 + np.log(counts.values)) * (1 - np.log(shares[counts.columns]))
    lengths = np.diff(counts.starts)
    filled = lengths > 0
    norms = np.sqrt(np.add.reduceat(np.square(values), counts.starts[:-1][filled]))
    values /= np.repeat(norms, lengths[filled])
    return Rows(counts.starts, counts.columns.copy(), values, counts.width)
