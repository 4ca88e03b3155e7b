"""Sixteen floats as one value, which kernels keep in vector registers.

numba vectorises long loops by itself, but not a running sum or maximum over short rows.
LLVM splits the vector to fit whatever processor it compiles for.
"""

import operator
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

LANES = 16
_LINE_BYTES = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def whole_lanes(count: int) -> int:
    """The next multiple of LANES."""
    return -(-count // LANES) * LANES


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line: a load that straddles two lines costs double."""
    size = prod(shape)
    memory = np.zeros(size + LANES, dtype=np.float32)
    start = -memory.ctypes.data % _LINE_BYTES // memory.itemsize
    return memory[start : start + size].reshape(shape)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Point at the lanes of the first three arguments: a matrix, a row and a column."""
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    row, column = (
        context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)
    )
    rows, columns = cgutils.unpack_tuple(builder, matrix.shape)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, rows)
        cgutils.do_boundscheck(context, builder, builder.add(column, row.type(LANES - 1)), columns)
    element = builder.gep(matrix.data, [builder.add(builder.mul(row, columns), column)])
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)
    return builder.bitcast(element, vector.as_pointer())


def _is_matrix(array: Any, *dtypes: Any) -> bool:
    return bool(array.ndim == 2 and array.layout == "C" and array.dtype in dtypes)


def _load(_typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """load(matrix, row, column): matrix[row, column : column + LANES], as floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_address(context, builder, signature, arguments), align=1)
        return values if matrix.dtype == types.float32 else builder.sitofp(values, _VECTOR)

    fits = _is_matrix(matrix, types.float32, types.int16, types.int8)
    return (_lanes(matrix, row, column), generate) if fits else None


def _store(_typing: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    """store(matrix, row, column, values): matrix[row, column : column + LANES] = values."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    fits = _is_matrix(matrix, types.float32)
    return (types.void(matrix, row, column, values), generate) if fits else None


def _spread(_typing: Any, number: Any) -> Any:
    """spread(number): the number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.cast(builder, arguments[0], signature.args[0], types.float32)
        first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(number), generate


def _where_greater(_typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """where_greater(left, right, then, otherwise): as np.where(left > right, then, otherwise)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return _lanes(left, right, then, otherwise), generate


def _elementwise(name: str) -> Any:
    """One of LLVM's functions of a float, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, shape, f"{name}.v{LANES}f32")
        return builder.call(function, arguments)

    return intrinsic(lambda _typing, values: (_lanes(values), generate))


def _define_operator(symbol: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return instruction(builder, *arguments, flags=["contract"])

    def result_type(left: Any, right: Any) -> Any:
        return _lanes if left == right == _lanes else None

    type_callable(symbol)(lambda _typing: result_type)
    lower_builtin(symbol, _LanesType, _LanesType)(generate)


load = intrinsic(_load)
store = intrinsic(_store)
spread = intrinsic(_spread)
where_greater = intrinsic(_where_greater)
absolute = _elementwise("llvm.fabs")
square_root = _elementwise("llvm.sqrt")
_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.iadd, ir.IRBuilder.fadd)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
