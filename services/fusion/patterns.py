"""The paper's joint table, kept only for the patterns of stated classes that were seen."""

from typing import NamedTuple

import numpy as np

from services.numerics.arrays import Doubles, Ids
from services.numerics.kernels import kernel
from services.text.hashing import EMPTY_KEY, Keys, pair_key, scramble


class Joint(NamedTuple):
    """Patterns, laid out as `Outputs` are, and what each adds to the logits."""

    starts: Ids
    sources: Ids
    stated: Ids
    adjustments: Doubles

    @classmethod
    def empty(cls, classes: int) -> "Joint":
        nothing = np.zeros(0, np.int32)
        return cls(np.zeros(1, np.int32), nothing, nothing, np.zeros((0, classes)))


@kernel(inline="always")
def pattern_key(sources: Ids, stated: Ids, start: int, end: int) -> int:
    """A hash of who said what, whatever the order."""
    key = EMPTY_KEY
    for output in range(start, end):
        pair = scramble(pair_key(sources[output], stated[output]))
        pair = scramble(pair ^ (pair >> 29))
        key ^= scramble(pair ^ (pair >> 32))
    return key


@kernel
def pattern_keys(starts: Ids, sources: Ids, stated: Ids) -> Keys:
    keys = np.empty(len(starts) - 1, np.int64)
    for item in range(len(keys)):
        keys[item] = pattern_key(sources, stated, starts[item], starts[item + 1])
    return keys
