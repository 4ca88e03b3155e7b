"""AdaBoost on stumps, at a cost per round that follows the winner's postings, not the corpus.

A stump outputs one confidence where its condition holds and another where it does not. The
second changes the weights of all documents of a class alike, so it is folded into one scale
for that class, and only the documents that meet the condition are touched.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.linear.rows import Rows, entries
from services.numerics.arrays import Doubles
from services.numerics.kernels import kernel

NEGATIVE, POSITIVE = 0, 1
_SMOOTHING = 0.1
_PRECISION_LOST = 1e-6


class Sample(NamedTuple):
    """The documents and conditions that a restart sees, for whichever topic."""

    rows: Rows
    postings: Rows
    """The transpose of `rows`."""
    weights: Doubles
    """Each document's first weight; 0 if it is held out."""
    sums: Doubles
    """For each condition, the first weight of the documents that meet it."""


class Rule(NamedTuple):
    rounds: int
    discrete: bool
    """Vote +alpha or -alpha instead of two confidences."""
    balanced: bool
    """Start with the same mass on both classes."""
    slack: float
    """A change of weight reaches the sums once it exceeds this share of its class's mean."""


class Stumps(NamedTuple):
    """A score: `bias`, plus the confidence of each of `columns` that a document has."""

    columns: NDArray[np.int64]
    confidences: Doubles
    bias: float

    def times(self, factor: float) -> "Stumps":
        return Stumps(self.columns, self.confidences * factor, self.bias * factor)


class _State(NamedTuple):
    """A document's share of the distribution is its weight times the scale of its class."""

    weights: Doubles
    counted: Doubles
    """Each document's weight as `sums` has it."""
    sums: Doubles
    """(class, condition)."""
    totals: Doubles
    scales: Doubles


def boost(sample: Sample, signs: NDArray[np.int8], rule: Rule) -> Stumps:
    """Boost on the documents whose sign is 1 or -1. Lacking either class, there are no stumps."""
    return Stumps(*_boost(sample, signs, rule))


@kernel
def _boost(
    sample: Sample, signs: NDArray[np.int8], rule: Rule
) -> tuple[NDArray[np.int64], Doubles, float]:
    state, documents = _start(sample, signs)
    totals, scales = state.totals, state.scales
    rounds = rule.rounds if min(totals[0], totals[1]) > 0 and sample.rows.width else 0
    columns, confidences, bias = np.empty(rounds, np.int64), np.empty(rounds), 0.0
    if rule.balanced:
        scales[NEGATIVE], scales[POSITIVE] = 1 / totals[NEGATIVE], 1 / totals[POSITIVE]
    smoothing = _SMOOTHING / max(documents, 1)
    peak_negative, peak_positive = totals[NEGATIVE], totals[POSITIVE]
    for turn in range(rounds):
        mass = scales[NEGATIVE] * totals[NEGATIVE] + scales[POSITIVE] * totals[POSITIVE]
        scales[NEGATIVE] /= mass
        scales[POSITIVE] /= mass
        column = _least_error(state) if rule.discrete else _least_z(state, smoothing)
        present, absent = _confidences(state, sample, signs, column, smoothing, rule.discrete)
        columns[turn], confidences[turn] = column, present - absent
        bias += absent
        scales[NEGATIVE] *= np.exp(absent)
        scales[POSITIVE] *= np.exp(-absent)
        _reweigh(state, sample, signs, column, present - absent, rule.slack / documents)
        peak_negative = max(peak_negative, totals[NEGATIVE])
        peak_positive = max(peak_positive, totals[POSITIVE])
        shrunk = min(totals[NEGATIVE] / peak_negative, totals[POSITIVE] / peak_positive)
        if shrunk < _PRECISION_LOST or max(peak_negative, peak_positive) > 1e12:
            _recount(state, sample, signs)
            peak_negative, peak_positive = totals[NEGATIVE], totals[POSITIVE]
    return columns, confidences, bias


@kernel
def _start(sample: Sample, signs: NDArray[np.int8]) -> tuple[_State, int]:
    """Most documents are negatives, so their sums are found by taking the others away."""
    weights, counted = np.empty(len(signs)), np.empty(len(signs))
    sums, totals = np.zeros((2, len(sample.sums))), np.zeros(2)
    for column in range(len(sample.sums)):
        sums[NEGATIVE, column] = sample.sums[column]
    documents = 0
    for row in range(len(signs)):
        weight = sample.weights[row]
        if signs[row] >= 0:
            _push(sums, NEGATIVE, sample.rows, row, -weight)
        if signs[row] > 0:
            _push(sums, POSITIVE, sample.rows, row, weight)
        weights[row] = counted[row] = weight * abs(signs[row])
        totals[int(signs[row] > 0)] += weights[row]
        documents += weights[row] > 0
    return _State(weights, counted, sums, totals, np.ones(2)), documents


@kernel(fastmath=True)
def _least_z(state: _State, smoothing: float) -> int:
    """The condition with the least Z = sqrt(W+ W-) where it holds + sqrt(W+ W-) where not."""
    zero, epsilon = np.float32(0), np.float32(smoothing)
    negative_scale, positive_scale = np.float32(state.scales[0]), np.float32(state.scales[1])
    negatives = np.float32(state.scales[NEGATIVE] * state.totals[NEGATIVE])
    positives = np.float32(state.scales[POSITIVE] * state.totals[POSITIVE])
    least = 2**62
    for column in range(state.sums.shape[1]):
        a = min(max(positive_scale * np.float32(state.sums[POSITIVE, column]), zero), positives)
        b = min(max(negative_scale * np.float32(state.sums[NEGATIVE, column]), zero), negatives)
        holds = np.sqrt((a + epsilon) * (b + epsilon))
        fails = np.sqrt(max((positives - a + epsilon) * (negatives - b + epsilon), zero))
        # Positive floats order as their bits do, and an integer minimum vectorises.
        least = min(least, (int(np.float32(holds + fails).view(np.int32)) << 32) | column)
    return least & 0xFFFFFFFF


@kernel
def _least_error(state: _State) -> int:
    """The condition whose vote, taken either way round, errs on the least weight."""
    negative_scale, positive_scale = state.scales[NEGATIVE], state.scales[POSITIVE]
    positives = positive_scale * state.totals[POSITIVE]
    best, best_edge = 0, -1.0
    for column in range(state.sums.shape[1]):
        a = positive_scale * state.sums[POSITIVE, column]
        b = negative_scale * state.sums[NEGATIVE, column]
        edge = abs(b + positives - a - 0.5)
        if edge > best_edge:
            best, best_edge = column, edge
    return best


@kernel
def _confidences(
    state: _State,
    sample: Sample,
    signs: NDArray[np.int8],
    column: int,
    smoothing: float,
    discrete: bool,
) -> tuple[float, float]:
    """The stump's output where its condition holds, and where it does not."""
    a = b = 0.0
    for entry in entries(sample.postings.starts, column):
        row = sample.postings.columns[entry]
        a += state.weights[row] * (signs[row] > 0)
        b += state.weights[row] * (signs[row] < 0)
    other_a = state.scales[POSITIVE] * max(state.totals[POSITIVE] - a, 0)
    other_b = state.scales[NEGATIVE] * max(state.totals[NEGATIVE] - b, 0)
    a *= state.scales[POSITIVE]
    b *= state.scales[NEGATIVE]
    if discrete:
        alpha = np.log((a + other_b + smoothing) / (b + other_a + smoothing)) / 2
        return alpha, -alpha
    present = np.log((a + smoothing) / (b + smoothing)) / 2
    return present, np.log((other_a + smoothing) / (other_b + smoothing)) / 2


@kernel
def _reweigh(
    state: _State,
    sample: Sample,
    signs: NDArray[np.int8],
    column: int,
    confidence: float,
    slack: float,
) -> None:
    """Multiply the weight of each document that meets the condition by exp(-y confidence)."""
    factors = (np.exp(confidence), np.exp(-confidence))
    for entry in entries(sample.postings.starts, column):
        row = sample.postings.columns[entry]
        side = int(signs[row] > 0)
        state.totals[side] += state.weights[row] * (factors[side] - 1)
        state.weights[row] *= factors[side]
        change = state.weights[row] - state.counted[row]
        if abs(change) > slack * abs(state.totals[side]):
            _push(state.sums, side, sample.rows, row, change)
            state.counted[row] = state.weights[row]


@kernel
def _recount(state: _State, sample: Sample, signs: NDArray[np.int8]) -> None:
    """Sum afresh, before rounding errors from larger weights swamp what is left."""
    for side in range(2):
        state.totals[side] = 0
        for column in range(state.sums.shape[1]):
            state.sums[side, column] = 0
    for row in range(len(signs)):
        side = int(signs[row] > 0)
        state.weights[row] *= state.scales[side]
        state.counted[row] = state.weights[row]
        state.totals[side] += state.weights[row]
        _push(state.sums, side, sample.rows, row, state.weights[row])
    state.scales[NEGATIVE] = state.scales[POSITIVE] = 1


@kernel(inline="always")
def _push(sums: Doubles, side: int, rows: Rows, row: int, change: float) -> None:
    for entry in entries(rows.starts, row):
        sums[side, rows.columns[entry]] += change
