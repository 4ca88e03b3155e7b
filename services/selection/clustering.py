"""Clusters of documents, and the criticality measure of Lee, Cho and Bang.

scikit-learn is imported late, since the server imports this module but never clusters.
"""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.linear.rows import Rows
from services.numerics.arrays import Floats, Indices
from services.selection.index import take_rows

DIMENSIONS = 100
_ROWS_TO_LEARN_FROM = 10_000


class Clusters(NamedTuple):
    members: Indices
    """The cluster of each point."""
    centres: Floats


def embed(rows: Rows, seed: int) -> Floats:
    """Latent semantic analysis: a point of unit length for each row."""
    from scipy.sparse import csr_array
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    sample = np.random.default_rng(seed).permutation(rows.height)[:_ROWS_TO_LEARN_FROM]
    sightings = np.bincount(take_rows(rows, sample).columns, minlength=rows.width)
    shared = np.flatnonzero(sightings > 1)
    if not len(shared):
        return np.zeros((rows.height, 1), np.float32)
    matrix = csr_array((rows.values, rows.columns, rows.starts), (rows.height, rows.width))
    matrix = matrix[:, shared]
    axes = randomized_svd(matrix[sample], DIMENSIONS, n_iter=2, random_state=seed)[2]
    points: Floats = normalize(matrix @ axes.T)
    return points


def cluster_classes(points: Floats, classes: Indices, counts: Sequence[int], seed: int) -> Clusters:
    """k-means within each class, with `counts[c]` clusters for class c."""
    from sklearn.cluster import KMeans

    members = np.zeros(len(points), np.int64)
    centres: list[Floats] = []
    for label in np.unique(classes):
        with warnings.catch_warnings(action="ignore"):  # Equal points leave clusters empty.
            means = KMeans(counts[label], random_state=seed).fit(points[classes == label])
        members[classes == label] = len(centres) + means.labels_
        centres.extend(means.cluster_centers_)
    return Clusters(members, np.array(centres))


def nearest_to_centres(points: Floats, clusters: Clusters) -> Indices:
    """One point for each cluster, the largest cluster first."""
    nearest = np.flatnonzero(turns(_own_distances(points, clusters), clusters.members) == 0)
    sizes = np.bincount(clusters.members)[clusters.members[nearest]]
    return nearest[np.argsort(-sizes, kind="stable")]


def criticality(points: Floats, clusters: Clusters) -> Floats:
    """The distance to the own centre, over the summed distances to all centres."""
    from sklearn.metrics import pairwise_distances_chunked

    blocks = pairwise_distances_chunked(points, clusters.centres, working_memory=64)
    totals = np.concatenate([block.sum(axis=1) for block in blocks])
    measure: Floats = _own_distances(points, clusters) / np.maximum(totals, 1e-12)
    return measure


def turns(keys: NDArray[np.number], groups: Indices) -> Indices:
    """Each point's place within its group, from 0 for the lowest key."""
    order = np.lexsort((keys, groups))
    places = np.empty(len(keys), np.int64)
    places[order] = np.arange(len(keys)) - np.searchsorted(groups[order], groups[order])
    return places


def _own_distances(points: Floats, clusters: Clusters) -> Floats:
    distances: Floats = np.linalg.norm(points - clusters.centres[clusters.members], axis=1)
    return distances
