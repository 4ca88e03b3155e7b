import numpy as np

from services.selection.clustering import cluster_classes, criticality, nearest_to_centres, turns

POINTS = np.random.default_rng(0).uniform(-1, 1, (200, 2)).astype(np.float32)
CLASSES = (np.hypot(*POINTS.T) > 0.5).astype(np.int64)


def test_criticality_is_the_papers_measure():
    clusters = cluster_classes(POINTS, CLASSES, [1, 4], seed=0)
    distances = np.linalg.norm(POINTS[:, None] - clusters.centres, axis=2)
    own = distances[np.arange(len(POINTS)), clusters.members]
    np.testing.assert_allclose(criticality(POINTS, clusters), own / distances.sum(axis=1), 1e-4)


def test_each_cluster_has_one_class_and_one_most_typical_point():
    clusters = cluster_classes(POINTS, CLASSES, [1, 4], seed=0)
    assert set(zip(CLASSES, clusters.members, strict=True)) == {
        (0, 0),
        *((1, k) for k in (1, 2, 3, 4)),
    }
    distances = np.linalg.norm(POINTS[:, None] - clusters.centres, axis=2)
    assert set(nearest_to_centres(POINTS, clusters)) == set(distances.argmin(axis=0))


def test_turns_count_within_each_group():
    assert turns(np.array([5, 1, 9, 0, 1]), np.array([1, 1, 0, 0, 1])).tolist() == [2, 0, 1, 0, 1]
