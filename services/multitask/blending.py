"""How the learners' scores and the training labels' frequencies add up to one joint model."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from services.multitask.decoding import Combinations
from services.multitask.labels import Labels, count_classes
from services.numerics.arrays import Doubles, Floats, Indices

MOST_COMBINATIONS = 2048

LEANINGS = {"f1": 1 / 3, "accuracy": 0.0}
"""Labels are picked by probability over this power of their combination's count."""


class Frequencies(NamedTuple):
    """How often the training texts have each class, and each combination of classes."""

    class_counts: Indices
    combinations: Indices
    """(combinations, tasks): columns, commonest first."""
    combination_counts: Indices

    @classmethod
    def of(cls, labels: Labels, complete: Labels, starts: Indices) -> Self:
        """`complete` has a row with no gaps for each text that counts towards combinations."""
        combinations, counts = np.unique(complete + starts[:-1], axis=0, return_counts=True)
        order = np.argsort(-counts, kind="stable")[:MOST_COMBINATIONS]
        return cls(count_classes(labels, starts), combinations[order], counts[order])


class Blend(NamedTuple):
    """The few numbers that calibration fits."""

    task_weights: Doubles
    """(learners + 1, tasks): of each learner's score, and lastly of log(1 + a class's count)."""
    bonus_weights: Doubles
    """A seen combination's bonus is the first, plus the second times the log of its count."""


class JointModel:
    """Turns the learners' scores into what `decoding` takes."""

    def __init__(
        self, blend: Blend, frequencies: Frequencies, starts: Indices, leaning: float = 0
    ) -> None:
        weights = np.repeat(blend.task_weights, np.diff(starts), axis=1).astype(np.float32)
        self._weights = list(weights[:-1])
        self._offsets = weights[-1] * np.log1p(frequencies.class_counts, dtype=np.float32)
        log_counts = np.log(frequencies.combination_counts)
        bonuses = blend.bonus_weights[0] + blend.bonus_weights[1] * log_counts
        preferences = bonuses - leaning * log_counts
        self.seen = Combinations(frequencies.combinations, np.expm1(bonuses), preferences)

    def scores(self, by_learner: Sequence[Floats]) -> Floats:
        total: Floats = self._offsets
        for weights, scores in zip(self._weights, by_learner, strict=True):
            total = total + weights * scores
        return total
