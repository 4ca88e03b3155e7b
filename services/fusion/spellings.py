"""Noticing a source that spells the classes its own way."""

import numpy as np

from services.errors import InvalidError, listed
from services.fusion.columns import BARE, Columns
from services.numerics.arrays import Flags, Ids
from services.numerics.kernels import kernel


def check_spellings(
    columns: Columns, labels: Ids, sources: list[str], names: list[str], declared: list[str] | None
) -> None:
    """Refuse undeclared classes or, with none declared, a source that shares none with others."""
    # The last row is for the labels, and the last column takes the blanks.
    marks = np.zeros((len(sources) + 1, len(names) + 1), np.bool_)
    _mark_named(columns, marks)
    marks[-1, labels] = True
    named, classes = marks[:, :-1], np.array(names, object)
    shared = named.sum(axis=0) > 1
    speakers = [*(f"Source {listed([name])}" for name in sources), "A label"]
    for speaker, own in zip(speakers, named, strict=True):
        if declared and (unknown := sorted({*classes[own]}.difference(declared))):
            raise InvalidError(
                f"{speaker} names {listed(unknown)}, but `classes` is {listed(declared)}. Add to "
                "that, or translate with `class_map`."
            )
        if not declared and own.any() and not own.all() and not shared[own].any():
            raise InvalidError(
                f"{speaker} names {listed(classes[own])}, but the others name "
                f"{listed(classes[~own])}. Translate a source's classes with `class_map`, or "
                "declare `classes` if they really differ."
            )


@kernel
def _mark_named(columns: Columns, marks: Flags) -> None:
    next_bare = next_key = 0
    for output, size in enumerate(columns.sizes):
        if size == BARE:
            marks[columns.sources[output], columns.bare[next_bare]] = True
            next_bare += 1
        for _ in range(size):
            marks[columns.sources[output], columns.keys[next_key]] = True
            next_key += 1
