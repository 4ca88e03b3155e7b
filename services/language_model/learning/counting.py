"""Counting a chain into its tree, by sorting the rows and splitting their runs."""

from collections.abc import Sequence

import numpy as np

from services.language_model.engine.histories import BOUNDARY
from services.language_model.engine.trees import Nodes, narrowed
from services.numerics.arrays import Flags, Ids
from services.numerics.kernels import kernel


def count_tree(columns: Sequence[Ids]) -> list[Nodes]:
    """Count the rows of these columns: the predicted symbol, then each feature."""
    rows = len(columns[0])
    order = np.arange(rows, dtype=np.int32)
    for column in reversed(columns):
        order = _stable_sort(order, column, int(column.max()) + 1)

    tree: list[Nodes] = []
    sizes, is_leaf = np.array([rows], np.int32), np.array([False])
    symbols = np.zeros(1, np.int32)
    for depth, column in enumerate(columns):
        children, next_symbols, next_sizes, order = _branch(order, column, sizes, is_leaf)
        if depth:
            tree.append(Nodes(narrowed(symbols), narrowed(np.where(is_leaf, sizes, children))))
        symbols, sizes = next_symbols, next_sizes
        is_leaf = (symbols == BOUNDARY) & (depth > 0)
    return [*tree, Nodes(narrowed(symbols), narrowed(sizes))]


@kernel
def _stable_sort(order: Ids, column: Ids, symbols: int) -> Ids:
    """Counting sort of the rows in `order` by their value in the column."""
    places = np.zeros(symbols + 1, np.int32)
    values = np.empty_like(order)
    for index, row in enumerate(order):
        values[index] = column[row]
    for value in column:
        places[value + 1] += 1
    for value in range(symbols):
        places[value + 1] += places[value]
    result = np.empty_like(order)
    for index, value in enumerate(values):
        result[places[value]] = order[index]
        places[value] += 1
    return result


@kernel
def _branch(order: Ids, column: Ids, sizes: Ids, is_leaf: Flags) -> tuple[Ids, Ids, Ids, Ids]:
    """Split each node's run of sorted rows by the next column.

    Returns each node's number of children, their symbols and sizes, and the rows that they hold.
    """
    values = np.empty_like(order)
    for index, row in enumerate(order):
        values[index] = column[row]
    children = np.zeros_like(sizes)
    symbols, child_sizes, kept = np.empty_like(order), np.zeros_like(order), np.empty_like(order)
    start = made = rows = 0
    for node, size in enumerate(sizes):
        if not is_leaf[node]:
            previous, made_before = -1, made
            for index in range(start, start + size):
                made += values[index] != previous
                previous = symbols[made - 1] = values[index]
                child_sizes[made - 1] += 1
                kept[rows] = order[index]
                rows += 1
            children[node] = made - made_before
        start += size
    return children, symbols[:made], child_sizes[:made], kept[:rows]
