"""From outputs to posteriors, each item by the decoder that suits the sources that it has."""

from typing import NamedTuple

import numpy as np

from services.fusion.decoder import Decoder, add_output
from services.fusion.model import COMPLETE, SEVERAL_MISSING
from services.fusion.outputs import Outputs
from services.fusion.patterns import pattern_key
from services.numerics.arrays import Doubles, Ids
from services.numerics.kernels import kernel
from services.numerics.softmax import normalise
from services.text.hashing import MISSING, KeyTable, find


class Rules(NamedTuple):
    """What a `Fusion` holds besides its decoders."""

    stand_ins: Ids
    patterns: KeyTable
    adjustments: Doubles
    prior: Doubles
    by_vote: bool


def decoder_at(decoders: Decoder, place: int) -> Decoder:
    """One of several decoders whose fields are stacked."""
    bias, table, edges, sharpness, mixing = decoders
    return Decoder(bias[place], table[place], edges[place], sharpness[place], mixing[place])


_decoder_at = kernel(inline="always")(decoder_at)


@kernel
def fuse(decoders: Decoder, rules: Rules, outputs: Outputs) -> Doubles:
    """Each item's posterior: from bias + adjustment + all outputs' terms, or else the prior."""
    places, patterns = route(rules, outputs)
    classes = len(rules.prior)
    posteriors = np.empty((len(places), classes))
    for item, place in enumerate(places):
        scores = posteriors[item]
        own = range(outputs.starts[item], outputs.starts[item + 1])
        decoder = _decoder_at(decoders, place)
        for y in range(classes):
            scores[y] = decoder.bias[y] if len(own) else rules.prior[y]
            if patterns[item] != MISSING:
                scores[y] += rules.adjustments[patterns[item], y]
        for output in own:
            add_output(decoder, outputs, output, scores)
        if rules.by_vote or not len(own):
            _divide_by_sum(scores)
        else:
            normalise(scores)
    return posteriors


@kernel
def route(rules: Rules, outputs: Outputs) -> tuple[Ids, Ids]:
    """Each item's decoder, and its row of the joint table or MISSING."""
    regulars = sum_of_places = 0
    for place in rules.stand_ins:
        regulars += place != COMPLETE
        sum_of_places += place
    places = np.empty(len(outputs.starts) - 1, np.int32)
    patterns = np.empty_like(places)
    for item in range(len(places)):
        start, end = outputs.starts[item], outputs.starts[item + 1]
        # With one regular source absent, what is left of the sum is its stand-in; with none, 0.
        absent, left = regulars, sum_of_places
        for output in range(start, end):
            place = rules.stand_ins[outputs.sources[output]]
            absent -= place != COMPLETE
            left -= place
        places[item] = left if absent <= 1 else SEVERAL_MISSING
        patterns[item] = MISSING
        if places[item] == COMPLETE and end > start:
            key = pattern_key(outputs.sources, outputs.stated, start, end)
            patterns[item] = find(rules.patterns, key)
    return places, patterns


@kernel(inline="always")
def _divide_by_sum(votes: Doubles) -> None:
    total = 0.0
    for vote in votes:
        total += vote
    for y in range(len(votes)):
        votes[y] /= total
