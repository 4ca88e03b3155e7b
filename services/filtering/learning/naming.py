"""What it means when a text has the words of a topic's own name."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.filtering.competition import HOPELESS
from services.filtering.learning.calibration import fitting_stride, rarity
from services.filtering.learning.features import Features
from services.linear.logistic import Prior, fit_rising
from services.linear.rows import add_rows, submatrix, transpose
from services.numerics.arrays import Floats
from services.text.hashing import MISSING, find_all
from services.text.terms import read_terms

_PRIOR = Prior((1.0, 0.0, 0.0, 0.0, 0.0), (1.0,) * 5, least_slope=0.1)
"""For the log-odds, the share of the name in the text, that times rarity, rarity, and 1."""


class Naming(NamedTuple):
    """Log-odds become `slope` times theirs, plus `shift`, plus `confidence` for each term."""

    slope: float
    shift: float
    terms: NDArray[np.int32]
    confidence: float


def weigh_names(
    topics: list[str], logits: Floats, verdicts: NDArray[np.int8], features: Features, language: str
) -> list[Naming]:
    """One fit for all topics, so those with few examples gain most. Updates `logits`."""
    names = read_terms(topics, language)
    keys = [np.unique(name) for name in np.split(names.keys, names.offsets[1:-1])]
    found = [find_all(features.table, name) for name in keys]
    terms = [ids[ids != MISSING] for ids in found]
    shares = [1 / max(len(name), 1) for name in keys]
    named = _Mentions(features, np.unique(np.concatenate(terms)))
    rarities, stride = rarity(verdicts), fitting_stride(verdicts)
    cells, outcomes = [], []
    for topic, rare in enumerate(rarities):
        sampled = slice(topic % stride, None, stride)
        match = named.count(terms[topic])[sampled] * np.float32(shares[topic])
        logit, signs = logits[topic, sampled], verdicts[topic, sampled]
        used = np.flatnonzero(((logit > HOPELESS) | (match > 0)) & (signs != 0))
        ones = np.ones(len(used), dtype=np.float32)
        cells.append(np.array([logit[used], match[used], match[used] * rare, ones * rare, ones]))
        outcomes.append(signs[used] > 0)
    fitted = fit_rising(np.hstack(cells), np.concatenate(outcomes), _PRIOR).tolist()
    slope, per_match, per_rare_match, per_rarity, intercept = fitted
    namings = []
    for topic, rare in enumerate(rarities.tolist()):
        confidence = (per_match + per_rare_match * rare) * shares[topic]
        naming = Naming(slope, intercept + per_rarity * rare, terms[topic], confidence)
        logits[topic] = (
            slope * logits[topic] + naming.shift + confidence * named.count(terms[topic])
        )
        namings.append(naming)
    return namings


class _Mentions:
    """Which texts have which of a few terms."""

    def __init__(self, features: Features, terms: NDArray[np.int32]) -> None:
        rows = features.linear
        wanted = np.zeros(rows.width, dtype=np.bool_)
        wanted[terms] = True
        postings = transpose(submatrix(rows, np.ones(rows.height, dtype=np.bool_), wanted))
        postings.values[:] = 1
        self._terms, self._postings = terms, postings

    def count(self, terms: NDArray[np.int32]) -> Floats:
        """How many of these terms each text has."""
        chosen = np.searchsorted(self._terms, terms)
        return add_rows(self._postings, chosen, np.ones(len(terms))).astype(np.float32)
