"""What each term of a text added to a topic's log-odds, and where the term is."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from services.errors import TooLargeError
from services.filtering.results import TermContribution
from services.filtering.runs import owners_of, runs_from
from services.filtering.tally import Tally, pair_keys
from services.filtering.weights import Weights, contributions
from services.numerics.arrays import Indices
from services.text.hashing import find_all, id_table
from services.text.normalising import original_spans
from services.text.words import Words

MAX_MENTIONS = 10_000_000

Cells = tuple[Indices, Indices]
"""Texts, and a topic for each."""


def explain_terms(
    texts: Sequence[str], words: Words, tally: Tally, weights: Weights, cells: Cells
) -> list[list[TermContribution]]:
    """For each cell, every term that moved its score, strongest first."""
    cell_texts, cell_topics = cells
    firsts, sizes = tally.offsets[cell_texts], np.diff(tally.offsets)[cell_texts]
    mentions = 2 * np.diff(words.offsets)[cell_texts].sum()  # Each word, and the pair that it ends.
    if mentions > MAX_MENTIONS:
        raise TooLargeError(
            f"The explanation could have {mentions:,} spans at once, and the limit is "
            f"{MAX_MENTIONS:,}. Ask for fewer topics."
        )
    owners = owners_of(sizes)
    terms = runs_from(firsts, sizes)
    added = contributions(tally, weights, terms, cell_topics[owners])
    # Positive floats order as their bits do, so one sort orders both the cells and their terms.
    order = np.argsort((owners << 32) - np.abs(added).view(np.int32), kind="stable")
    order = order[added[order] != 0]
    names, spans = _locate(texts, words, tally)
    listed: list[TermContribution] = [
        {"term": names[term], "contribution": value, "spans": spans[term]}
        for term, value in zip(terms[order].tolist(), added[order].tolist(), strict=True)
    ]
    return _cut(listed, np.searchsorted(owners[order], np.arange(len(sizes) + 1)))


def _locate(
    texts: Sequence[str], words: Words, tally: Tally
) -> tuple[list[str], list[list[tuple[int, int]]]]:
    """Each term of the tally as its text first spells it, and its spans in that text as sent."""
    text_of_word = owners_of(np.diff(words.offsets))
    apart = words.spans[1:, 0] >= words.spans[:-1, 1]
    paired = np.flatnonzero(apart & (text_of_word[1:] == text_of_word[:-1]))
    # A mention of a term runs from its first word to its last, which for a word are the same.
    everyone = np.arange(len(words.keys))
    firsts, lasts = np.append(everyone, paired), np.append(everyone, paired + 1)
    keys = np.append(words.keys, pair_keys(words.keys[paired], words.keys[paired + 1]))
    table = id_table(pair_keys(tally.keys, owners_of(np.diff(tally.offsets))))
    terms = find_all(table, pair_keys(keys, text_of_word[firsts]))
    order = np.argsort(terms, kind="stable")
    firsts, lasts = firsts[order], lasts[order]
    bounds = np.append(0, np.bincount(terms).cumsum())

    spelled = words.spell(everyone)
    earliest = zip(firsts[bounds[:-1]].tolist(), lasts[bounds[:-1]].tolist(), strict=True)
    names = [spelled[a] if a == b else f"{spelled[a]} {spelled[b]}" for a, b in earliest]
    spans = words.spans - words.text_offsets[text_of_word, None]
    for text, (start, end) in zip(texts, pairwise(words.offsets.tolist()), strict=True):
        spans[start:end] = original_spans(text, spans[start:end])
    mentions = list(zip(spans[firsts, 0].tolist(), spans[lasts, 1].tolist(), strict=True))
    return names, _cut(mentions, bounds)


def _cut(entries: list[Any], bounds: Indices) -> list[list[Any]]:
    return [entries[start:end] for start, end in pairwise(bounds.tolist())]
