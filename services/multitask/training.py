"""Training a classifier: each learner on every fold and on everything, then the blend."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from services.artifact import Artifact, Progress
from services.corpus import Corpus
from services.multitask.blending import LEANINGS, Frequencies, JointModel
from services.multitask.decoding import choose_labels, marginalise
from services.multitask.labels import (
    UNLABELLED,
    Labels,
    choose_tasks,
    class_starts,
    commonest_classes,
    number_labels,
)
from services.multitask.learning.calibration import Fold, fit_blend, prior_blend
from services.multitask.learning.learners import learn_on_folds
from services.multitask.learning.networks import choose_wiring
from services.multitask.learning.shared_space import shared_space
from services.multitask.metrics import report
from services.multitask.network.scores import NetworkScores, compile_network
from services.multitask.settings import ClassifierSettings
from services.multitask.tokens import TOKENS_VERSION
from services.numerics.arrays import Flags, Floats, Indices
from services.numerics.folds import assign_folds

FOLDS = 3
MOST_HELD_OUT = 2**24
"""Probabilities kept for fusions. Past it, the later texts go without."""


def train(
    data: Corpus, settings: ClassifierSettings, previous: Artifact | None, progress: Progress
) -> Artifact:
    """Learn from the documents that have a class for any of the tasks."""
    tasks, warnings = choose_tasks(data, settings.tasks)
    starts = class_starts(tasks)
    labels = number_labels(data, tasks)
    used = np.flatnonzero((labels != UNLABELLED).any(axis=1))
    texts = [data.texts[row] for row in used]
    labels, fingerprints = labels[used], data.fingerprints[used]
    strata = np.unique(labels, axis=0, return_inverse=True)[1]
    fold_of_row = assign_folds(fingerprints, settings.seed, strata, FOLDS)
    held = [fold_of_row == fold for fold in np.unique(fold_of_row)]
    wiring = choose_wiring(settings, len(tasks))

    # The learners have a core each, and BLAS's own threads would change the order of sums.
    with threadpool_limits(1):
        arrays, by_learner = learn_on_folds(texts, labels, starts, held, wiring, settings, progress)
        count = _frequency_counter(labels, by_learner, starts, settings.method)
        folds = [
            Fold([scores[rows] for scores in by_learner], labels[rows], count(~rows))
            for rows in held
        ]
        blend = fit_blend(folds, starts, settings.method)

    leaning = LEANINGS[settings.objective]
    predicted = np.empty_like(labels)
    probabilities = np.empty((len(labels), starts[-1]), dtype=np.float16)
    for rows, fold in zip(held, folds, strict=True):
        model = JointModel(blend, fold.frequencies, starts, leaning)
        scores = model.scores(fold.by_learner)
        predicted[rows] = choose_labels(scores, starts, model.seen) - starts[:-1]
        probabilities[rows] = marginalise(scores, starts, model.seen)[0]

    frequencies = count(np.ones(len(labels), dtype=np.bool_))
    commonest = commonest_classes(frequencies.class_counts, starts)
    network = NetworkScores(compile_network(arrays, wiring.units, starts[-1]), wiring.units)
    details = {
        "tokens_version": TOKENS_VERSION,
        "tasks": list(tasks),
        "classes": list(tasks.values()),
        "channels": wiring.units,
        "leaning": leaning,
        "shared_space": shared_space(network, wiring, settings.layout, list(tasks), texts),
    }
    arrays |= frequencies._asdict() | blend._asdict()
    arrays["fingerprints"] = fingerprints
    arrays["held_out"] = probabilities[: MOST_HELD_OUT // starts[-1]]
    metrics = dict(report(tasks, labels, predicted, commonest))
    return Artifact(settings.model_dump(mode="json"), metrics, details, arrays, warnings=warnings)


def _frequency_counter(
    labels: Labels, by_learner: list[Floats], starts: Indices, method: str
) -> Callable[[Flags], Frequencies]:
    """Counts the labels of some rows. In combinations, a held-out guess fills each gap."""
    no_combinations = labels[:0]
    if method == "cnn":  # As in the paper, each task answers for itself.
        return lambda rows: Frequencies.of(labels[rows], no_combinations, starts)
    independent = Frequencies.of(labels, no_combinations, starts)
    model = JointModel(prior_blend(method, len(starts) - 1), independent, starts)
    guesses = choose_labels(model.scores(by_learner), starts, model.seen) - starts[:-1]
    complete = np.where(labels == UNLABELLED, guesses, labels)
    return lambda rows: Frequencies.of(labels[rows], complete[rows], starts)
