"""How often the labels are right."""

from collections import defaultdict
from itertools import compress, product
from typing import get_args

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.harness import as_corpus, print_table
from benchmarks.multitask import peers
from benchmarks.multitask.corpora import (
    CORPORA,
    classify,
    labels_of,
    read_corpus,
    texts_of,
    train_on,
)
from services.multitask.settings import Layout
from services.numerics.folds import assign_folds

FOLDS = 3
SEEDS = range(3)
SVMS = [
    ("LinearSVC for each task", peers.PerTaskSvms, (0.2, 0.5, 1, 2)),
    ("LinearSVC on label pairs", peers.PairSvm, (0.5,)),
]


def accuracy(data):
    """Mean macro-F1 and all labels right, in 3-fold cross-validation of the training split.

    Each scikit-learn figure is the best of its settings on the reported folds themselves.
    """
    figures = defaultdict(list)
    for name in CORPORA:
        rows = read_corpus(data, name)
        truth = labels_of(rows)
        predicted, sureness = _cross_validate(rows)
        for system, variants in predicted.items():
            best = np.max([_points(truth, labels) for labels in variants.values()], axis=0)
            figures[system].append("{:.1f} / {:.1f}".format(*best))
        error = _calibration_error(sureness, predicted["`auto`"][None] == truth)
        figures["Calibration error of `auto`, in points"].append(f"{100 * error:.1f}")
    header = ["Mean macro-F1 / all labels right", *CORPORA]
    print_table(header, ([system, *cells] for system, cells in figures.items()))


def layouts(data):
    """The paper's tables: macro-F1 on the test split, and the spaces, as means over the seeds."""
    header = ["Corpus", "Layout", "Tasks", "Macro-F1", "Mean (range)", "Shared", "Each task's own"]
    print_table(header, (_layout_row(data, *pair) for pair in product(CORPORA, get_args(Layout))))


def _cross_validate(rows):
    """The held-out labels of each system's variants, and `auto`'s probabilities."""
    truth = labels_of(rows)
    strata = np.unique(truth, axis=0, return_inverse=True)[1]
    folds = assign_folds(as_corpus(rows).fingerprints, 0, strata, FOLDS)
    predicted = defaultdict(lambda: defaultdict(lambda: np.empty_like(truth)))
    sureness = np.empty(truth.shape)
    for held in (folds == fold for fold in range(FOLDS)):
        training, test = list(compress(rows, ~held)), list(compress(rows, held))
        for system, variant, labels in _peer_labels(training, test):
            predicted[system][variant][held] = labels
        predicted["`cnn`"][None][held] = classify(train_on(training, method="cnn")[1], test)[0]
        predicted["`auto`"][None][held], sureness[held] = classify(train_on(training)[1], test)
    return predicted, sureness


def _peer_labels(training, test):
    texts, labels = texts_of(training), labels_of(training)
    yield (
        "fastText for each task",
        None,
        peers.PerTaskFastText(texts, labels).predict(texts_of(test)),
    )
    for character_range in peers.CHARACTER_RANGES:
        vectoriser = peers.vectoriser(character_range)
        vectors = vectoriser.fit_transform(texts)
        test_vectors = vectoriser.transform(texts_of(test))
        for (system, learn, costs), weight in product(SVMS, (None, "balanced")):
            for cost in costs:
                svm = learn(vectors, labels, C=cost, class_weight=weight)
                yield system, (character_range, weight, cost), svm.predict(test_vectors)


def _layout_row(data, name, layout):
    training, test = read_corpus(data, name), read_corpus(data, name, "test")
    scores, spaces = [], []
    for seed in SEEDS:
        artifact, scorer = train_on(training, method="cnn", layout=layout, seed=seed)
        scores.append(_macro_f1(labels_of(test), classify(scorer, test)[0]))
        spaces.append(artifact.details["shared_space"])
    means = np.mean(scores, axis=1)
    shared = round(np.mean([space["shared"]["count"] for space in spaces]))
    return [
        name,
        layout,
        " / ".join(scorer.tasks),
        " / ".join(f"{score:.1f}" for score in np.mean(scores, axis=0)),
        f"{means.mean():.1f} ({means.min():.1f} to {means.max():.1f})",
        shared,
        spaces[0]["per_task"] - shared,
    ]


def _macro_f1(truth, predicted):
    return [
        100 * f1_score(*task, average="macro") for task in zip(truth.T, predicted.T, strict=True)
    ]


def _points(truth, predicted):
    return np.mean(_macro_f1(truth, predicted)), 100 * (truth == predicted).all(axis=1).mean()


def _calibration_error(probabilities, right):
    """The mean gap between probability and accuracy, in ten bins."""
    bins = np.minimum(10 * probabilities, 9).astype(int).ravel()
    return np.abs(np.bincount(bins, (probabilities - right).ravel())).sum() / right.size
