"""Each source as a noisy channel: what an output says about the true class, taken by itself.

A kind of evidence comes twice: as tables for new items, and for each labelled output with that
output's own label left out of the counts, so that weights are learnt on honest evidence.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from services.fusion.decoder import FLOOR, LEVELS
from services.fusion.outputs import NO_VECTOR
from services.fusion.panel import Panel, tally
from services.numerics.arrays import Doubles, Ids
from services.numerics.kernels import kernel
from services.numerics.softmax import normalise

_STRENGTHS = (4.0, 16.0, 64.0, 256.0)
_ACCURACY_STRENGTH = 4.0
_LINEAR_SCALE = 4.0


class Piece(NamedTuple):
    """One kind of evidence, with a weight of its own for each source."""

    table: Doubles
    """As a decoder's."""
    slopes: Doubles
    """For each source, the factors of log p(y) and of p(y)."""
    held_out: Doubles
    """By labelled output and class."""


def channel_pieces(panel: Panel, sample: Panel) -> tuple[list[Piece], Doubles]:
    """The pieces, for a sample of the labelled items, and the edges of each source's terciles."""
    table, held_out = _class_channel(panel, sample)
    log_prior = np.log(panel.prior)
    no_slopes = np.zeros((len(panel.sources), 2))
    classes = Piece(np.log(table)[:, :, None] - log_prior, no_slopes, np.log(held_out) - log_prior)
    outputs = sample.outputs
    soft = outputs.vectors != NO_VECTOR
    edges, sharpness = np.zeros((len(panel.sources), 2)), np.zeros((len(panel.sources), 1))
    if not soft.any():
        return [classes], edges

    sources, stated = outputs.sources[soft], outputs.stated[soft]
    labels = outputs.spread(sample.labels)[soft]
    probabilities = outputs.probabilities[outputs.vectors[soft]].astype(np.float64)
    log_probabilities = np.log(np.maximum(probabilities, FLOOR))
    tops = probabilities[np.arange(len(stated)), stated]
    for source in (seen := np.unique(sources)):
        own = sources == source
        edges[source] = np.sort(tops[own])[[own.sum() // 3, own.sum() * 2 // 3]]
        sharpness[source] = inverse_temperature(log_probabilities[own], labels[own])

    def piece(soft_table: Doubles, slopes: Doubles, soft_held_out: Doubles) -> Piece:
        """A bare class, and any output of a source that gave only those, keeps its channel."""
        whole_table, whole_held_out = classes.table.repeat(LEVELS, axis=2), classes.held_out.copy()
        whole_table[seen, :, 1:] = soft_table
        whole_held_out[soft] = soft_held_out
        return Piece(whole_table, slopes, whole_held_out)

    terciles = (tops > edges[sources, 0]).astype(np.int32) + (tops > edges[sources, 1])
    counts = tally((*table.shape[:2], 3, len(log_prior)), sources, stated, terciles, labels)
    others = counts[sources, stated, terciles] - np.eye(len(log_prior))[labels]
    smooth = _best_smoothing(others, held_out[soft], labels)
    linear = no_slopes.copy()
    linear[seen, 1] = _LINEAR_SCALE
    by_tercile = piece(
        np.log(smooth(counts[seen], table[seen, :, None])) - log_prior,
        no_slopes,
        np.log(smooth(others, held_out[soft])) - log_prior,
    )
    by_log_probability = piece(
        -log_prior, sharpness * [1, 0], sharpness[sources] * log_probabilities - log_prior
    )
    by_probability = piece(np.zeros(1), linear, _LINEAR_SCALE * probabilities)
    return [by_tercile, by_log_probability, by_probability], edges


def _class_channel(panel: Panel, sample: Panel) -> tuple[Doubles, Doubles]:
    """P(y | stated class): counts, smoothed towards a source that errs by the prior."""
    sources, stated = sample.outputs.sources, sample.outputs.stated
    labels, confusion = sample.outputs.spread(sample.labels), panel.confusion
    right, answered = confusion.trace(axis1=1, axis2=2), confusion.sum(axis=(1, 2))
    overall = (right.sum() + 1) / (answered.sum() + 2)
    right, answered = right + _ACCURACY_STRENGTH * overall, answered + _ACCURACY_STRENGTH
    hit = np.eye(len(panel.classes))
    miss = (1 - hit) * panel.prior / (1 - panel.prior[:, None])

    accuracy = ((right[sources] - (stated == labels)) / (answered[sources] - 1))[:, None]
    expected = accuracy * hit[stated] + (1 - accuracy) * miss[stated]
    others = confusion[sources, stated] - hit[labels]
    smooth = _best_smoothing(others, expected, labels)
    accuracy = (right / answered)[:, None, None]
    return smooth(confusion, accuracy * hit + (1 - accuracy) * miss), smooth(others, expected)


def _best_smoothing(
    others: Doubles, expected: Doubles, labels: Ids
) -> Callable[[Doubles, Doubles], Doubles]:
    """(N + a m) / (sum N + a), with the strength a under which left-out labels are likeliest."""
    own = np.arange(len(labels)), labels
    count, share, total = others[own], expected[own], others.sum(axis=1)
    strength = max(_STRENGTHS, key=lambda a: np.log((count + a * share) / (total + a)).sum())
    return lambda n, m: (n + strength * m) / (n.sum(axis=-1, keepdims=True) + strength)


@kernel
def inverse_temperature(log_probabilities: Doubles, labels: Ids) -> float:
    """The power >= 0 for which softmax(power log p) fits the labels best, with a prior N(1, 1)."""
    posterior = np.empty(log_probabilities.shape[1])
    power = 0.5
    for _ in range(30):
        gradient, curvature = power - 1.0, 1.0
        for row, label in enumerate(labels):
            for y in range(len(posterior)):
                posterior[y] = power * log_probabilities[row, y]
            normalise(posterior)
            mean = square = 0.0
            for y in range(len(posterior)):
                mean += posterior[y] * log_probabilities[row, y]
                square += posterior[y] * log_probabilities[row, y] ** 2
            gradient += mean - log_probabilities[row, label]
            curvature += square - mean**2
        step = gradient / curvature
        power = max(power / 2, power - step)
        if abs(step) < 0.01 or power < 0.01:
            break
    return power
