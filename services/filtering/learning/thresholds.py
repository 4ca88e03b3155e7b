"""Each topic's threshold, from its objective and the held-out log-odds."""

import math

import numpy as np
from numpy.typing import NDArray

from services.filtering.results import Figures
from services.filtering.settings import Objective, PrecisionTarget, RecallTarget
from services.linear.logistic import sigmoid
from services.numerics.arrays import Floats

LF1_THRESHOLD = 0.4
"""Accepting pays when 3 p - 2 (1 - p) > 0."""

_GRID = np.linspace(-4.5, 3.0, 151)
_SMOOTHING = 0.3
_CAUTION = 0.25


def choose_thresholds(
    objective: Objective, logits: Floats, verdicts: NDArray[np.int8], picked: list[bool]
) -> list[float]:
    """The least relevant probability for each row of `logits` and `verdicts`."""
    if objective == "lf1":
        return [LF1_THRESHOLD] * len(logits)
    if objective == "f1":
        # Picked examples are no sample, so what is best on them says little about other texts.
        pooled = _pooled_for_f1(logits, verdicts)
        return [0.5 if is_picked else pooled for is_picked in picked]
    topics = zip(logits, verdicts, strict=True)
    if isinstance(objective, RecallTarget):
        return [_for_recall(scores[signs > 0], objective.recall) for scores, signs in topics]
    return [_for_precision(scores, signs, objective.precision) for scores, signs in topics]


def is_met(objective: Objective, figures: Figures) -> bool:
    """A target is met if the held-out figure reaches it; a measure, if accepting gains by it."""
    if isinstance(objective, RecallTarget):
        return figures["recall"] >= objective.recall
    if isinstance(objective, PrecisionTarget):
        return figures["precision"] >= objective.precision
    return figures[objective] > 0


def examples_needed(objective: Objective) -> int:
    """With fewer relevant examples than this, a target that was met may still be luck."""
    if isinstance(objective, str):
        return 0
    target = objective.recall if isinstance(objective, RecallTarget) else objective.precision
    return math.ceil(round(target / max(1 - target, 1e-3), 6))


def _pooled_for_f1(logits: Floats, verdicts: NDArray[np.int8]) -> float:
    """One threshold for all topics, since a rare topic's own would be noise."""
    hits, accepted, relevant = np.zeros(len(_GRID)), np.zeros(len(_GRID)), 0
    for scores, signs in zip(logits, verdicts, strict=True):
        hits += _count_above(scores[signs > 0])
        accepted += _count_above(scores[(signs != 0) & (scores >= _GRID[0])])
        relevant += int(np.count_nonzero(signs > 0))
    f1 = 2 * hits / (accepted + relevant)
    # The curve is flat and jagged at its top, so it is smoothed, and few examples move it little.
    window = np.exp(-(np.subtract.outer(_GRID, _GRID) ** 2) / (2 * _SMOOTHING**2))
    distance = _GRID - math.log(LF1_THRESHOLD / (1 - LF1_THRESHOLD))
    merit = (window * f1).sum(axis=1) / window.sum(axis=1) - _CAUTION * distance**2 / relevant
    return float(sigmoid(_GRID[merit.argmax()]))


def _count_above(scores: Floats) -> NDArray[np.int64]:
    return len(scores) - np.searchsorted(np.sort(scores), _GRID)


def _for_recall(positives: Floats, recall: float) -> float:
    """A new relevant text falls below the k-th lowest of n with probability k / (n + 1)."""
    rank = max(math.floor(round((1 - recall) * (len(positives) + 1), 6)), 1)
    lowest = sigmoid(np.sort(positives)[min(rank, len(positives)) - 1])
    # Where the topic is easy, even its lowest example scores high: that is no reason to be strict.
    return min(float(lowest), 0.5)


def _for_precision(scores: Floats, signs: NDArray[np.int8], precision: float) -> float:
    """The lowest threshold that reaches the target, or else the one that comes nearest."""
    candidates = np.unique(scores[signs > 0])
    positives, judged = np.sort(scores[signs > 0]), np.sort(scores[signs != 0])
    hits = len(positives) - np.searchsorted(positives, candidates)
    accepted = len(judged) - np.searchsorted(judged, candidates)
    # Counting one more error than was seen offsets picking the luckiest point of the curve.
    for estimate in (hits / (accepted + 1), hits / accepted):
        if estimate.max() >= precision:
            return float(sigmoid(candidates[np.argmax(estimate >= precision)]))
    return float(sigmoid(candidates[np.argmax(hits / (accepted + 1))]))
