"""What the sources said, as arrays in which silence takes no room."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.numerics.arrays import Flags, Floats, Ids

NO_VECTOR = -1


class Outputs(NamedTuple):
    """The outputs of item i are rows `starts[i]` to `starts[i + 1]` of the next three arrays."""

    starts: Ids
    sources: Ids
    stated: Ids
    """The class that an output names, or finds most probable."""
    vectors: Ids
    """Its row of `probabilities`, or NO_VECTOR for a bare class."""
    probabilities: Floats

    @property
    def lengths(self) -> Ids:
        """How many outputs each item has."""
        return self.starts[1:] - self.starts[:-1]

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Repeat each item's value for each of its outputs."""
        return np.repeat(values, self.lengths, axis=0)

    def of_items(self, chosen: Flags) -> "Outputs":
        starts = np.zeros(np.count_nonzero(chosen) + 1, np.int32)
        np.cumsum(self.lengths[chosen], out=starts[1:])
        return self._keeping(self.spread(chosen), starts)

    def of_outputs(self, kept: Flags) -> "Outputs":
        """The same items, with the other outputs silenced."""
        return self._keeping(kept, np.append(0, kept.cumsum())[self.starts].astype(np.int32))

    def _keeping(self, kept: Flags, starts: Ids) -> "Outputs":
        return Outputs(
            starts, self.sources[kept], self.stated[kept], self.vectors[kept], self.probabilities
        )
