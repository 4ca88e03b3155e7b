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


prefetch = intrinsic(_prefetch)
