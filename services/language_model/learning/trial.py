"""Trying a model on held-out text: its metrics, and the scale of its percentiles."""

from typing import NamedTuple

import numpy as np

from services.artifact import Progress
from services.language_model.engine.compiling import compile_model
from services.language_model.engine.histories import UNKNOWN
from services.language_model.engine.model import Model
from services.language_model.engine.predictor import Predictor
from services.language_model.learning.fitting import Fitter
from services.language_model.learning.holding_out import HeldOut
from services.language_model.learning.streams import Stream
from services.language_model.measures import bits_per_byte, summary, sums
from services.language_model.spelling import spelling_log_probabilities
from services.numerics.arrays import Doubles, Flags
from services.schema import Json

_MOST_QUANTILES = 1001


class Trial(NamedTuple):
    """How the model fared on held-out text."""

    metrics: Json
    quantiles: Doubles
    """Evenly spaced, of the passages' bits per byte."""


def try_model(
    fitter: Fitter,
    spelling: Model | None,
    stream: Stream,
    held_out: HeldOut,
    is_seen: Flags,
    progress: Progress,
) -> Trial:
    ids = stream.ids[held_out.tokens]
    is_known = is_seen[ids]
    # A word that recurs is new here only through the split: the finished model will know it.
    is_typical = is_known | (np.bincount(stream.ids)[ids] == 1)
    as_read = np.where(is_known, ids, np.int32(UNKNOWN))
    scores = fitter.rehearse(stream.ids[~held_out.tokens], as_read, is_typical, progress)
    unknown = [stream.words[word] for word in ids[~is_known].tolist()]
    if spelling and unknown:
        scores[~is_known] += spelling_log_probabilities(Predictor(compile_model(spelling)), unknown)

    sizes = sums(stream.sizes[held_out.tokens], held_out.offsets)
    bits = bits_per_byte(sums(scores, held_out.offsets), sizes)
    quantiles = np.quantile(bits, np.linspace(0, 1, min(len(bits), _MOST_QUANTILES)))
    metrics = summary(scores.sum(), len(ids), len(unknown), sizes.sum())
    return Trial(metrics | {"held_out_tokens": len(ids)}, quantiles)
