"""Which topics each result lists, and in what order."""

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Floats
from services.numerics.kernels import kernel

_CERTAIN = 36.8
"""Log-odds from here on round to a probability of 1."""


def log_odds(thresholds: NDArray[np.float64]) -> Floats:
    with np.errstate(divide="ignore"):
        exact = np.log(thresholds) - np.log1p(-thresholds)
    return np.asarray(np.minimum(exact, _CERTAIN), dtype=np.float32)


@kernel
def list_topics(
    logits: Floats,
    word_counts: NDArray[np.int64],
    cuts: Floats,
    candidates: NDArray[np.int64],
    most: int,
    relevant_only: bool,
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64], NDArray[np.bool_]]:
    """Each text's `most` likeliest candidates, in order. A text without words is never relevant.

    Returns where each text's entries start, and their topics, probabilities and relevance.
    """
    starts = np.zeros(len(logits) + 1, np.int64)
    topics = np.empty(len(logits) * most + 1, np.int64)
    probabilities = np.empty(len(topics))
    relevant = np.empty(len(topics), np.bool_)
    for text in range(len(logits)):
        first = end = starts[text]
        for topic in candidates:
            logit = logits[text, np.uint64(topic)]
            if relevant_only and (logit < cuts[np.uint64(topic)] or word_counts[text] == 0):
                continue
            place = end
            while place > first and logits[text, topics[place - 1]] < logit:
                topics[place] = topics[place - 1]
                place -= 1
            topics[place] = topic
            end = min(end + 1, first + most)
        for entry in range(first, end):
            logit = logits[text, topics[entry]]
            probabilities[entry] = 1 / (1 + np.exp(-np.float64(logit)))
            relevant[entry] = logit >= cuts[topics[entry]] and word_counts[text] > 0
        starts[text + 1] = end
    size = starts[-1]
    return starts, topics[:size], probabilities[:size], relevant[:size]
