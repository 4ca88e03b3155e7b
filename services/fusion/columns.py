"""Outputs as they were sent, in flat arrays, and the checks that make `Outputs` of them."""

from typing import NamedTuple

import numpy as np

from services.errors import InvalidError, listed
from services.fusion.outputs import NO_VECTOR, Outputs
from services.fusion.settings import ROUNDING, are_probabilities, faulty_output
from services.numerics.arrays import Floats, Ids
from services.numerics.kernels import kernel

SILENT = -1
"""The class number of a blank."""
BARE = -1
"""The size of an output that is no map."""
_are_probabilities = kernel(are_probabilities)


class Columns(NamedTuple):
    """Outputs as they were sent, blanks included."""

    lengths: Ids
    """How many outputs each item has."""
    sources: Ids
    sizes: Ids
    """Of each output's map, or BARE."""
    bare: Ids
    """The class of each bare output."""
    keys: Ids
    """The class of each entry of the maps."""
    values: Floats


def as_outputs(columns: Columns, sources: list[str], class_count: int) -> Outputs:
    """Fill in the maps and drop the blanks."""
    starts, stated, vectors, probabilities, repeated = _unpack(columns, len(sources), class_count)
    outputs = Outputs(starts, columns.sources, stated, vectors, probabilities)
    if np.count_nonzero(silent := stated == SILENT):
        if len(faulty := columns.sources[silent & (vectors != NO_VECTOR)]):
            raise faulty_output(sources[faulty[0]])
        outputs = outputs.of_outputs(~silent)
    if repeated != SILENT:
        raise InvalidError(f"An item spells {listed([sources[repeated]])} in two ways. Keep one.")
    return outputs


@kernel
def _unpack(
    columns: Columns, source_count: int, class_count: int
) -> tuple[Ids, Ids, Ids, Floats, int]:
    """One call for both passes, since a small batch pays mostly for calls."""
    starts, repeated = _group_by_item(columns, source_count)
    stated, vectors, probabilities = _read_outputs(columns, class_count)
    return starts, stated, vectors, probabilities, repeated


@kernel
def _group_by_item(columns: Columns, source_count: int) -> tuple[Ids, int]:
    """Where each item's outputs start, and a source that some item has twice, or SILENT."""
    starts = np.zeros(len(columns.lengths) + 1, np.int32)
    latest_item = np.full(source_count, -1)
    repeated = SILENT
    for item, length in enumerate(columns.lengths):
        starts[item + 1] = starts[item] + length
        for output in range(starts[item], starts[item + 1]):
            source = columns.sources[output]
            if latest_item[source] == item:
                repeated = source
            latest_item[source] = item
    return starts, repeated


@kernel
def _read_outputs(columns: Columns, class_count: int) -> tuple[Ids, Ids, Floats]:
    """Those fields of `Outputs`. A blank states SILENT, and so does a map that is faulty."""
    stated, vectors = np.empty_like(columns.sizes), np.empty_like(columns.sizes)
    probabilities = np.empty((len(columns.sizes) - len(columns.bare), class_count), np.float32)
    next_bare = next_entry = next_vector = 0
    for output, size in enumerate(columns.sizes):
        stated[output] = SILENT
        vectors[output] = NO_VECTOR
        if size == BARE:
            stated[output] = columns.bare[next_bare]
            next_bare += 1
        elif size > 0:
            entries = range(next_entry, next_entry + size)
            stated[output] = _fill(
                probabilities, next_vector, columns.keys, columns.values, entries
            )
            vectors[output] = next_vector
            next_vector += 1
            next_entry += size
    return stated, vectors, probabilities[:next_vector]


@kernel(inline="always")
def _fill(probabilities: Floats, row: int, keys: Ids, values: Floats, entries: range) -> int:
    """Write a map as a whole distribution, and name its top class; SILENT if it is none."""
    size, classes = len(entries), probabilities.shape[1]
    total, least = 0.0, 1.0
    for entry in entries:
        total += values[entry]
        least = -1.0 if keys[entry] == SILENT else min(least, values[entry])
    # A source's top few classes leave the rest to the others, evenly.
    rest = max(0.0, 1.0 - total) if size == 1 or total < 1 - ROUNDING else 0.0
    if not _are_probabilities(total, least) or (rest > 0 and size >= classes):
        return SILENT
    for y in range(classes):
        probabilities[row, y] = rest / max(1, classes - size)
    for entry in entries:
        probabilities[row, keys[entry]] = 0.0
    for entry in entries:
        probabilities[row, keys[entry]] += values[entry] / (total + rest)
    top = 0
    for y in range(classes):
        top = y if probabilities[row, y] > probabilities[row, top] else top
    return top
