"""The paper's analysis: which character tri-grams excite each task's output layer the most."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from services.multitask.learning.sampling import common_keys, read_sample
from services.multitask.network.scores import NetworkScores
from services.multitask.network.wiring import Wiring
from services.multitask.results import SharedSpace, Space
from services.multitask.tokens import Tokens
from services.numerics.arrays import Floats, Indices
from services.numerics.lanes import whole_lanes

STRONG_SHARE, MOST_STRONG = 0.2, 6000
MOST_TRIGRAMS = 100_000
MOST_LISTED = 100
_AT_ONCE = 4096
_SHIFTS = np.array([42, 21, 0])  # A code point has 21 bits, so three fit in one key.


def shared_space(
    network: NetworkScores, wiring: Wiring, layout: str, tasks: Sequence[str], texts: Sequence[str]
) -> SharedSpace:
    trigrams = _trigrams(read_sample(texts)["characters"])
    strengths = _strengths(network, wiring, trigrams)
    per_task = min(MOST_STRONG, int(np.ceil(STRONG_SHARE * len(trigrams))))
    strong = np.zeros(strengths.shape, dtype=np.bool_)
    np.put_along_axis(strong, np.argsort(-strengths, kind="stable")[:, :per_task], True, axis=1)
    shared = strong.all(axis=0)
    own = strong & (strong.sum(axis=0) == 1) & ~shared
    return {
        "layout": layout,
        "trigrams": len(trigrams),
        "per_task": per_task,
        "shared": _space(trigrams[shared], strengths.mean(axis=0)[shared]),
        "tasks": {
            task: {
                **_space(trigrams[members], strength[members]),
                "partly_shared": per_task - int(shared.sum() + members.sum()),
            }
            for task, members, strength in zip(tasks, own, strengths, strict=True)
        },
    }


def _trigrams(characters: Tokens) -> Indices:
    """(tri-grams, 3): the code points of the distinct ones, none of which spans two texts."""
    separated = np.insert(characters.keys, characters.starts, 0)
    windows = sliding_window_view(np.pad(separated, 1), 3)
    keys = common_keys(windows[windows.all(axis=1)] @ (1 << _SHIFTS), MOST_TRIGRAMS)
    codes: Indices = keys[:, None] >> _SHIFTS & (2**21 - 1)
    return codes


def _strengths(network: NetworkScores, wiring: Wiring, trigrams: Indices) -> Floats:
    """(tasks, tri-grams): the sum of a task's inputs when the tri-gram is all that is read."""
    sizes = [len(channel.filter_widths) for channel in wiring.channels]
    is_filter = np.concatenate([np.arange(whole_lanes(size)) < size for size in sizes])
    reads = wiring.reads if wiring.hidden_units else np.flatnonzero(is_filter)[wiring.reads]
    strengths = np.empty((len(reads), len(trigrams)), dtype=np.float32)
    for first in range(0, len(trigrams), _AT_ONCE):
        codes = trigrams[first : first + _AT_ONCE].flatten()
        characters = Tokens(codes, np.arange(0, len(codes) + 1, 3))
        no_words = Tokens(codes[:0], np.zeros_like(characters.starts))
        features = network.features(network.encode({"characters": characters, "words": no_words}))
        strengths[:, first : first + _AT_ONCE] = features[:, reads].sum(axis=2).T
    return strengths


def _space(trigrams: Indices, strengths: Floats) -> Space:
    order = np.argsort(-strengths, kind="stable")[:MOST_LISTED]
    return {
        "count": len(trigrams),
        "strongest": [
            {"trigram": "".join(map(chr, trigrams[index])), "strength": float(strengths[index])}
            for index in order
        ],
    }
