"""Learning from held-out scores how topics compete."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from services.filtering.competition import (
    CLUES,
    HOPELESS,
    Rivalry,
    compete,
    familiarity,
    gather_clues,
)
from services.filtering.learning.calibration import fitting_stride, rarity
from services.filtering.learning.features import Features
from services.linear.logistic import Prior, fit_rising
from services.linear.rows import products
from services.numerics.arrays import Floats
from services.numerics.folds import FOLDS
from services.numerics.kernels import kernel

_TYPICAL_QUANTILES = (0.01, 0.1)
_PADDING = 0.15
"""Times the median text's total prominence."""
_PRIOR = Prior((1.0,) + (0.0,) * (CLUES - 1), (1.0,) * CLUES, least_slope=0.1)
_CELLS_AT_ONCE = 2**21


def fit_rivalry(
    logits: Floats, verdicts: NDArray[np.int8], folds: NDArray[np.int8], features: Features
) -> Rivalry:
    """Fit the competition to the held-out `logits` (topics, texts), and apply it to them."""
    rarities = rarity(verdicts)
    everyone = np.arange(len(folds))
    # A text is measured against the others, as a new one would be.
    familiar = products(features.linear, everyone, familiarity(features.text_counts - 1))
    known = np.diff(features.linear.starts)
    counts = _count_overlaps(verdicts, np.ones(len(folds), dtype=np.bool_))
    clues, outcomes = [], []
    for fold in range(FOLDS):
        exclusion = _exclusion(counts - _count_overlaps(verdicts, folds == fold))
        texts = np.flatnonzero(folds == fold)[:: fitting_stride(verdicts)]
        floors = np.full(len(texts), HOPELESS, dtype=np.float32)
        cells, found = gather_clues(logits[:, texts].T.copy(), 0, floors, exclusion, rarities)
        signs = verdicts[cells[:, 1], texts[cells[:, 0]]]
        clues.append(found[signs != 0])
        outcomes.append(signs[signs != 0] > 0)
    coefficients = fit_rising(np.vstack(clues).T.copy(), np.concatenate(outcomes), _PRIOR)
    padding = max(_PADDING * float(np.median(features.masses)), 1e-3)
    bounds = np.quantile(familiar / (features.masses + padding), _TYPICAL_QUANTILES)
    typical = np.array([*bounds, padding], dtype=np.float32)
    rivalry = Rivalry(_exclusion(counts), rarities, coefficients.astype(np.float32), typical)
    for fold in range(FOLDS):
        exclusion = _exclusion(counts - _count_overlaps(verdicts, folds == fold))
        blind = rivalry._replace(exclusion=exclusion)
        for texts in _blocks(np.flatnonzero(folds == fold), len(logits)):
            totals = np.vstack([logits[:, texts], familiar[texts]]).T.copy()
            compete(totals, 0, len(logits), features.masses[texts], known[texts], blind, -np.inf)
            logits[:, texts] = totals[:, :-1].T
    return rivalry


def _blocks(texts: NDArray[np.int64], topics: int) -> Iterator[NDArray[np.int64]]:
    step = _CELLS_AT_ONCE // topics
    return (texts[first : first + step] for first in range(0, len(texts), step))


def _exclusion(counts: NDArray[np.int32]) -> Floats:
    """1 - sqrt(shared / the smaller topic), over the texts that were judged for both.

    Two topics that were never judged on each other's examples are not rivals.
    """
    shared, judged = counts
    smaller = np.minimum(judged, judged.T)
    exclusion = (1 - np.sqrt(shared / np.maximum(smaller, 1))) * (np.maximum(judged, judged.T) > 0)
    np.fill_diagonal(exclusion, 0)
    return np.asarray(exclusion, dtype=np.float32)


@kernel
def _count_overlaps(verdicts: NDArray[np.int8], counted: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Of topic k's examples, how many are relevant to topic t, and how many are judged for it."""
    counts = np.zeros((2, len(verdicts), len(verdicts)), np.int32)
    for topic in range(len(verdicts)):
        for text in range(len(counted)):
            if verdicts[topic, text] > 0 and counted[text]:
                for other in range(len(verdicts)):
                    counts[0, topic, other] += verdicts[other, text] > 0
                    counts[1, topic, other] += verdicts[other, text] != 0
    return counts
