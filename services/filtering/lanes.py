"""Adding rows of int16 to a row of float32, a whole cache line in a few vector instructions."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_SHORTS = ir.VectorType(ir.IntType(16), LANES)
_ALL_FIRST = ir.VectorType(ir.IntType(32), LANES)(None)
_FUSED = ["contract"]


def _add_lanes(
    _typing: Any, totals: Any, text: Any, dense: Any, rows: Any, factors: Any, lane: Any
) -> Any:
    """Inside a kernel, add_lanes(totals, text, dense, rows, factors, lane) does

        for row, factor in zip(rows, factors):
            totals[text, lane : lane + LANES] += factor * dense[row, lane : lane + LANES]

    LLVM's own vectoriser gives so short a loop a scalar tail that costs more than its body.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def address(argument: int, row: Any, vector: Any) -> Any:
            kind = signature.args[argument]
            array = context.make_array(kind)(context, builder, arguments[argument])
            first = cgutils.get_item_pointer(context, builder, kind, array, [row, arguments[5]])
            return builder.bitcast(first, vector.as_pointer())

        total = _FLOATS([-0.0] * LANES)
        for place in range(len(rows)):
            row, factor = (builder.extract_value(arguments[index], place) for index in (3, 4))
            shorts = builder.load(address(2, row, _SHORTS), typ=_SHORTS, align=2)
            lone = builder.insert_element(_FLOATS(None), factor, ir.IntType(32)(0))
            spread = builder.shuffle_vector(lone, lone, _ALL_FIRST)
            product = builder.fmul(builder.sitofp(shorts, _FLOATS), spread, flags=_FUSED)
            total = builder.fadd(total, product, flags=_FUSED)
        target = address(0, arguments[1], _FLOATS)
        builder.store(builder.fadd(total, builder.load(target, typ=_FLOATS, align=4)), target, 4)
        return context.get_dummy_value()

    indices = types.UniTuple(types.intp, len(rows))
    return types.void(totals, types.intp, dense, indices, factors, types.intp), generate


add_lanes = intrinsic(_add_lanes)
