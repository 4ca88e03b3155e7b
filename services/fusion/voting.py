"""The decoders that need no training, against which every fusion is compared."""

import numpy as np

from services.fusion.decoder import LEVELS, Decoder
from services.numerics.arrays import Doubles

_TIE_BREAK = 1e-6
"""The prior gets this many votes, so that a tie goes to the more frequent class."""


def majority_vote(prior: Doubles, shares: Doubles) -> Decoder:
    """Each source gives its share of a vote to the class that it states."""
    return Decoder.of_table(_TIE_BREAK * prior, shares[:, None, None] * np.eye(len(prior)))


def soft_vote(prior: Doubles, shares: Doubles) -> Decoder:
    """As `majority_vote`, but a source with probabilities splits its vote by them."""
    decoder = majority_vote(prior, shares)
    table = np.pad(decoder.table, [(0, 0), (0, 0), (0, LEVELS - 1), (0, 0)])
    return decoder._replace(table=table, mixing=decoder.table[:, :, 0].copy())
