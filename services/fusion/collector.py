"""From the items that users send to `Columns`. A batch is flattened by iterators, not by loops."""

import struct
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.fusion.columns import BARE, Columns
from services.fusion.lookup import Lookup
from services.fusion.settings import faulty_output
from services.numerics.arrays import Ids
from services.schema import as_label

_flatten = chain.from_iterable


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


def _number_keys(maps: list[dict[str, Any]], numbers: Lookup[int]) -> Ids:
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
