"""Topics compete: each score is revised in the light of the text's other scores.

Training data in which every text has a topic teaches that the best score wins, however low.
Most of what a filter meets has no topic, so a score is lifted only as far as the text is
typical of the training texts.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Floats
from services.numerics.kernels import kernel

HOPELESS = -6.0
"""A topic with log-odds below this takes no part."""
CLUES = 8
"""What `gather_clues` finds for a topic in a text."""
_CERTAIN = 12.0
_LEAST_ODDS = math.exp(HOPELESS)
_LEADERS = 6
_ROUNDING = 1e-3
_FAMILIAR_TEXTS = 20
_DOUBT = 0.5
"""What a text that is not typical at all loses in log-odds, at least."""
_LIFT_PER_MASS = 0.07
"""A short text can look typical by chance, so the lift is bounded by its total prominence."""


class Rivalry(NamedTuple):
    """How the topics of one training compete."""

    exclusion: Floats
    """(topics, topics): 1 for two that never share a text, 0 if one implies the other."""
    rarity: Floats
    coefficients: Floats
    """One for each clue."""
    typical: Floats
    """The typicality up to which a text gets no lift, that from which it gets all, and the
    prominence of unknown terms that every text is padded with, which tells most on short ones."""


def familiarity(text_counts: Floats) -> Floats:
    """How well the training texts know a term: the log of how many have it, up to a limit."""
    return np.log(np.clip(text_counts, 1, _FAMILIAR_TEXTS))


@kernel
def compete(
    totals: Floats,
    first: int,
    familiar_lane: int,
    masses: Floats,
    known_words: NDArray[np.int64],
    rivalry: Rivalry,
    least: float,
) -> None:
    """Revise the log-odds of the rivals, which are the columns of `totals` from `first` on.

    Column `familiar_lane` is the familiarity of each text's terms, summed by prominence. Scores
    that no lift could take up to `least` are left as they are, which spares most of the work.
    """
    floors = np.empty(len(totals), np.float32)
    for text in range(len(totals)):
        floors[text] = max(least - _LIFT_PER_MASS * masses[text] - _ROUNDING, HOPELESS)
    cells, clues = gather_clues(totals, first, floors, rivalry.exclusion, rivalry.rarity)
    low, high, padding = rivalry.typical[0], rivalry.typical[1], rivalry.typical[2]
    for cell in range(len(cells)):
        text, lane = cells[cell, 0], first + cells[cell, 1]
        if known_words[text] > 0:
            change = -totals[text, lane]
            for clue in range(CLUES):
                change += rivalry.coefficients[clue] * clues[cell, clue]
            change = min(change, _LIFT_PER_MASS * masses[text])
            typicality = totals[text, familiar_lane] / (masses[text] + padding)
            trust = min(max((typicality - low) / max(high - low, 1e-6), 0), 1)
            totals[text, lane] += change - (1 - trust) * max(change + _DOUBT, 0)


@kernel
def gather_clues(
    totals: Floats, first: int, floors: Floats, exclusion: Floats, rarity: Floats
) -> tuple[NDArray[np.int32], Floats]:
    """The (text, topic) cells that are above their text's floor, and the clues of each.

    The rivals are the text's leading topics, each as far as it excludes this one. Their chances
    tell how many of them apply, and their odds tell which of two likely topics is ahead.
    """
    cells = np.empty((len(totals) * len(rarity), 2), np.int32)
    clues = np.empty((len(cells), CLUES), np.float32)
    leaders, odds = np.empty(_LEADERS + 1, np.int64), np.empty(_LEADERS, np.float32)
    size = 0
    for text in range(len(totals)):
        logits, start = totals[text, first : first + len(rarity)], size
        for topic in range(len(logits)):
            if logits[topic] > floors[text]:
                cells[size, 0], cells[size, 1] = text, topic
                size += 1
        leading = _find_leaders(logits, leaders) if size > start else 0
        for place in range(leading):
            odds[place] = _odds(logits[leaders[place]])
        for cell in range(start, size):
            topic = cells[cell, 1]
            strongest = rival_chances = rival_odds = np.float32(0)
            for place in range(leading):
                threat = _chance(odds[place]) * exclusion[leaders[place], topic]
                strongest = max(strongest, threat)
                rival_chances += threat
                rival_odds += odds[place] * exclusion[leaders[place], topic]
            own_odds = _odds(logits[topic])
            clues[cell, 0] = logits[topic]
            clues[cell, 1] = strongest
            clues[cell, 2] = rival_chances
            clues[cell, 3] = np.log(_chance(own_odds) / (_chance(own_odds) + rival_chances))
            clues[cell, 4] = np.log(rival_odds + np.float32(_LEAST_ODDS))
            clues[cell, 5] = np.log(own_odds / (own_odds + rival_odds))
            clues[cell, 6] = rarity[topic]
            clues[cell, 7] = 1
    return cells[:size], clues[:size]


@kernel
def _odds(logit: np.float32) -> np.float32:
    return np.float32(np.exp(min(logit, np.float32(_CERTAIN))))


@kernel
def _chance(odds: np.float32) -> np.float32:
    return odds / (np.float32(1) + odds)


@kernel
def _find_leaders(logits: Floats, leaders: NDArray[np.int64]) -> int:
    """Put the most probable topics that are not hopeless in order, and return their number."""
    leading, to_beat = 0, np.float32(HOPELESS)
    for topic in range(len(logits)):
        if logits[topic] > to_beat:
            place = leading
            while place > 0 and logits[leaders[place - 1]] < logits[topic]:
                leaders[place] = leaders[place - 1]
                place -= 1
            leaders[place] = topic
            leading = min(leading + 1, _LEADERS)
            if leading == _LEADERS:
                to_beat = logits[leaders[leading - 1]]
    return leading
