"""Interpolated Kneser-Ney (eq. 6): from counts to the tables of each level.

A level gives p(w | context) = share(context, w) + rest(context) * p(w | shorter context), with
share = (count - discount) / total, and rest what the discounts of that context have freed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.kernels import kernel
from services.language_model.counting import Nodes, Unsigned
from services.language_model.histories import UNKNOWN
from services.language_model.perfect_hash import (
    Keys,
    Table,
    all_extended,
    empty_table,
    fill,
    slots_of,
    table_of,
)

Floats = NDArray[np.float32]

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
NOTES_PER_NAT = 12
"""A context's note is log(1 + total) in these steps."""


class LevelTables(NamedTuple):
    contexts: Table
    """From a context to its rest, with its total as the note."""
    events: Table
    """From a context and what follows it to their share."""


def estimated_discounts(counts: Unsigned, modified: bool = True) -> tuple[float, ...] | None:
    """What is taken from counts of 1, 2, and 3 or more; None if these counts cannot tell."""
    n = [0, *(int(np.count_nonzero(counts == count)) for count in (1, 2, 3, 4))]
    if not all(n[1:4]):
        return None
    y = n[1] / (n[1] + 2 * n[2])
    if not modified:
        return y, y, y
    discounts = tuple(k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3))
    return discounts if min(discounts) > 0 else None


def unigram(roots: Nodes, symbols: int, unknown_count: int, modified: bool) -> Floats:
    """The level without a context, which leaves its rest to all symbols alike."""
    counts = np.zeros(symbols)
    counts[roots.symbols] = roots.counts
    discounts = _discounts(roots.counts, modified)[np.minimum(counts, 3).astype(np.intp)]
    counts[UNKNOWN] += unknown_count
    probabilities = (counts - discounts + discounts.sum() / symbols) / counts.sum()
    return np.asarray(probabilities, np.float32)


def level_tables(tree: list[Nodes], min_total: int, modified: bool) -> Iterator[LevelTables]:
    targets = tree[0].symbols.astype(np.int32)
    contexts = np.zeros(len(targets), np.uint64)
    for depth, nodes in enumerate(tree[1:]):
        children = tree[depth].children(depth).astype(np.int32)
        targets = np.repeat(targets, children)
        contexts = all_extended(np.repeat(contexts, children), nodes.symbols)
        yield _smoothed(contexts, targets, nodes.counts, min_total, modified)


def _discounts(counts: Unsigned, modified: bool) -> NDArray[np.float64]:
    """Indexed by min(count, 3)."""
    return np.array([0, *(estimated_discounts(counts, modified) or FALLBACK_DISCOUNTS)])


def _smoothed(
    contexts: Keys, targets: NDArray[np.int32], counts: Unsigned, min_total: int, modified: bool
) -> LevelTables:
    table = empty_table(contexts)
    slots = slots_of(table, contexts)
    shares, rests, totals = _shares_and_rests(
        slots, counts.astype(np.uint32), _discounts(counts, modified), len(table.slots)
    )
    notes = np.minimum(np.rint(np.log1p(totals) * NOTES_PER_NAT), 255).astype(np.uint8)
    if min_total > 1:
        kept = np.flatnonzero(totals >= min_total)
        contexts, targets, shares = contexts[kept], targets[kept], shares[kept]
        table = table_of(contexts, rests[kept], notes[kept])
    else:
        fill(table.slots, slots, contexts, rests, notes)
    del slots, rests, totals, notes  # Memory peaks in the next line.
    return LevelTables(table, table_of(all_extended(contexts, targets), shares))


@kernel
def _shares_and_rests(
    contexts: NDArray[np.uint32],
    counts: NDArray[np.uint32],
    discounts: NDArray[np.float64],
    context_count: int,
) -> tuple[Floats, Floats, Floats]:
    """For each event: its share, and the rest and the total of its context."""
    sums = np.zeros((context_count, 2))
    for event, context in enumerate(contexts):
        sums[context, 0] += counts[event]
        sums[context, 1] += discounts[min(counts[event], 3)]
    shares = np.empty(len(counts), np.float32)
    rests, totals = np.empty_like(shares), np.empty_like(shares)
    for event, context in enumerate(contexts):
        total, freed = sums[context, 0], sums[context, 1]
        shares[event] = (counts[event] - discounts[min(counts[event], 3)]) / total
        rests[event] = freed / total
        totals[event] = total
    return shares, rests, totals
