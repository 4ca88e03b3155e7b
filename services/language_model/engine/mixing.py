"""The fixed ways of making one probability from the members' evidence."""

import numpy as np

from services.language_model.engine.levels import Evidence
from services.numerics.arrays import Doubles
from services.numerics.kernels import kernel


@kernel
def interpolated(evidence: Evidence) -> Doubles:
    """Eq. 6, for a single chain."""
    members, words = evidence.shares.shape
    probabilities = np.zeros(words)
    for member in range(members):
        for word in range(words):
            lower = evidence.rests[member, word] * probabilities[word]
            probabilities[word] = evidence.shares[member, word] + lower
    return probabilities


def backed_off(evidence: Evidence) -> Doubles:
    """The rule of ARPA files, in which a listed n-gram has its whole probability as its share."""
    probabilities = np.zeros(evidence.shares.shape[1])
    for shares, rests in zip(evidence.shares, evidence.rests, strict=True):
        probabilities = np.where(shares > 0, shares, rests * probabilities)
    return probabilities


def averaged(evidence: Evidence) -> Doubles:
    """Eq. 5 and 7, for chains of two levels: each hyperedge falls back on the first's bigram."""
    shares, rests = evidence.shares.astype(np.float64), evidence.rests
    bigram = shares[1] + rests[1] * shares[0]
    return np.asarray(np.mean(shares[2::2] + rests[2::2] * bigram, axis=0))
