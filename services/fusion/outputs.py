"""What the sources said, as arrays in which silence takes no room."""

from array import array
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.fusion.lookup import Lookup
from services.fusion.settings import check_probabilities
from services.kernels import kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Flags = NDArray[np.bool_]

NO_VECTOR = -1


class Outputs(NamedTuple):
    """The outputs of item i are rows `starts[i]` to `starts[i + 1]` of the next three arrays."""

    starts: Indices
    sources: Indices
    stated: Indices
    """The class that an output names, or finds most probable."""
    vectors: Indices
    """Its row of `probabilities`, or NO_VECTOR for a bare class."""
    probabilities: NDArray[np.float32]

    @property
    def item_count(self) -> int:
        return len(self.starts) - 1

    @property
    def class_count(self) -> int:
        return int(self.probabilities.shape[1])

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Repeat each item's value for each of its outputs."""
        return np.repeat(values, np.diff(self.starts), axis=0)

    def of_items(self, chosen: Flags) -> "Outputs":
        starts = np.zeros(np.count_nonzero(chosen) + 1, np.int32)
        np.cumsum(np.diff(self.starts)[chosen], out=starts[1:])
        return self._keeping(self.spread(chosen), starts)

    def of_outputs(self, kept: Flags) -> "Outputs":
        """The same items, with the other outputs silenced."""
        return self._keeping(kept, np.append(0, kept.cumsum())[self.starts].astype(np.int32))

    def _keeping(self, kept: Flags, starts: Indices) -> "Outputs":
        return Outputs(
            starts, self.sources[kept], self.stated[kept], self.vectors[kept], self.probabilities
        )


class Source(NamedTuple):
    number: int
    spellings: Lookup[int]
    """The class number of each way in which this source writes a class."""


class Collector:
    """Packs items' outputs as they stream by."""

    def __init__(self, sources: Lookup[Source]) -> None:
        self._lookup = sources
        self.starts = array("i", [0])
        self.sources = array("i")
        self.sizes = array("i")  # Of each output's map; 0 for a bare class.
        self.classes = array("i")
        self.values = array("f")

    def add(self, outputs: Mapping[str, Any]) -> None:
        lookup, sources, sizes, classes = self._lookup, self.sources, self.sizes, self.classes
        for name, output in outputs.items():
            number, spellings = lookup[name]
            if type(output) is dict:
                if not output:
                    continue
                check_probabilities(name, output)
                classes.fromlist([spellings[spelling] for spelling in output])
                self.values.fromlist([*output.values()])
                sizes.append(len(output))
            elif output is None or output == "":
                continue
            else:
                classes.append(spellings[output])
                sizes.append(0)
            sources.append(number)
        self.starts.append(len(sources))

    def outputs(self, class_count: int) -> Outputs:
        sizes, classes = np.frombuffer(self.sizes, np.int32), np.frombuffer(self.classes, np.int32)
        return Outputs(
            np.frombuffer(self.starts, np.int32),
            np.frombuffer(self.sources, np.int32),
            *_unpack(sizes, classes, np.frombuffer(self.values, np.float32), class_count),
        )


@kernel
def _unpack(
    sizes: Indices, classes: Indices, values: NDArray[np.float32], class_count: int
) -> tuple[Indices, Indices, NDArray[np.float32]]:
    """Turn maps into whole distributions. A lone class leaves the rest to the others, evenly."""
    stated = np.empty(len(sizes), np.int32)
    vectors = np.empty(len(sizes), np.int32)
    vector_count = 0
    for size in sizes:
        vector_count += size > 0
    probabilities = np.empty((vector_count, class_count), np.float32)
    next_class = next_value = next_vector = 0
    for output, size in enumerate(sizes):
        if size == 0:
            stated[output], vectors[output] = classes[next_class], NO_VECTOR
            next_class += 1
            continue
        vector = probabilities[next_vector]
        rest = max(0.0, 1.0 - values[next_value]) / (class_count - 1) if size == 1 else 0.0
        for y in range(class_count):
            vector[y] = rest
        vector[classes[next_class]] = 0.0
        total = rest * (class_count - 1)
        for entry in range(size):
            vector[classes[next_class + entry]] += values[next_value + entry]
            total += values[next_value + entry]
        top = 0
        for y in range(class_count):
            vector[y] /= total
            if vector[y] > vector[top]:
                top = y
        stated[output], vectors[output] = top, next_vector
        next_class += size
        next_value += size
        next_vector += 1
    return stated, vectors, probabilities
