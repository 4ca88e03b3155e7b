"""Precision, recall, F1, LF1 and error: for one topic with intervals, and over all topics."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from services.filtering.results import Figures
from services.numerics.intervals import wilson_interval
from services.schema import Json


def count_decisions(
    accepted: NDArray[np.bool_], signs: NDArray[np.int8]
) -> tuple[int, int, int, int]:
    """The arguments of `measure`. Unjudged texts count for nothing."""
    groups = (signs > 0, signs < 0, signs[accepted] > 0, signs[accepted] < 0)
    positives, negatives, hits, false_alarms = (int(np.count_nonzero(group)) for group in groups)
    return positives, negatives, hits, false_alarms


def measure(positives: int, negatives: int, true_positives: int, false_positives: int) -> Figures:
    """A share of nothing, such as the precision of accepting no text, is 0."""
    accepted, judged = true_positives + false_positives, positives + negatives
    errors = false_positives + positives - true_positives
    lf1 = 3 * true_positives - 2 * false_positives
    # LF1 is a sum over texts of 3, -2 or 0. F1 is 2 J / (1 + J), where J is a plain share.
    lf1_reach = 1.96 * math.sqrt(9 * true_positives + 4 * false_positives - lf1**2 / max(judged, 1))
    jaccard = wilson_interval(true_positives, true_positives + errors)
    return {
        "positives": positives,
        "negatives": negatives,
        "true_positives": true_positives,
        "false_positives": false_positives,
        "precision": true_positives / max(accepted, 1),
        "recall": true_positives / max(positives, 1),
        "f1": 2 * true_positives / max(accepted + positives, 1),
        "lf1": lf1,
        "error": errors / max(judged, 1),
        "intervals": {
            "precision": list(wilson_interval(true_positives, accepted)),
            "recall": list(wilson_interval(true_positives, positives)),
            "f1": [2 * share / (1 + share) for share in jaccard],
            "lf1": [lf1 - lf1_reach, lf1 + lf1_reach],
            "error": list(wilson_interval(errors, judged)),
        },
    }


def summarise(topics: Sequence[Figures]) -> Json:
    """Figures over all decisions, and the mean F1 of the topics that have relevant texts."""
    pooled = measure(
        sum(topic["positives"] for topic in topics),
        sum(topic["negatives"] for topic in topics),
        sum(topic["true_positives"] for topic in topics),
        sum(topic["false_positives"] for topic in topics),
    )
    return {
        "precision": pooled["precision"],
        "recall": pooled["recall"],
        "micro_f1": pooled["f1"],
        "macro_f1": fmean([topic["f1"] for topic in topics if topic["positives"]] or [0]),
        "lf1": pooled["lf1"],
        "error": pooled["error"],
    }
