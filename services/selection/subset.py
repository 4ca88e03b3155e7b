"""The smallest training set that is enough, with its size found by cross-validation."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from services.artifact import Progress
from services.corpus import fingerprints
from services.numerics.arrays import Doubles, Indices
from services.numerics.folds import FOLDS, assign_folds
from services.numerics.threads import thread_map
from services.selection.clustering import embed
from services.selection.growth import Growth, cluster_counts, critical_order, random_order
from services.selection.index import build_index
from services.selection.results import Step
from services.selection.settings import SelectRequest

GROWTH = 1.2
EXTRA_STEPS = 2
"""Taken after the first step that is good enough, since that one is often lucky."""


class Subset(NamedTuple):
    rows: Indices
    curve: list[Step]
    full_f1: float


def choose_subset(
    texts: Sequence[str], classes: Indices, request: SelectRequest, progress: Progress
) -> Subset:
    """The texts are distinct. Classes count from 0; for a topic, 1 is relevant."""
    rows, seed = build_index(texts, request.language).rows, request.seed
    points = embed(rows, seed) if request.strategy in ("auto", "criticality") else None
    folds = assign_folds(fingerprints(texts), seed, classes)

    def start(candidates: Indices) -> Growth:
        if points is None:
            order = random_order(classes[candidates], seed)
        else:
            order = critical_order(points[candidates], classes[candidates], seed)
        return Growth(rows, classes, candidates[order], request.strategy)

    def held_out_f1(growths: list[Growth], size: int) -> float:
        """Each growth takes the same share of its own candidates, and is tested on its fold."""

        def predict(fold: int) -> Indices:
            share = math.ceil(size * np.count_nonzero(folds != fold) / len(texts))
            return growths[fold].grow(share)

        predicted = np.choose(folds, list(thread_map(predict, range(FOLDS))))
        scores = _f1_by_class(predicted, classes)
        return float(scores.mean() if request.task else scores[1])

    candidates = [np.flatnonzero(folds != fold) for fold in range(FOLDS)]
    everything = [Growth(rows, classes, each, "random") for each in candidates]
    full_f1 = held_out_f1(everything, len(texts))
    trials, final = [start(each) for each in candidates], start(np.arange(len(texts)))
    sizes = _sizes(sum(cluster_counts(classes)), min(request.size or len(texts), len(texts)))
    curve: list[Step] = []
    for size in sizes:
        progress((len(curve) + 1) / (len(sizes) + 1))
        final.grow(size)
        curve.append(Step(documents=size, f1=held_out_f1(trials, size)))
        was_enough = any(step.f1 >= request.keep * full_f1 for step in curve[:-EXTRA_STEPS])
        if was_enough and request.size is None:
            break
    return Subset(np.sort(final.chosen), curve, full_f1)


def _f1_by_class(predicted: Indices, classes: Indices) -> Doubles:
    sizes = np.bincount(classes)
    hits = np.bincount(classes[predicted == classes], minlength=len(sizes))
    return 2 * hits / (sizes + np.bincount(predicted, minlength=len(sizes)))


def _sizes(first: int, last: int) -> list[int]:
    sizes = [min(first, last)]
    while sizes[-1] < last:
        sizes.append(min(math.ceil(sizes[-1] * GROWTH), last))
    return sizes
