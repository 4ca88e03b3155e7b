"""Topics compete: each score is revised in the light of the text's other scores.

Training data in which every text has a topic teaches that the best score wins, however low.
Most of what a filter meets has no topic, so a score is lifted only as far as the text is
typical of the training texts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.filtering.calibration import HOPELESS
from services.kernels import kernel
from services.linear.rows import Floats

CLUES = 5
"""A topic's log-odds, its strongest rival, its log share among its rivals, its rarity, and 1."""
_LEADERS = 6
_FAMILIAR_TEXTS = 20
DOUBT = 0.5


class Rivalry(NamedTuple):
    """How the topics of one training compete."""

    exclusion: Floats
    """(topics, topics): 1 for two that never share a text, 0 if one implies the other."""
    rarity: Floats
    coefficients: Floats
    """One for each clue."""
    typical: Floats
    """The typicality below which a text gets no lift, and that from which it gets all."""


def familiarity(text_counts: Floats) -> Floats:
    """How well the training texts know a term: the log of how many have it, up to a limit."""
    return np.log(np.clip(text_counts, 1, _FAMILIAR_TEXTS))


def typicality(familiar: Floats, masses: Floats) -> Floats:
    """The mean familiarity of each text's terms, from its sum by prominence."""
    return np.asarray(familiar / np.maximum(masses, 1e-6), dtype=np.float32)


@kernel
def adjust(logits: Floats, typicalities: Floats, rivalry: Rivalry) -> Floats:
    """What competition adds to the log-odds, which are (texts, topics)."""
    adjustments = np.zeros(logits.shape, np.float32)
    cells, clues = gather_clues(logits, rivalry.exclusion, rivalry.rarity)
    low, high = rivalry.typical[0], rivalry.typical[1]
    for cell in range(len(cells)):
        text, topic = cells[cell, 0], cells[cell, 1]
        change = -logits[text, topic]
        for clue in range(CLUES):
            change += rivalry.coefficients[clue] * clues[cell, clue]
        trust = min(max((typicalities[text] - low) / max(high - low, 1e-6), 0), 1)
        adjustments[text, topic] = change - (1 - trust) * max(change + DOUBT, 0)
    return adjustments


@kernel
def gather_clues(
    logits: Floats, exclusion: Floats, rarity: Floats
) -> tuple[NDArray[np.int32], Floats]:
    """The (text, topic) cells that are not hopeless, and the clues of each."""
    cells = np.empty((logits.size, 2), np.int32)
    clues = np.empty((logits.size, CLUES), np.float32)
    chances = np.empty(logits.shape[1], np.float32)
    leaders = np.empty(_LEADERS + 1, np.int64)
    size = 0
    for text in range(len(logits)):
        first, leading = size, 0
        for topic in range(logits.shape[1]):
            if logits[text, topic] > HOPELESS:
                cells[size, 0], cells[size, 1] = text, topic
                size += 1
                chances[topic] = 1 / (1 + np.exp(-logits[text, topic]))
                leading = _rank(topic, chances, leaders, leading)
        for cell in range(first, size):
            topic = cells[cell, 1]
            strongest = total = np.float32(0)
            for place in range(leading):
                threat = chances[leaders[place]] * exclusion[leaders[place], topic]
                strongest = max(strongest, threat)
                total += threat
            clues[cell, 0] = logits[text, topic]
            clues[cell, 1] = strongest
            clues[cell, 2] = np.log(chances[topic] / (chances[topic] + total))
            clues[cell, 3] = rarity[topic]
            clues[cell, 4] = 1
    return cells[:size], clues[:size]


@kernel
def _rank(topic: int, chances: Floats, leaders: NDArray[np.int64], leading: int) -> int:
    """Put a topic in its place among the `leading` most probable, and return their new number."""
    place = leading
    while place > 0 and chances[leaders[place - 1]] < chances[topic]:
        leaders[place] = leaders[place - 1]
        place -= 1
    leaders[place] = topic
    return min(leading + 1, _LEADERS)
