"""Fitting the paper's joint table, smoothed towards what the other stages say."""

import numpy as np

from services.fusion.panel import Panel
from services.fusion.patterns import Joint, pattern_keys
from services.numerics.arrays import Doubles
from services.numerics.softmax import log_likelihood, softmax


def fit_joint(panel: Panel, logits: Doubles, strengths: tuple[float, ...]) -> tuple[Joint, Doubles]:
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

    def held_out(a: float) -> Doubles:
        return np.ascontiguousarray(logits + np.log((others + a) / (other_sizes + a)))

    strength = max(strengths, key=lambda a: log_likelihood(held_out(a), panel.labels))
    is_first = np.zeros(len(panel), np.bool_)
    is_first[firsts] = True
    examples = panel.outputs.of_items(is_first)
    adjustments = np.log((counts / means + strength) / (sizes + strength))[patterns[is_first]]
    joint = Joint(examples.starts, examples.sources, examples.stated, adjustments)
    return joint, held_out(strength)
