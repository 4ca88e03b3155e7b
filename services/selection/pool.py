"""The texts that a reviewer chooses from, prepared once so that each round is quick."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from services.linear.rows import Rows, add_rows, transpose
from services.linear.svm import Svm
from services.numerics.arrays import Floats, Indices
from services.selection.clustering import cluster_classes, embed, nearest_to_centres
from services.selection.index import Index, build_index, take_rows

MOST_CENTRES = 100
_ROWS_TO_CLUSTER = 5000
_POSTINGS_A_TEXT = 4


@dataclass(frozen=True)
class Pool:
    index: Index
    postings: Rows
    """The index by term."""
    shuffled: Indices
    centres: Indices
    """The most typical text of each cluster."""

    @property
    def size(self) -> int:
        return self.index.rows.height

    def bytes_taken(self) -> int:
        parts = *self.index, *self.index.rows, *self.postings, self.shuffled, self.centres
        return sum(part.nbytes for part in parts if isinstance(part, np.ndarray))

    def rough_margins(self, svm: Svm) -> Floats:
        """Every text's margin, from only the terms that say the most for the work they take.

        All are off by about the same amount, which the other terms and the bias would add.
        """
        terms = np.flatnonzero(svm.weights != 0)
        weights, shares = svm.weights[terms], self.index.shares[terms]
        order = np.argsort(-np.abs(weights) * (1 - np.log(shares)))
        read = order[: np.searchsorted(shares[order].cumsum(), _POSTINGS_A_TEXT) + 1]
        totals = add_rows(self.postings, terms[read], weights[read].astype(np.float64))
        return totals.astype(np.float32)


def build_pool(texts: Sequence[str], language: str) -> Pool:
    index = build_index(texts, language)
    shuffled = np.random.default_rng(0).permutation(len(texts))
    sample = shuffled[:_ROWS_TO_CLUSTER]
    centres = sample[_centres(take_rows(index.rows, sample))] if len(sample) else sample
    return Pool(index, transpose(index.rows), shuffled, centres)


def _centres(rows: Rows) -> Indices:
    points = embed(rows, seed=0)
    count = min(math.isqrt(rows.height), MOST_CENTRES)
    clusters = cluster_classes(points, np.zeros(rows.height, np.int64), [count], seed=0)
    return nearest_to_centres(points, clusters)
