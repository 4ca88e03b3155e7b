"""A training set that grows by one of the strategies."""

import math

import numpy as np

from services.linear.rows import Rows
from services.linear.svm import balanced_costs, fit_svm
from services.numerics.arrays import Floats, Indices
from services.selection.clustering import (
    cluster_classes,
    criticality,
    nearest_to_centres,
    turns,
)
from services.selection.index import take_rows
from services.selection.settings import Strategy

MOST_CLUSTERS = 16


def cluster_counts(classes: Indices) -> list[int]:
    return [min(max(round(math.sqrt(size / 8)), 1), MOST_CLUSTERS) for size in np.bincount(classes)]


class Growth:
    """Chooses among the candidates, and classifies all rows by what it has chosen."""

    def __init__(self, rows: Rows, classes: Indices, order: Indices, strategy: Strategy) -> None:
        self.chosen = order[:0]
        self._rows = rows
        self._classes = classes
        self._waiting = order
        self._strategy = strategy

    def grow(self, size: int) -> Indices:
        """Choose until there are `size`, and return the class now predicted for each row."""
        more = size - len(self.chosen)
        self.chosen = np.concatenate([self.chosen, self._waiting[:more]])
        self._waiting = self._waiting[more:]
        predicted, leads, own_leads = _classify(self._rows, self._classes, self.chosen)
        if self._strategy in ("auto", "max-error"):
            keys = leads if self._strategy == "auto" else own_leads
            self._waiting = self._waiting[np.argsort(keys[self._waiting], kind="stable")]
        return predicted


def random_order(classes: Indices, seed: int) -> Indices:
    """At random, but with one of each class first."""
    order = np.random.default_rng(seed).permutation(len(classes))
    return order[np.argsort(turns(np.arange(len(order)), classes[order]) > 0, kind="stable")]


def critical_order(points: Floats, classes: Indices, seed: int) -> Indices:
    """The points nearest the centres; then from each cluster in turn its most critical."""
    clusters = cluster_classes(points, classes, cluster_counts(classes), seed)
    keys = turns(-criticality(points, clusters), clusters.members)
    nearest = nearest_to_centres(points, clusters)
    # The classes take turns too, so that the smallest set already has them all.
    keys[nearest] = turns(np.arange(len(nearest)), classes[nearest]) - MOST_CLUSTERS
    return np.argsort(keys, kind="stable")


def _classify(rows: Rows, classes: Indices, chosen: Indices) -> tuple[Indices, Floats, Floats]:
    """For each row: the best class, its lead over the next, and the true class's lead."""
    training, known = take_rows(rows, chosen), np.unique(classes[chosen])
    predicted = np.zeros(rows.height, np.int64)
    best, second, own = np.full((3, rows.height), -1e9, np.float32)
    margins = np.zeros(rows.height, np.float32)
    for label in known:
        if len(known) == 2 and label == known[1]:
            margins = -margins  # The second of two SVMs would mirror the first.
        else:
            signs = np.where(classes[chosen] == label, 1, -1).astype(np.int8)
            margins = fit_svm(training, signs, costs=balanced_costs(signs)).margins(rows)
        predicted[margins > best] = label
        second = np.maximum(second, np.minimum(best, margins))
        best = np.maximum(best, margins)
        own = np.where(classes == label, margins, own)
    return predicted, best - second, own - np.where(predicted == classes, second, best)
