"""The paper's joint table, kept only for the patterns of stated classes that were seen."""

from typing import NamedTuple

import numpy as np

from services.fusion.decoder import log_likelihood, softmax
from services.fusion.outputs import Floats, Indices
from services.fusion.panel import Panel
from services.kernels import kernel
from services.text.hashing import EMPTY_KEY, Keys, pair_key, scramble


class Joint(NamedTuple):
    """Patterns, laid out as `Outputs` are, and what each adds to the logits."""

    starts: Indices
    sources: Indices
    stated: Indices
    adjustments: Floats

    @classmethod
    def empty(cls, classes: int) -> "Joint":
        nothing = np.zeros(0, np.int32)
        return cls(np.zeros(1, np.int32), nothing, nothing, np.zeros((0, classes)))


def fit_joint(panel: Panel, logits: Floats, strengths: tuple[float, ...]) -> tuple[Joint, Floats]:
    """The joint table on top of some logits, and those logits adjusted by the other items.

    A pattern with counts N multiplies a posterior by (N / q + a) / (sum N + a), where q is the
    mean posterior of its items. So q itself becomes (N + a q) / (sum N + a).
    """
    keys = pattern_keys(panel.outputs.starts, panel.outputs.sources, panel.outputs.stated)
    _, firsts, patterns = np.unique(keys, return_index=True, return_inverse=True)
    truth = np.eye(len(panel.classes))[panel.labels]
    sizes = np.bincount(patterns)[:, None]
    counts, means = (
        np.transpose([np.bincount(patterns, column) for column in values.T])
        for values in (truth, (softmax(logits) + 1e-12) / sizes[patterns])
    )
    others, other_sizes = (counts[patterns] - truth) / means[patterns], sizes[patterns] - 1

    def held_out(a: float) -> Floats:
        return np.ascontiguousarray(logits + np.log((others + a) / (other_sizes + a)))

    strength = max(strengths, key=lambda a: log_likelihood(held_out(a), panel.labels))
    is_first = np.zeros(len(panel), np.bool_)
    is_first[firsts] = True
    examples = panel.outputs.of_items(is_first)
    adjustments = np.log((counts / means + strength) / (sizes + strength))[patterns[is_first]]
    joint = Joint(examples.starts, examples.sources, examples.stated, adjustments)
    return joint, held_out(strength)


@kernel(inline="always")
def pattern_key(sources: Indices, stated: Indices, start: int, end: int) -> int:
    """A hash of who said what, whatever the order."""
    key = EMPTY_KEY
    for output in range(start, end):
        pair = scramble(pair_key(sources[output], stated[output]))
        pair = scramble(pair ^ (pair >> 29))
        key ^= scramble(pair ^ (pair >> 32))
    return key


@kernel
def pattern_keys(starts: Indices, sources: Indices, stated: Indices) -> Keys:
    keys = np.empty(len(starts) - 1, np.int64)
    for item in range(len(keys)):
        keys[item] = pattern_key(sources, stated, starts[item], starts[item + 1])
    return keys
