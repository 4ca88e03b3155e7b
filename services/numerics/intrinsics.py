"""Processor instructions that numba has no name for. They work only inside kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """prefetch(array, index): start loading the element at a flat index. It never faults."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
        address = builder.bitcast(builder.gep(data, [offset]), cgutils.voidptr_t)
        flag = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        for_reading, keep_in_all_caches, as_data = flag(0), flag(3), flag(1)
        builder.call(function, [address, for_reading, keep_in_all_caches, as_data])
        return context.get_dummy_value()

    return types.void(array, index), generate


def _choose(_typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """choose(condition, if_true, if_false) between two integers.

    LLVM turns a plain conditional expression into a branch wherever it guesses that one is faster.
    """

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


def _load_bytes(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> Any:
    """So many bytes of the first argument, from the position that is the second."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    position = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        last = builder.add(position, position.type(count - 1))
        cgutils.do_boundscheck(context, builder, last, array.nitems)
    vector = ir.VectorType(ir.IntType(8), count)
    address = builder.bitcast(builder.gep(array.data, [position]), vector.as_pointer())
    return builder.load(address, align=1)


def _eight_bytes(_typing: Any, array: Any, position: Any) -> Any:
    """eight_bytes(array, position): array[position : position + 8].view(np.int64)[0]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = _load_bytes(context, builder, signature, arguments, 8)
        return builder.bitcast(loaded, ir.IntType(64))

    return types.int64(array, position), generate


def _nonzero_bits(_typing: Any, array: Any, position: Any) -> Any:
    """nonzero_bits(array, position): bit i tells whether byte position + i is not 0, for i < 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = _load_bytes(context, builder, signature, arguments, 64)
        flags = builder.icmp_unsigned("!=", loaded, loaded.type(None))
        return builder.bitcast(flags, ir.IntType(64))

    return types.int64(array, position), generate


def _lowest_bit(_typing: Any, bits: Any) -> Any:
    """lowest_bit(bits): the place of the lowest bit that is set. There must be one."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.uint64), generate


prefetch = intrinsic(_prefetch)
choose = intrinsic(_choose)
eight_bytes = intrinsic(_eight_bytes)
nonzero_bits = intrinsic(_nonzero_bits)
lowest_bit = intrinsic(_lowest_bit)
