"""From a stored classifier to what its scorer reads."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from services.artifact import Arrays, Artifact, Tables, checked_array, require
from services.errors import InvalidError, describe_faults
from services.multitask.labels import Tasks, class_starts
from services.multitask.linear.scores import compile_linear
from services.multitask.network.scores import compile_network
from services.multitask.results import SharedSpace
from services.multitask.settings import MAX_CLASSES, MAX_TASKS
from services.multitask.tokens import TOKENS_VERSION, Unit

_LARGEST_WEIGHT = 1e4
"""Far above what training gives, and low enough that no sum of products can overflow."""


class Details(BaseModel):
    """An artifact's `details`. Tasks are a list, since a store need not keep the order of keys."""

    tokens_version: int
    tasks: list[str] = Field(min_length=1, max_length=MAX_TASKS)
    classes: list[Annotated[list[str], Field(min_length=2, max_length=MAX_CLASSES)]]
    channels: list[Unit] = Field(min_length=1, max_length=2 * MAX_TASKS)
    leaning: float = Field(ge=0, le=1)
    shared_space: SharedSpace


def compile_tables(artifact: Artifact) -> Tables:
    details = _checked_details(artifact)
    tasks = dict(zip(details.tasks, details.classes, strict=False))
    require(len(tasks) == len(details.tasks) == len(details.classes), "its tasks do not add up")
    method = artifact.settings.get("method")
    require(method in ("auto", "cnn"), "its method is unknown")
    arrays = artifact.arrays
    for name, array in arrays.items():
        if array.dtype.kind == "f":
            require((np.abs(array) <= _LARGEST_WEIGHT).all(), f"{name!r} is out of range")

    columns = int(class_starts(tasks)[-1])
    texts = len(checked_array(arrays, "fingerprints", np.uint64, None))
    held_out = checked_array(arrays, "held_out", np.float16, None, columns, below=2)
    require(len(held_out) <= texts, "'held_out' has the wrong shape")
    tables = compile_network(arrays, details.channels, columns)
    if method == "auto":
        tables |= compile_linear(arrays, columns)
    tables |= _joint_tables(arrays, tasks, learners=2 if method == "auto" else 1)
    return Tables({"method": method, **details.model_dump(exclude={"shared_space"})}, tables)


def _checked_details(artifact: Artifact) -> Details:
    if artifact.details.get("tokens_version") != TOKENS_VERSION:
        raise InvalidError(
            "This classifier reads text in a way that this release does not know. "
            "Upgrade termsift, or retrain it."
        )
    try:
        return Details.model_validate(artifact.details, strict=True)
    except ValidationError as error:
        faults = describe_faults(error.errors())
        raise InvalidError(f"The model is damaged: {faults}. Export it again.") from None


def _joint_tables(arrays: Arrays, tasks: Tasks, learners: int) -> Arrays:
    """The fields of `Frequencies` and `Blend`."""
    starts = class_starts(tasks)
    class_counts = checked_array(arrays, "class_counts", np.int64, starts[-1], below=2**32)
    combinations = checked_array(arrays, "combinations", np.int64, None, len(tasks))
    counts = checked_array(arrays, "combination_counts", np.int64, len(combinations), below=2**32)
    within = (starts[:-1] <= combinations) & (combinations < starts[1:])
    require(within.all(), "a combination has a class of another task")
    require(class_counts.all() and counts.all(), "it has a class without examples")
    return {
        "class_counts": class_counts,
        "combinations": combinations,
        "combination_counts": counts,
        "task_weights": checked_array(arrays, "task_weights", np.float64, learners + 1, len(tasks)),
        "bonus_weights": checked_array(arrays, "bonus_weights", np.float64, 2, below=20),
    }
