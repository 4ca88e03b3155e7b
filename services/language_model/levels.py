"""Looking up every level of every chain for a block of words."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import Arrays
from services.kernels import kernel
from services.language_model.histories import Ids
from services.language_model.members import Chain
from services.language_model.perfect_hash import Keys, Table, extended, find, note_of, value_of
from services.language_model.smoothing import Floats, LevelTables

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
    starts: NDArray[np.int64]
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
    words = history[0]
    shape = len(levels.plan) + 1, len(words)
    shares = np.zeros(shape, np.float32)
    rests = np.ones(shape, np.float32)
    sizes = np.zeros(shape, np.float32)
    for column, word in enumerate(words):
        shares[0, column] = lexicon.unigram[np.uint32(word)]
        rests[0, column] = 0

    # A chain goes on only with the columns whose context it has seen so far.
    columns = np.empty(len(words), np.uint32)
    contexts, events = np.empty(len(words), np.uint64), np.empty(len(words), np.uint64)
    alive = 0
    for member, level in enumerate(levels.plan, 1):
        if level.depth == 1:
            alive = len(words)
            for column in range(alive):
                columns[column], contexts[column] = column, 0
        for index in range(alive):
            symbol = class_of(
                lexicon.classes, level.clustering, history[level.back, columns[index]]
            )
            contexts[index] = extended(contexts[index], symbol)

        seen = np.uintp(0)
        for index, entry in enumerate(find(_table(levels, 2 * member - 2), contexts[:alive])):
            column = columns[index]
            rests[member, column] = value_of(entry) + np.float32(entry == 0)
            sizes[member, column] = note_of(entry)
            columns[seen], contexts[seen] = column, contexts[index]
            seen += np.uintp(entry != 0)
        alive = int(np.intp(seen))

        for index in range(alive):
            symbol = class_of(lexicon.classes, level.predicts, words[columns[index]])
            events[index] = extended(contexts[index], symbol)
        for index, entry in enumerate(find(_table(levels, 2 * member - 1), events[:alive])):
            shares[member, columns[index]] = value_of(entry)
        if level.predicts:
            for column, word in enumerate(words):
                shares[member, column] *= lexicon.emissions[level.predicts, np.uint32(word)]
    return Evidence(shares, rests, sizes)


@kernel(inline="always")
def class_of(classes: Ids, clustering: int, word: int) -> Any:
    return classes[clustering, np.uint32(word)] if clustering else word


@kernel
def _table(levels: Levels, number: int) -> Table:
    start, stop = levels.starts[number], levels.starts[number + 1]
    return Table(levels.pilots[start[0] : stop[0]], levels.slots[start[1] : stop[1]])
