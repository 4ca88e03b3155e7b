"""A topic's linear weights: an SVM that expects large weights on the terms that lean one way."""

import numpy as np
from numpy.typing import NDArray

from services.folds import FOLDS
from services.linear.rows import Floats, Rows, add_rows, column_counts
from services.linear.svm import Svm, fit_svm

_SMOOTHING = 0.03
_LEAST_LEANING = 0.5
_NEAR_MARGIN = 1.1
_TOLERANCE = 0.1


class Weigher:
    """Fits one topic after another on the same rows and folds."""

    def __init__(self, rows: Rows, folds: NDArray[np.int8]) -> None:
        self._rows = rows
        self._folds = folds
        self._members = [np.flatnonzero(folds == fold) for fold in range(FOLDS)]
        self._fold_counts = [column_counts(rows, members) for members in self._members]
        self._counts: Floats = np.sum(self._fold_counts, axis=0)
        self._idf = np.log((1 + rows.height) / (1 + self._counts)) + 1
        squares = rows._replace(values=np.square(rows.values))
        energy = add_rows(squares, np.arange(rows.height), np.ones(rows.height)) / rows.height
        self._energy = energy.astype(np.float32)

    def fit(self, signs: NDArray[np.int8]) -> tuple[Svm, Floats]:
        """The SVM of all judged rows, and each row's margin from one that did not see its fold."""
        rows = self._rows
        positives, negatives = self._count(signs, np.arange(rows.height), self._counts)
        variances = self._variances(positives, negatives)
        svm = fit_svm(rows, signs, variances=variances, tolerance=_TOLERANCE, sweeps=2)
        # Rows well beyond the margin would not become support vectors without one fold either.
        near = signs * (signs * svm.margins(rows) < _NEAR_MARGIN)
        held_out = np.empty(rows.height, dtype=np.float32)
        for fold, members in enumerate(self._members):
            # The variances come from the labels too, so they must not see the fold.
            fold_positives, fold_negatives = self._count(signs, members, self._fold_counts[fold])
            variances = self._variances(positives - fold_positives, negatives - fold_negatives)
            blind = fit_svm(
                rows,
                near * (self._folds != fold),
                variances=variances,
                duals=svm.duals,
                tolerance=_TOLERANCE,
                sweeps=1,
            )
            held_out[members] = blind.margins(rows, members)
        return svm, held_out

    def _count(
        self, signs: NDArray[np.int8], members: NDArray[np.int64], counts: Floats
    ) -> tuple[Floats, Floats]:
        """Split the members' column counts by class, without visiting the many negatives."""
        positives = column_counts(self._rows, members[signs[members] > 0])
        return positives, counts - column_counts(self._rows, members[signs[members] >= 0])

    def _variances(self, positives: Floats, negatives: Floats) -> Floats:
        """idf x (|naive Bayes log ratio| + 0.5), scaled so that rows have a mean square of 1."""
        positives, negatives = positives + _SMOOTHING, negatives + _SMOOTHING
        balance = negatives.sum() / max(positives.sum(), _SMOOTHING)
        leaning = np.abs(np.log(positives / negatives * balance))
        variances: Floats = self._idf * (leaning + _LEAST_LEANING)
        variances /= max((variances * self._energy).sum(), 1e-6)
        return variances
