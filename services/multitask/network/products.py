"""Matrix products whose rows do not depend on the rest of the batch, or on a thread pool."""

from services.numerics.arrays import Floats
from services.numerics.kernels import kernel
from services.numerics.lanes import LANES, load, spread, store


@kernel
def multiply(left: Floats, right: Floats, product: Floats) -> None:
    """product = left[:, :len(right)] @ right, where `right` is whole lanes wide."""
    last = len(left) - 1
    # Six rows at once hide the latency of an addition, and still fit in AVX2's registers.
    for row0 in range(0, len(left), 6):
        row1, row2, row3 = min(row0 + 1, last), min(row0 + 2, last), min(row0 + 3, last)
        row4, row5 = min(row0 + 4, last), min(row0 + 5, last)
        for column in range(0, right.shape[1], LANES):
            sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = spread(0)
            for inner in range(len(right)):
                weights = load(right, inner, column)
                sum0 += spread(left[row0, inner]) * weights
                sum1 += spread(left[row1, inner]) * weights
                sum2 += spread(left[row2, inner]) * weights
                sum3 += spread(left[row3, inner]) * weights
                sum4 += spread(left[row4, inner]) * weights
                sum5 += spread(left[row5, inner]) * weights
            store(product, row0, column, sum0)
            store(product, row1, column, sum1)
            store(product, row2, column, sum2)
            store(product, row3, column, sum3)
            store(product, row4, column, sum4)
            store(product, row5, column, sum5)
