"""Finding the sources that merely repeat each other, and so should count once."""

import numpy as np

from services.fusion.decoder import decode
from services.fusion.outputs import Outputs
from services.fusion.panel import UNLABELLED, Panel
from services.fusion.voting import majority_vote
from services.numerics.arrays import Doubles, Ids
from services.numerics.kernels import kernel

_FEWEST_ANSWERS = 20
_DIFFERENCES_PER_MISTAKE = 0.2


def find_originals(panel: Panel) -> Ids:
    """For each source, the first of the sources that it repeats, or itself.

    Good sources agree because they are right. Two repeat each other when they share their
    mistakes too: they differ, silence included, far less often than either is wrong.
    """
    outputs, count = panel.outputs, len(panel.sources)
    together, alike = count_pairs(outputs, count)
    answers = together.diagonal()
    differences = answers[:, None] + answers - together - alike

    votes = decode(majority_vote(panel.prior, np.ones(count)), outputs).argmax(axis=1)
    presumed = outputs.spread(np.where(panel.labels == UNLABELLED, votes, panel.labels))
    mistakes = np.bincount(outputs.sources, outputs.stated != presumed, count)
    # Enough copies carry every vote, so their labelled items must speak for the rest.
    labelled = panel.confusion.sum(axis=(1, 2))
    error = (labelled - panel.confusion.trace(axis1=1, axis2=2)) / (labelled + _FEWEST_ANSWERS)
    allowed = _DIFFERENCES_PER_MISTAKE * np.maximum(mistakes, error * answers)

    repeats = (differences <= np.minimum.outer(allowed, allowed)) & (alike >= _FEWEST_ANSWERS)
    originals = np.arange(count, dtype=np.int32)
    for source in np.flatnonzero(repeats.any(axis=1)):
        originals[source] = originals[repeats[source].argmax()]
    return originals


def shares_of(originals: Ids) -> Doubles:
    """Each source's part of one opinion."""
    return 1.0 / np.bincount(originals)[originals]


@kernel
def count_pairs(outputs: Outputs, source_count: int) -> tuple[Doubles, Doubles]:
    """For each two sources, on how many items both answer, and on how many they say the same."""
    together = np.zeros((source_count, source_count))
    alike = np.zeros((source_count, source_count))
    for item in range(len(outputs.starts) - 1):
        for first in range(outputs.starts[item], outputs.starts[item + 1]):
            for second in range(outputs.starts[item], outputs.starts[item + 1]):
                pair = outputs.sources[first], outputs.sources[second]
                together[pair] += 1.0
                alike[pair] += outputs.stated[first] == outputs.stated[second]
    return together, alike
