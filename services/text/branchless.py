"""A choice without a branch, for conditions that the processor cannot predict."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _choose(_typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """choose(condition, if_true, if_false) between two integers. It works only inside kernels.

    LLVM turns a plain conditional expression into a branch wherever it guesses that one is faster.
    """

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


choose = intrinsic(_choose)
