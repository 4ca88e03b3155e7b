"""The two forms of a trained model: the one that is kept, and the one that scores."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from services.errors import InvalidError
from services.schema import Json

Arrays = dict[str, NDArray[Any]]

Progress = Callable[[float], None]
"""Told the share of the work that is done, from 0 to 1. Cheap, and safe in any thread."""


def ignore_progress(share: float) -> None:
    """The `Progress` of work that nobody watches."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` of a part of the work, which takes the whole from `start` to `end`."""
    return lambda share: progress(start + share * (end - start))


class Hypothesis(NamedTuple):
    """A word and confidence pair, kept as a row that an analyst can query."""

    topic: str
    term: str
    condition: str
    learner: str
    confidence: float


@dataclass(frozen=True)
class Artifact:
    """What a training leaves: stored, exported, and read by every later release."""

    settings: Json
    """The kind's settings as used, with `method` among them."""
    metrics: Json
    """A short held-out summary, shown wherever the version is listed."""
    details: Json
    """Whatever else the model needs, or a route reports, that is not an array."""
    arrays: Arrays = field(default_factory=dict)
    """Numeric arrays. `fingerprints` holds those of the training texts, where there are any."""
    hypotheses: list[Hypothesis] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    bound: list[str] = field(default_factory=list)
    """Ids of the stored versions that this one is built on, which must not be deleted."""


class Tables(NamedTuple):
    """What a scorer reads: built from an artifact, memory-mapped, and disposable."""

    header: Json
    arrays: Arrays


def require(condition: object, fault: str) -> None:
    """Refuse a model that is not consistent: kernels check no bounds."""
    if not condition:
        raise InvalidError(f"The model is damaged: {fault}. Export it again, or retrain it.")


def checked_array(
    arrays: Arrays, name: str, dtype: DTypeLike, *shape: int | None, below: int | None = None
) -> NDArray[Any]:
    """An array of this type and shape (None: any length): finite, and within [0, `below`)."""
    require(name in arrays, f"it has no array {name!r}")
    array = arrays[name]
    require(array.dtype == dtype and array.ndim == len(shape), f"{name!r} has the wrong type")
    fits = all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True))
    require(fits, f"{name!r} has the wrong shape")
    if array.dtype.kind == "f":
        require(np.isfinite(array).all(), f"{name!r} is not finite")
    if below is not None and array.size:
        require(array.min() >= 0 and array.max() < below, f"{name!r} points outside its table")
    return array


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def within(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}
