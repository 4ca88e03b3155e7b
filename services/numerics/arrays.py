"""Names for the types of array that the methods pass around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ids = NDArray[np.int32]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
