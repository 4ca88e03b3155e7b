"""Looking up every level of every chain for a block of words."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import Arrays
from services.language_model.engine.hash_table import Keys, Table, extended, find, note_of, value_of
from services.language_model.engine.members import Chain
from services.language_model.engine.smoothing import LevelTables
from services.numerics.arrays import Floats, Ids, Indices
from services.numerics.kernels import kernel

LEVEL = np.dtype([(name, np.int64) for name in ("depth", "back", "clustering", "predicts")])
"""A level's place in its chain, the feature that it adds, and what it predicts.

Clusterings are given as rows of the lexicon.
"""


class Lexicon(NamedTuple):
    """What is known of each word by itself."""

    unigram: Floats
    classes: Ids
    """(clusterings, words). Row 0, in which a word is its own class, is never read."""
    emissions: Floats
    """(clusterings, words): p(word | its class)."""


class Levels(NamedTuple):
    """All hash tables end to end: level j has table 2j of contexts, and 2j + 1 of events."""

    plan: NDArray[np.void]
    starts: Indices
    """(tables + 1, 2): where each table's pilots and slots begin."""
    pilots: NDArray[np.uint16]
    slots: Keys


class Evidence(NamedTuple):
    """(members, words) each. Member 0 is the unigram, and the levels follow."""

    shares: Floats
    rests: Floats
    """1 where the context is unseen."""
    sizes: Floats
    """The context's note: the logarithm of its total count."""


class Seen(NamedTuple):
    """The columns whose context a chain has seen so far, and the keys of those contexts."""

    columns: NDArray[np.uint32]
    contexts: Keys


def plan_of(chains: list[Chain], clusterings: list[int]) -> NDArray[np.void]:
    row = clusterings.index
    levels = [
        (depth, feature.back, row(feature.clustering), row(chain.predicts))
        for chain in chains
        for depth, feature in enumerate(chain.features, 1)
    ]
    return np.array(levels, LEVEL)


def joined(levels: Iterable[LevelTables]) -> Arrays:
    """The arrays of `Levels`. Each table is let go once copied, so memory holds them only once."""
    tables = [table for level in levels for table in level]
    lengths = [(0, 0), *((len(table.pilots), len(table.slots)) for table in tables)]
    starts = np.cumsum(lengths, axis=0)
    pilots, slots = np.empty(starts[-1, 0], np.uint16), np.empty(starts[-1, 1], np.uint64)
    while tables:
        stop, start = starts[len(tables)], starts[len(tables) - 1]
        pilots[start[0] : stop[0]], slots[start[1] : stop[1]] = tables.pop()
    return {"starts": starts, "pilots": pilots, "slots": slots}


@kernel
def look_up(levels: Levels, lexicon: Lexicon, history: Ids) -> Evidence:
    words, shape = history[0], (len(levels.plan) + 1, history.shape[1])
    shares, rests = np.zeros(shape, np.float32), np.ones(shape, np.float32)
    sizes = np.zeros(shape, np.float32)
    for column in range(len(words)):
        shares[0, column] = lexicon.unigram[np.uint32(words[column])]
        rests[0, column] = 0

    seen = room = Seen(np.empty(len(words), np.uint32), np.empty(len(words), np.uint64))
    for member, level in enumerate(levels.plan, 1):
        if level.depth == 1:
            seen = _start_chain(room)
        keys = _keys(seen, history[level.back], lexicon.classes, level.clustering)
        entries = find(_table(levels, 2 * member - 2), keys)
        seen = _note_contexts(seen, keys, entries, rests[member], sizes[member])

        keys = _keys(seen, words, lexicon.classes, level.predicts)
        entries = find(_table(levels, 2 * member - 1), keys)
        emissions = lexicon.emissions[level.predicts]
        for index in range(len(entries)):
            column = seen.columns[index]
            emission = emissions[np.uint32(words[column])] if level.predicts else np.float32(1)
            shares[member, column] = value_of(entries[index]) * emission
    return Evidence(shares, rests, sizes)


@kernel(inline="always")
def _start_chain(room: Seen) -> Seen:
    """Every column has the empty context."""
    for column in range(len(room.columns)):
        room.columns[column] = column
        room.contexts[column] = 0
    return room


@kernel(inline="always")
def _note_contexts(seen: Seen, keys: Keys, entries: Keys, rests: Floats, sizes: Floats) -> Seen:
    """Write each context's rest and size, and keep in `seen` only those that were found."""
    columns, contexts = seen
    kept = 0
    for index in range(len(entries)):
        column, entry = columns[index], entries[index]
        rests[column] = value_of(entry) + np.float32(entry == 0)
        sizes[column] = note_of(entry)
        # Which are found cannot be predicted: each is written, and kept by moving on.
        columns[np.uintp(kept)] = column
        contexts[np.uintp(kept)] = keys[index]
        kept += entry != 0
    return Seen(columns[:kept], contexts[:kept])


@kernel
def _keys(seen: Seen, words: Ids, classes: Ids, clustering: int) -> Keys:
    """Each context extended by the word in its column, or by that word's class."""
    columns, shorter = seen
    keys = np.empty_like(shorter)
    for index in range(len(keys)):
        word = words[columns[index]]
        keys[index] = classes[clustering, np.uint32(word)] if clustering else word
    for index in range(len(keys)):  # On its own, this loop is vectorised.
        keys[index] = extended(shorter[index], keys[index])
    return keys


@kernel
def _table(levels: Levels, number: int) -> Table:
    start, stop = levels.starts[number], levels.starts[number + 1]
    return Table(levels.pilots[start[0] : stop[0]], levels.slots[start[1] : stop[1]])
