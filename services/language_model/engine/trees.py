"""Kneser-Ney counts of a chain, as a tree.

The roots are the predicted symbols, and each level adds one feature of the history. So the number
of a node's children is its continuation count, and the counts also give the tree its shape. Nodes
of the last level, and those that reach the start of a sentence, are leaves with plain counts.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.language_model.engine.histories import BOUNDARY

Unsigned = NDArray[np.unsignedinteger[Any]]


class Nodes(NamedTuple):
    """One level of the tree, in the order of the parents."""

    symbols: Unsigned
    counts: Unsigned

    def children(self, depth: int) -> Unsigned:
        """How many nodes of the next level belong to each of these."""
        return self.counts * (self.symbols != BOUNDARY) if depth else self.counts


def narrowed(numbers: NDArray[Any]) -> Unsigned:
    """The same whole numbers in the smallest unsigned type that holds them."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))
