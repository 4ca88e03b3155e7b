"""Measuring a classifier on labelled documents."""

import numpy as np

from services.artifact import Progress
from services.corpus import Corpus
from services.errors import InvalidError, listed
from services.multitask.labels import UNLABELLED, number_labels
from services.multitask.metrics import report
from services.multitask.scorer import Scorer
from services.schema import Json
from services.text.batches import batches


def evaluate(scorer: Scorer, data: Corpus, progress: Progress) -> Json:
    """A `Report`. A class that the model never learned counts as missed, and is named."""
    unknown = {
        task: sorted(set(data.labels.get(task, {}).values()).difference(classes))
        for task, classes in scorer.tasks.items()
    }
    tasks = {task: classes + unknown[task] for task, classes in scorer.tasks.items()}
    given = number_labels(data, tasks)
    used = np.flatnonzero((given != UNLABELLED).any(axis=1))
    if not len(used):
        raise InvalidError(
            f"No document has a class for the classifier's tasks, {listed(tasks)}. "
            "Give the labels under those names."
        )
    predicted = []
    texts = [data.texts[row] for row in used]
    for batch in batches(texts):
        predicted.append(scorer.labels(texts[batch]))
        progress(batch.stop / len(texts))
    warnings = [
        f"Task {task!r} never learned {listed(classes)}, so their documents count as missed."
        for task, classes in unknown.items()
        if classes
    ]
    findings = report(tasks, given[used], np.concatenate(predicted), scorer.commonest)
    return {**findings, "warnings": warnings}
