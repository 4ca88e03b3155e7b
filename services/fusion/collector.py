"""From outputs as users send them to arrays. A batch is flattened by iterators, not by loops."""

import struct
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.errors import InvalidError, listed
from services.fusion.lookup import Lookup
from services.fusion.outputs import NO_VECTOR, Indices, Outputs
from services.fusion.settings import ROUNDING, are_probabilities, faulty_output
from services.kernels import kernel
from services.schema import as_label

SILENT = -1
"""The class number of a blank."""
BARE = -1
"""The size of an output that is no map."""

_are_probabilities = kernel(are_probabilities)
_flatten = chain.from_iterable


class Columns(NamedTuple):
    """Outputs as they were sent, blanks included."""

    lengths: Indices
    """How many outputs each item has."""
    sources: Indices
    sizes: Indices
    """Of each output's map, or BARE."""
    bare: Indices
    """The class of each bare output."""
    keys: Indices
    """The class of each entry of the maps."""
    values: NDArray[np.float32]


class Collector(NamedTuple):
    sources: Lookup[int]
    classes: Lookup[int]
    class_map: Mapping[str, Mapping[str, str]]

    def columns(self, items: Sequence[Mapping[str, Any]]) -> Columns:
        by_item = [item.get("outputs") or {} for item in items]
        try:
            return self._columns([*map(self._translate, by_item)] if self.class_map else by_item)
        except (TypeError, OverflowError, struct.error):
            pairs = _flatten(map(dict.items, by_item))
            raise faulty_output(next(name for name, each in pairs if _is_malformed(each))) from None

    def _columns(self, by_item: list[dict[str, Any]]) -> Columns:
        outputs = [*_flatten(map(dict.values, by_item))]
        kinds = {*map(type, outputs)}
        if dict not in kinds:
            sizes, bare, maps = [BARE] * len(outputs), outputs, []
        elif len(kinds) == 1:
            sizes, bare, maps = [*map(len, outputs)], [], outputs
        else:
            sizes = [len(output) if type(output) is dict else BARE for output in outputs]
            bare = [output for output in outputs if type(output) is not dict]
            maps = [output for output in outputs if type(output) is dict]
        if int in kinds:
            bare = [str(output) if type(output) is int else output for output in bare]
        return Columns(
            _packed([*map(len, by_item)], np.int32),
            _number_keys(by_item, self.sources),
            _packed(sizes, np.int32),
            _packed([*map(self.classes.__getitem__, bare)], np.int32),
            _number_keys(maps, self.classes),
            _packed([*_flatten(map(dict.values, maps))], np.float32),
        )

    def _translate(self, outputs: dict[str, Any]) -> dict[str, Any]:
        translated = dict(outputs)
        for source, output in outputs.items():
            if not (names := self.class_map.get(str(as_label(source)))):
                continue
            if type(output) is dict:
                merged: dict[str, float] = {}
                translated[source] = merged
                for spelling, p in output.items():
                    name = names.get(str(as_label(spelling)), spelling)
                    merged[name] = merged.get(name, 0) + p
            elif isinstance(spelling := as_label(output), str):
                translated[source] = names.get(spelling, spelling)
        return translated


def _number_keys(maps: list[dict[str, Any]], numbers: Lookup[int]) -> Indices:
    """Most batches repeat the first map's keys, which then need looking up only once."""
    keys, copies = [*_flatten(maps)], 1
    if len(maps) > 1 and keys == [*maps[0]] * len(maps):
        keys, copies = [*maps[0]], len(maps)
    return _packed([*map(numbers.__getitem__, keys)], np.int32, copies)


def _packed(numbers: list[Any], dtype: type[np.generic], copies: int = 1) -> NDArray[Any]:
    """`struct` is quicker at this than numpy, and takes neither null nor text for a number."""
    packed = struct.pack(f"{len(numbers)}{np.dtype(dtype).char}", *numbers)
    return np.frombuffer(bytearray(packed * copies), dtype)


def _is_malformed(output: object) -> bool:
    if isinstance(output, dict):
        return not all(isinstance(p, int | float) and 0 <= p <= 2 for p in output.values())
    return isinstance(output, list)


def as_outputs(columns: Columns, sources: list[str], class_count: int) -> Outputs:
    outputs, faulty, repeated = _unpack(columns, len(sources), class_count)
    if faulty != SILENT:
        raise faulty_output(sources[faulty])
    if repeated != SILENT:
        raise InvalidError(f"An item spells {listed([sources[repeated]])} in two ways. Keep one.")
    return outputs


@kernel
def _unpack(columns: Columns, source_count: int, class_count: int) -> tuple[Outputs, int, int]:
    """Drop the blanks and fill in the maps. Also names a faulty source, and a repeated one."""
    lengths, senders, sizes, bare, keys, values = columns
    starts, latest = np.zeros(len(lengths) + 1, np.int32), np.full(source_count, -1)
    sources, stated, vectors = senders.copy(), senders.copy(), senders.copy()
    probabilities = np.empty((len(sizes) - len(bare), class_count), np.float32)
    faulty = repeated = SILENT
    sent = kept = next_bare = next_entry = next_vector = 0
    for item, length in enumerate(lengths):
        for _ in range(length):
            source, size, top, vector = senders[sent], sizes[sent], SILENT, NO_VECTOR
            if size == BARE:
                top = bare[next_bare]
                next_bare += 1
            elif size > 0:
                top = _fill(probabilities, next_vector, keys, values, next_entry, size)
                faulty = source if top == SILENT else faulty
                vector, next_vector, next_entry = next_vector, next_vector + 1, next_entry + size
            repeated = source if latest[source] == item else repeated
            latest[source] = item
            sources[kept], stated[kept], vectors[kept] = source, top, vector
            sent, kept = sent + 1, kept + (top != SILENT)
        starts[item + 1] = kept
    kept_columns = sources[:kept], stated[:kept], vectors[:kept], probabilities[:next_vector]
    return Outputs(starts, *kept_columns), faulty, repeated


@kernel(inline="always")
def _fill(
    probabilities: NDArray[np.float32],
    row: int,
    keys: Indices,
    values: NDArray[np.float32],
    start: int,
    size: int,
) -> int:
    """Write a map as a whole distribution, and name its top class; SILENT if it is none."""
    total, least = 0.0, 1.0
    for entry in range(start, start + size):
        total += values[entry]
        least = -1.0 if keys[entry] == SILENT else min(least, values[entry])
    # A source's top few classes leave the rest to the others, evenly.
    classes = probabilities.shape[1]
    rest = max(0.0, 1.0 - total) if size == 1 or total < 1 - ROUNDING else 0.0
    if not _are_probabilities(total, least) or (rest > 0 and size >= classes):
        return SILENT
    for y in range(classes):
        probabilities[row, y] = rest / max(1, classes - size)
    for entry in range(start, start + size):
        probabilities[row, keys[entry]] = 0.0
    for entry in range(start, start + size):
        probabilities[row, keys[entry]] += values[entry] / (total + rest)
    top = 0
    for y in range(classes):
        top = y if probabilities[row, y] > probabilities[row, top] else top
    return top
