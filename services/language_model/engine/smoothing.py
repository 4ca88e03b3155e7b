"""Interpolated Kneser-Ney (eq. 6): from counts to the tables of each level.

A level gives p(w | context) = share(context, w) + rest(context) * p(w | shorter context), with
share = (count - discount) / total, and rest what the discounts of that context have freed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.language_model.engine.hash_table import (
    AHEAD,
    Keys,
    Table,
    empty_table,
    entry_of,
    extend_all,
    table_of,
)
from services.language_model.engine.histories import UNKNOWN
from services.language_model.engine.trees import Nodes, Unsigned
from services.numerics.arrays import Doubles, Floats, Ids
from services.numerics.intrinsics import prefetch
from services.numerics.kernels import kernel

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


def level_tables(tree: list[Nodes], min_total: int, modified: bool) -> LevelTables:
    """The tables of the tree's last level."""
    (contexts, targets), counts = _events(tree), tree[-1].counts
    discounts = _discounts(counts, modified)
    if min_total > 1:
        slots = empty_table(contexts).places(contexts)
        kept = np.flatnonzero((np.bincount(slots, counts) >= min_total)[slots])
        contexts, targets, counts = contexts[kept], targets[kept], counts[kept]
    table = empty_table(contexts)
    shares = _share_out(
        table.slots, table.places(contexts), contexts, counts.astype(np.uint32), discounts
    )
    return LevelTables(table, table_of(extend_all(contexts, targets), shares))


def _events(tree: list[Nodes]) -> tuple[Keys, Ids]:
    """For each node of the last level: the key of its context, and what it predicts."""
    targets = tree[0].symbols.astype(np.int32)
    contexts = np.zeros(len(targets), np.uint64)
    for depth, nodes in enumerate(tree[1:]):
        children = tree[depth].children(depth).astype(np.uint32)
        contexts, targets = _inherited(contexts, targets, children)
        extend_all(contexts, nodes.symbols)
    return contexts, targets


@kernel
def _inherited(contexts: Keys, targets: Ids, children: NDArray[np.uint32]) -> tuple[Keys, Ids]:
    """The context and the target of each child's parent."""
    count = children.sum()
    child_contexts, child_targets = np.empty(count, np.uint64), np.empty(count, np.int32)
    first = 0
    for parent in range(len(children)):
        for child in range(first, first + children[parent]):
            child_contexts[child], child_targets[child] = contexts[parent], targets[parent]
        first += children[parent]
    return child_contexts, child_targets


def _discounts(counts: Unsigned, modified: bool) -> Doubles:
    """Indexed by min(count, 3)."""
    return np.array([0, *(estimated_discounts(counts, modified) or FALLBACK_DISCOUNTS)])


@kernel
def _share_out(
    entries: Keys,
    slots: NDArray[np.uint32],
    contexts: Keys,
    counts: NDArray[np.uint32],
    discounts: Doubles,
) -> Floats:
    """Write each context's entry into its slot, and return each event's share."""
    sums = np.zeros((len(entries), 2))
    for event in range(len(slots)):
        prefetch(sums, 2 * slots[min(event + AHEAD, len(slots) - 1)])
        sums[slots[event], 0] += counts[event]
        sums[slots[event], 1] += discounts[min(counts[event], 3)]
    shares = np.empty(len(counts), np.float32)
    for event in range(len(slots)):
        ahead = slots[min(event + AHEAD, len(slots) - 1)]
        prefetch(sums, 2 * ahead)
        prefetch(entries, ahead)
        total, freed = sums[slots[event], 0], sums[slots[event], 1]
        shares[event] = (counts[event] - discounts[min(counts[event], 3)]) / total
        note = min(int(np.log(np.float32(1 + total)) * NOTES_PER_NAT + 0.5), 255)
        entries[slots[event]] = entry_of(contexts[event], np.float32(freed / total), note)
    return shares
