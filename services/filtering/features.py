"""The training texts as matrices: which terms are worth a column, and each text's row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.filtering.lexicon import Lexicon, Terms, number_features
from services.filtering.tally import CONDITIONS, EARLY, PRESENT, PROMINENCE, tally_terms
from services.linear.rows import Floats, Rows, add_rows, column_counts, stack_rows
from services.text.counting import count_ids, number_pairs
from services.text.hashing import KeyTable, id_table
from services.text.terms import batches, read_terms
from services.text.vocabulary import index_texts

MAX_WORDS = 500_000
MAX_PAIRS = 500_000
PAIR_TEXTS = 2
STUMP_PAIR_TEXTS = 3
STUMP_TEXTS = 2


class Block(NamedTuple):
    """A matrix with a row for each text."""

    rows: Rows
    features: NDArray[np.int64]
    """The feature that each column stands for."""


class Features(NamedTuple):
    terms: Terms
    table: KeyTable
    """From a term's key to its number."""
    text_counts: Floats
    """How many texts have each term."""
    masses: Floats
    """The total prominence of each text's terms, counting those that have no column."""
    linear: Block
    """Column t is the prominence of term t."""
    stumps: Block
    mean_values: Floats
    """(terms, conditions): each feature's mean over the texts that have its term."""


def extract_features(texts: Sequence[str], language: str, *, words_only: bool) -> Features:
    """With `words_only`, the stumps are the paper's: they test only whether a word is present."""
    terms, text_counts = _choose_terms(texts, language, 0 if words_only else MAX_PAIRS)
    table = id_table(terms.keys(language))
    words = len(terms.words)
    linear = np.zeros((terms.size, len(CONDITIONS)), dtype=np.bool_)
    linear[:, PROMINENCE] = True
    stumps = np.zeros_like(linear)
    if words_only:
        stumps[:, PRESENT] = True
    else:
        stumps[:words, PRESENT : EARLY + 1] = text_counts[:words, None] >= STUMP_TEXTS
        stumps[words:, PRESENT] = text_counts[words:] >= STUMP_PAIR_TEXTS
    chosen = [np.flatnonzero(linear), np.flatnonzero(stumps)]
    lexicons = [Lexicon(table, number_features(each, terms.size), len(each)) for each in chosen]
    parts: list[list[Rows]] = [[], []]
    masses = np.empty(len(texts), dtype=np.float32)
    for batch in batches(texts):
        tally = tally_terms(read_terms(texts[batch], language))
        masses[batch] = tally.masses
        for part, lexicon in zip(parts, lexicons, strict=True):
            rows, _ = lexicon.describe(tally)
            # Copies give back the room that was kept for every condition of every term.
            part.append(rows._replace(columns=rows.columns.copy(), values=rows.values.copy()))
    blocks = [Block(stack_rows(parts.pop(0)), features) for features in chosen]
    return Features(
        terms, table, text_counts, masses, blocks[0], blocks[1], _mean_values(blocks, text_counts)
    )


def _mean_values(blocks: list[Block], text_counts: Floats) -> Floats:
    totals = np.zeros((len(text_counts), len(CONDITIONS)), dtype=np.float32)
    for rows, features in blocks:
        totals.ravel()[features] = add_rows(rows, np.arange(rows.height), np.ones(rows.height))
    totals[:, PRESENT] = text_counts
    return totals / text_counts[:, None]


def _choose_terms(texts: Sequence[str], language: str, most_pairs: int) -> tuple[Terms, Floats]:
    """The commonest words and the commonest repeated pairs, and how many texts have each."""
    vocabulary, sequences = index_texts(texts, language)
    everyone = np.arange(len(texts))
    counts = count_ids(sequences.ids, sequences.offsets, len(vocabulary.terms))
    word_counts = column_counts(counts, everyone)[:MAX_WORDS]
    pairs, pair_ids = number_pairs(sequences)
    counts = count_ids(pair_ids, sequences.offsets, len(pairs))
    pair_counts = column_counts(counts, everyone)
    kept = np.flatnonzero((pair_counts >= PAIR_TEXTS) & (pairs < MAX_WORDS).all(axis=1))
    kept = kept[np.argsort(-pair_counts[kept], kind="stable")[:most_pairs]]
    terms = Terms(vocabulary.spellings[:MAX_WORDS], pairs[kept])
    return terms, np.concatenate([word_counts, pair_counts[kept]])
