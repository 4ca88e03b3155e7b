"""The terms that add up to each item's scores."""

from typing import NamedTuple

import numpy as np

from services.fusion.decoder import Decoder, contributions
from services.fusion.fusing import Rules, decoder_at, route
from services.fusion.outputs import Outputs
from services.numerics.arrays import Doubles
from services.text.hashing import MISSING


class Explanation(NamedTuple):
    biases: Doubles
    """(items, classes)"""
    adjustments: Doubles
    """(items, classes)"""
    contributions: Doubles
    """(outputs, classes). As logits they are centred, which changes no posterior."""


def explain(decoders: Decoder, rules: Rules, outputs: Outputs) -> Explanation:
    places, patterns = route(rules, outputs)
    biases = decoders.bias[places]
    biases[outputs.lengths == 0] = rules.prior if rules.by_vote else np.log(rules.prior + 1e-300)
    adjustments = np.zeros_like(biases)
    adjustments[patterns != MISSING] = rules.adjustments[patterns[patterns != MISSING]]
    added = np.empty((len(outputs.sources), len(rules.prior)))
    for place in set(places.tolist()):
        served = outputs.spread(places == place)
        added[served] = contributions(decoder_at(decoders, place), outputs.of_outputs(served))
    if not rules.by_vote:
        added -= added.mean(axis=1, keepdims=True)
    return Explanation(biases, adjustments, added)
