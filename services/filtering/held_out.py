"""A compact record of what each topic gave the training texts while they were held out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.linear.logistic import sigmoid
from services.linear.rows import Rows, stack_rows
from services.numerics.arrays import Floats

_FLOOR = 0.005


class HeldOut(NamedTuple):
    probabilities: Rows
    """(topics, texts), for the relevant texts and for the others that reach the floor."""
    verdicts: NDArray[np.int8]
    """One for each entry."""
    floors: Floats
    rest: Floats
    """Each topic's mean probability over the texts that have no entry."""
    ids: list[str]
    fingerprints: NDArray[np.uint64]

    def entries(self, topic: int) -> tuple[NDArray[np.uint32], Floats, NDArray[np.int8]]:
        """A topic's recorded texts, with their probabilities and verdicts."""
        first, end = self.probabilities.starts[topic : topic + 2]
        return *self.probabilities.row(topic), self.verdicts[first:end]


def record_held_out(
    logits: Floats,
    verdicts: NDArray[np.int8],
    thresholds: list[float],
    ids: list[str],
    fingerprints: NDArray[np.uint64],
) -> HeldOut:
    floors = np.minimum(thresholds, _FLOOR).astype(np.float32)
    rows, kept_verdicts, rest = [], [], np.empty_like(floors)
    for topic, signs in enumerate(verdicts):
        probabilities = sigmoid(logits[topic]).astype(np.float32)
        kept = (probabilities >= floors[topic]) | (signs > 0)
        texts = np.flatnonzero(kept).astype(np.uint32)
        rows.append(Rows.single(texts, probabilities[texts], len(signs)))
        kept_verdicts.append(signs[texts])
        rest[topic] = probabilities[~kept].sum() / max(len(signs) - len(texts), 1)
    return HeldOut(stack_rows(rows), np.concatenate(kept_verdicts), floors, rest, ids, fingerprints)
