"""Dealing documents into folds, so that held-out figures are honest."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

FOLDS = 5


def assign_folds(
    fingerprints: NDArray[np.uint64],
    seed: int,
    strata: NDArray[np.int64] | None = None,
    count: int = FOLDS,
) -> NDArray[np.int8]:
    """A fold for each row. Copies of a text share one, and each stratum is spread evenly."""
    _, first_rows, text_of_row = np.unique(fingerprints, return_index=True, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(first_rows))
    if strata is not None:
        order = order[np.argsort(strata[first_rows[order]], kind="stable")]
    folds = np.empty(len(order), dtype=np.int8)
    folds[order] = np.arange(len(order)) % count
    return folds[text_of_row]


def rarest_label(rows_of_labels: Iterable[NDArray[np.int64]], height: int) -> NDArray[np.int64]:
    """Strata for rows with any number of labels: each row goes with its rarest one."""
    strata = np.zeros(height, dtype=np.int64)
    for stratum, rows in enumerate(sorted(rows_of_labels, key=len, reverse=True), 1):
        strata[rows] = stratum
    return strata
