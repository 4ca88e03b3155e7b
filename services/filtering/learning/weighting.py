"""A topic's linear weights, from naive Bayes and from an SVM that takes its prior from that."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.linear.rows import Rows, add_rows, column_counts, products
from services.linear.svm import fit_svm
from services.numerics.arrays import Floats
from services.numerics.folds import FOLDS
from services.numerics.kernels import kernel

_SMOOTHING = 0.1
_LEAST_LEANING = 0.3
_LEANING_AGAINST = 0.4
"""A topic is known by its own terms. Those of the other training texts count for less."""
_PAIR_VARIANCE = 2.0
"""Pairs have no share of the lead, so their prominence is smaller than that of words."""
_NEAR_MARGIN = 1.1
_TOLERANCE = 0.1


class Line(NamedTuple):
    weights: Floats
    bias: float
    held_out: Floats
    """Each row's score from weights that did not see its fold."""


class Weigher:
    """Fits one topic after another on the same rows and folds."""

    def __init__(self, rows: Rows, words: int, folds: NDArray[np.int8]) -> None:
        """The first `words` columns are words, and the others pairs."""
        self._rows = rows
        self._folds = folds
        self._members = [np.flatnonzero(folds == fold) for fold in range(FOLDS)]
        self._fold_counts = [column_counts(rows, members) for members in self._members]
        self._counts: Floats = np.sum(self._fold_counts, axis=0)
        self._usual_variances = np.log((1 + rows.height) / (1 + self._counts)) + 1
        self._usual_variances[words:] *= _PAIR_VARIANCE
        squares = rows._replace(values=np.square(rows.values))
        energy = add_rows(squares, np.arange(rows.height), np.ones(rows.height)) / rows.height
        self._energy = energy.astype(np.float32)

    def fit(self, signs: NDArray[np.int8]) -> tuple[Line, Line]:
        """The SVM and the naive Bayes model of the judged rows."""
        rows = self._rows
        positives, judged = self._count(signs, np.arange(rows.height), self._counts)
        leanings = log_ratios(positives, judged)
        variances = self._variances(leanings)
        svm = fit_svm(rows, signs, variances=variances, tolerance=_TOLERANCE, sweeps=2)
        # Rows well beyond the margin would not become support vectors without one fold either.
        near = signs * (signs * svm.margins(rows) < _NEAR_MARGIN)
        margins, evidence = np.empty((2, rows.height), dtype=np.float32)
        for fold, members in enumerate(self._members):
            # The variances come from the labels too, so they must not see the fold.
            fold_positives, fold_judged = self._count(signs, members, self._fold_counts[fold])
            blind_leanings = log_ratios(positives - fold_positives, judged - fold_judged)
            blind = fit_svm(
                rows,
                near * (self._folds != fold),
                variances=self._variances(blind_leanings),
                duals=svm.duals,
                tolerance=_TOLERANCE,
                sweeps=1,
            )
            margins[members] = blind.margins(rows, members)
            evidence[members] = products(rows, members, blind_leanings)
        return Line(svm.weights, svm.bias, margins), _standardise(leanings, evidence, signs != 0)

    def _count(
        self, signs: NDArray[np.int8], members: NDArray[np.int64], counts: Floats
    ) -> tuple[Floats, Floats]:
        """The column counts of the relevant members and of the judged ones, from those of all."""
        positives = column_counts(self._rows, members[signs[members] > 0])
        return positives, counts - column_counts(self._rows, members[signs[members] == 0])

    def _variances(self, leanings: Floats) -> Floats:
        """Large for the terms that lean one way, and such that rows have a mean square of 1."""
        sizes = np.maximum(leanings, -_LEANING_AGAINST * leanings)
        variances: Floats = self._usual_variances * (sizes + _LEAST_LEANING)
        variances /= max((variances * self._energy).sum(), 1e-6)
        return variances


def log_ratios(positives: Floats, judged: Floats) -> Floats:
    """How far each term leans to the relevant texts, from how many of them and of all have it.

    Each class's count is set against what chance would give it, so that a rare term
    leans little, however unequal the classes are.
    """
    share = np.float32(positives.sum() / max(judged.sum(), 1))
    return np.log(_ratios(positives, judged, share))


@kernel
def _ratios(positives: Floats, judged: Floats, share: np.float32) -> Floats:
    smoothing = np.float32(_SMOOTHING)
    ratios = np.empty(len(judged), np.float32)
    for term in range(len(judged)):
        negatives = judged[term] - positives[term]
        expected = share * judged[term]
        relevant = (positives[term] + smoothing) / (expected + smoothing)
        others = (negatives + smoothing) / (judged[term] - expected + smoothing)
        ratios[term] = relevant / others
    return ratios


def _standardise(weights: Floats, held_out: Floats, judged: NDArray[np.bool_]) -> Line:
    """Naive Bayes scores grow with the length of the texts, and one prior must suit them all."""
    mean, spread = float(held_out[judged].mean()), max(float(held_out[judged].std()), 1.0)
    return Line(weights / spread, -mean / spread, (held_out - mean) / spread)
