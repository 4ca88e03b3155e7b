"""How well predicted labels match the given ones."""

from statistics import fmean

import numpy as np

from services.multitask.labels import UNLABELLED, Labels, Tasks
from services.multitask.results import Quality, Report, TaskReport
from services.numerics.arrays import Ids
from services.numerics.intervals import wilson_interval


def report(tasks: Tasks, given: Labels, predicted: Labels, commonest: list[int]) -> Report:
    """Every row of `given` has at least one label. Tasks that no row has are left out."""
    labelled = given != UNLABELLED
    reports = {
        task: _task_report(classes, given[rows, column], predicted[rows, column], commonest[column])
        for column, ((task, classes), rows) in enumerate(
            zip(tasks.items(), labelled.T, strict=True)
        )
        if rows.any()
    }
    return {
        "documents": len(given),
        "mean_macro_f1": fmean(task["macro_f1"] for task in reports.values()),
        "all_labels_right": float((given == predicted).all(axis=1, where=labelled).mean()),
        "baseline_all_labels_right": float((given == commonest).all(axis=1, where=labelled).mean()),
        "tasks": reports,
    }


def _task_report(classes: list[str], given: Ids, predicted: Ids, commonest: int) -> TaskReport:
    confusion: dict[str, dict[str, int]] = {}
    cells, counts = np.unique(np.column_stack([given, predicted]), axis=0, return_counts=True)
    for (row, column), count in zip(cells.tolist(), counts.tolist(), strict=True):
        confusion.setdefault(classes[row], {})[classes[column]] = count
    baseline = _quality(given, np.full_like(given, commonest), len(classes))
    return {
        "documents": len(given),
        **_quality(given, predicted, len(classes)),
        "accuracy_interval": list(wilson_interval(int(np.sum(given == predicted)), len(given))),
        "baseline": {"label": classes[commonest], **baseline},
        "confusion": confusion,
    }


def _quality(given: Ids, predicted: Ids, size: int) -> Quality:
    hits, wanted, answered = (
        np.bincount(labels, minlength=size)
        for labels in (given[given == predicted], given, predicted)
    )
    occurs = wanted + answered > 0
    return {
        "accuracy": float(hits.sum() / len(given)),
        "macro_precision": float(np.mean(hits / np.maximum(answered, 1), where=occurs)),
        "macro_recall": float(np.mean(hits / np.maximum(wanted, 1), where=occurs)),
        "macro_f1": float(np.mean(2 * hits / np.maximum(wanted + answered, 1), where=occurs)),
    }
