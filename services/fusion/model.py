"""A fitted fusion, and the plain arrays in which it is kept."""

from typing import NamedTuple

import numpy as np

from services.artifact import Arrays
from services.fusion.decoder import Decoder
from services.fusion.patterns import Joint
from services.numerics.arrays import Doubles, Ids

COMPLETE, SEVERAL_MISSING = 0, 1
"""The places of two decoders: for items that lack no regular source, and that lack several."""


class Fusion(NamedTuple):
    decoders: list[Decoder]
    stand_ins: Ids
    """For each regular source, the decoder for items that lack only it; COMPLETE for the rest."""
    joint: Joint
    """Applies on top of the complete decoder."""
    by_vote: bool
    """Whether scores are votes, to be divided by their sum, rather than logits."""

    @classmethod
    def of(cls, decoder: Decoder, joint: Joint | None = None, by_vote: bool = False) -> "Fusion":
        """One that treats all items alike."""
        stand_ins = np.full(len(decoder.table), COMPLETE, np.int32)
        return cls([decoder], stand_ins, joint or Joint.empty(len(decoder.bias)), by_vote)

    def to_arrays(self) -> Arrays:
        """The decoders' fields are stacked along a new first axis."""
        stacked = map(np.stack, zip(*self.decoders, strict=True))
        return {
            **dict(zip(Decoder._fields, stacked, strict=True)),
            **{f"joint_{name}": array for name, array in self.joint._asdict().items()},
            "stand_ins": self.stand_ins,
        }


class Fit(NamedTuple):
    fusion: Fusion
    held_out: Doubles
    """The score of each sampled item and class, by a fit that did not see its label."""
