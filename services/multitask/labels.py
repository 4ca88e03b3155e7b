"""Tasks, their classes, and a corpus's labels as numbers."""

from collections import Counter
from itertools import accumulate

import numpy as np

from services.corpus import Corpus
from services.errors import InvalidError, TooLargeError, listed
from services.multitask.settings import MAX_CLASSES, MAX_TASKS
from services.numerics.arrays import Ids, Indices
from services.schema import Json

UNLABELLED = -1

Tasks = dict[str, list[str]]
"""Each task's classes. Scores have a column for each class, task after task."""

Labels = Ids
"""(texts, tasks): the position of a class in its task's list, or UNLABELLED."""


def class_starts(tasks: Tasks) -> Indices:
    """The first column of each task, and then the number of columns."""
    return np.array([0, *accumulate(map(len, tasks.values()))], dtype=np.int64)


def choose_tasks(corpus: Corpus, wanted: list[str] | None) -> tuple[Tasks, list[str]]:
    """The tasks that can be learned, and warnings about the rest."""
    if not corpus.tasks:
        raise InvalidError(
            'No document has a class. Give documents "labels": {"task": "class"}, '
            "or name a file's label columns (label_columns; --label-columns on the command line)."
        )
    if unknown := [task for task in wanted or () if task not in corpus.labels]:
        raise InvalidError(
            f"No document has a class for {listed(unknown)}. Choose among {listed(corpus.tasks)}."
        )
    tasks, warnings = {}, []
    for task in dict.fromkeys(wanted or corpus.tasks):
        counts = Counter(corpus.labels[task].values())
        if len(counts) > MAX_CLASSES:
            raise TooLargeError(
                f"Task {task!r} has {len(counts):,} classes, and the limit is {MAX_CLASSES:,}. "
                "Merge classes, or leave the task out of `tasks`."
            )
        if len(counts) == 1:
            warnings.append(f"Skipped task {task!r}: all its documents have the same class.")
            continue
        tasks[task] = sorted(counts)
        if lone := [name for name in tasks[task] if counts[name] == 1]:
            warnings.append(
                f"Task {task!r} has only one example of {listed(lone)}. Such a class is learned, "
                "but the held-out figures can only count it as missed. Label more examples."
            )
    if not tasks:
        raise InvalidError("Every task has only one class. Add documents of a second class.")
    if len(tasks) > MAX_TASKS:
        raise TooLargeError(
            f"The data has {len(tasks)} tasks, and a classifier takes at most {MAX_TASKS}. "
            "Choose among them with `tasks`."
        )
    return tasks, warnings


def number_labels(corpus: Corpus, tasks: Tasks) -> Labels:
    """The corpus's labels. `tasks` must list every class that it has for them."""
    labels = np.full((len(corpus), len(tasks)), UNLABELLED, dtype=np.int32)
    for column, (task, classes) in enumerate(tasks.items()):
        numbers = {name: number for number, name in enumerate(classes)}
        given = corpus.labels.get(task, {})
        labels[list(given), column] = [numbers[name] for name in given.values()]
    return labels


def count_classes(labels: Labels, starts: Indices) -> Indices:
    """How many texts have each class, by column."""
    return np.bincount((labels + starts[:-1])[labels != UNLABELLED], minlength=starts[-1])


def commonest_classes(counts: Indices, starts: Indices) -> list[int]:
    """The position of each task's commonest class."""
    return [int(own.argmax()) for own in np.split(counts, starts[1:-1])]


def tasks_in(details: Json) -> Tasks:
    return dict(zip(details["tasks"], details["classes"], strict=True))


def task_columns(tasks: Tasks, task: str) -> slice:
    if task not in tasks:
        raise InvalidError(f"The classifier has no task {task!r}. Choose among {listed(tasks)}.")
    first = class_starts(tasks)[list(tasks).index(task)]
    return slice(first, first + len(tasks[task]))
