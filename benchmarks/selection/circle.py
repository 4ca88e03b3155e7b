"""The paper's experiment: a 2-3-1 perceptron learns a circle from 120 of 300 points."""

import numpy as np

from benchmarks.harness import print_table
from services.numerics.kernels import kernel
from services.selection.clustering import cluster_classes, criticality, nearest_to_centres, turns

SEEDS = 10
POINTS, CHOSEN, POINTS_A_STEP = 300, 120, 12
CLUSTERS, TAKEN_FROM_EACH = (1, 4), (4, 2)
"""Inside the circle, and outside."""
LEARNING_RATE, EPOCHS_A_STEP, HIDDEN = 0.1, 2000, 3
PAPER = {"Passive": "4.41 (300)", "Max-error": "5.54 (156)", "Criticality": "4.70 (120)"}


def circle(_data):
    """Errors in percent on the paper's grid of 361 points."""
    runs = [_experiment(seed) for seed in range(SEEDS)]

    def line(method):
        errors = np.percentile([run[method] for run in runs], [50, 0, 100])
        points = POINTS if method == "Passive" else CHOSEN
        return [method, points, *(f"{error:.1f}" for error in errors), PAPER.get(method, "")]

    header = ["Method", "Points", "Median error, %", "Least", "Most", "The paper's (points)"]
    print_table(header, map(line, runs[0]))


def _experiment(seed):
    random = np.random.default_rng(seed)
    points = random.uniform(-1, 1, (POINTS, 2))
    classes = _outside(points)
    shuffled, critical = random.permutation(POINTS), _critical_order(points, classes, seed)

    def by_error(network, chosen):
        if not len(chosen):
            return shuffled[:POINTS_A_STEP]
        errors = np.abs(network.outputs(points) - classes)
        errors[chosen] = -1
        return np.concatenate([chosen, np.argsort(-errors)[:POINTS_A_STEP]])

    growths = {
        "Passive": lambda _network, _chosen: shuffled,
        "Max-error": by_error,
        "Criticality": lambda _network, chosen: critical[: len(chosen) + POINTS_A_STEP],
        "Random": lambda _network, chosen: shuffled[: len(chosen) + POINTS_A_STEP],
    }
    ticks = np.arange(-9, 10) / 10
    grid = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    errors = {}
    for method, grow in growths.items():
        network, chosen = Perceptron(seed), shuffled[:0]
        for _ in range(CHOSEN // POINTS_A_STEP):
            chosen = grow(network, chosen)
            network.learn(points[chosen], classes[chosen])
        errors[method] = 100 * np.mean((network.outputs(grid) > 0.5) != _outside(grid))
    return errors


def _outside(points):
    return (np.hypot(*points.T) > 0.5).astype(np.int64)


def _critical_order(points, classes, seed):
    clusters = cluster_classes(points, classes, CLUSTERS, seed)
    places = turns(-criticality(points, clusters), clusters.members)
    steps = places // np.take(TAKEN_FROM_EACH, classes)
    steps[nearest_to_centres(points, clusters)] = -1
    return np.argsort(steps, kind="stable")


class Perceptron:
    """Sigmoid units and squared error, learnt a point at a time. A last weight is a bias."""

    def __init__(self, seed):
        self._random = np.random.default_rng(seed)
        self._lower = self._random.uniform(-1, 1, (HIDDEN, 3))
        self._upper = self._random.uniform(-1, 1, HIDDEN + 1)

    def outputs(self, points):
        hidden = 1 / (1 + np.exp(-points @ self._lower[:, :-1].T - self._lower[:, -1]))
        return 1 / (1 + np.exp(-hidden @ self._upper[:-1] - self._upper[-1]))

    def learn(self, points, targets):
        visits = self._random.integers(len(points), size=EPOCHS_A_STEP * len(points))
        _propagate(points, targets, visits, self._lower, self._upper)


@kernel
def _propagate(points, targets, visits, lower, upper):
    hidden = np.empty(HIDDEN)
    for point in visits:
        x, y = points[point, 0], points[point, 1]
        total = upper[-1]
        for unit in range(HIDDEN):
            hidden[unit] = 1 / (
                1 + np.exp(-lower[unit, 0] * x - lower[unit, 1] * y - lower[unit, 2])
            )
            total += upper[unit] * hidden[unit]
        output = 1 / (1 + np.exp(-total))
        step = LEARNING_RATE * (targets[point] - output) * output * (1 - output)
        for unit in range(HIDDEN):
            inner_step = step * upper[unit] * hidden[unit] * (1 - hidden[unit])
            lower[unit, 0] += inner_step * x
            lower[unit, 1] += inner_step * y
            lower[unit, 2] += inner_step
            upper[unit] += step * hidden[unit]
        upper[-1] += step
