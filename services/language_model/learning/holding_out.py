"""Choosing the text that a model is tried on before it learns from all."""

from typing import NamedTuple

import numpy as np

from services.language_model.engine.histories import BOUNDARY
from services.language_model.learning.streams import Stream
from services.numerics.arrays import Flags, Indices

_SHARE = 0.1
_MOST_TOKENS = 400_000
_STRETCHES = 20
_LONGEST_PASSAGE = 1 / _STRETCHES


class HeldOut(NamedTuple):
    tokens: Flags
    """Which tokens of the stream are held out."""
    offsets: Indices
    """Where each passage begins and ends among those tokens."""


def hold_out(stream: Stream, seed: int) -> HeldOut:
    """About a tenth of the passages; nothing if all are the same.

    They are taken in stretches, since neighbours tend to share a source, and a model that has seen
    the neighbours looks better than it will on new text. Copies of a passage go with the first.
    """
    starts = _passage_starts(stream)
    lengths = np.diff(starts, append=len(stream.ids))
    random = np.random.default_rng(seed)
    word_marks = random.integers(2**32, size=len(stream.words), dtype=np.uint32)
    marks = np.add.reduceat(word_marks[stream.ids], starts, dtype=np.uint64)
    _, firsts, distinct = np.unique(marks, return_index=True, return_inverse=True)

    share = min(_SHARE, _MOST_TOKENS / len(stream.ids))
    is_held = (starts[firsts] / len(stream.ids) * _STRETCHES + random.random()) % 1 < share
    if not 0 < is_held.mean() <= 0.5:  # Too few passages for stretches to work.
        is_held = np.zeros_like(is_held)
        is_held[firsts.argmax()] = len(firsts) > 1
    is_held = is_held[distinct]
    return HeldOut(np.repeat(is_held, lengths), np.append(0, lengths[is_held].cumsum()))


def _passage_starts(stream: Stream) -> Indices:
    """A passage is a document, or a sentence of one that is much of the corpus."""
    lengths = np.diff(stream.offsets)
    is_start = np.repeat(lengths > _LONGEST_PASSAGE * len(stream.ids), lengths)
    is_start &= np.roll(stream.ids == BOUNDARY, 1)
    is_start[stream.offsets[:-1][lengths > 0]] = True
    return np.flatnonzero(is_start)
