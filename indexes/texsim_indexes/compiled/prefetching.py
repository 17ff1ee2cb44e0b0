"""A hint to the processor, for kernels that visit rows in no regular order."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = builder.bitcast(builder.gep(array.data, [arguments[1]]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, keep_in_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
    builder.call(function, [address, for_reading, keep_in_cache, as_data])
    return context.get_dummy_value()


def _prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    """Start loading the element at a flat position. A position out of range is harmless."""
    return types.void(array, types.intp), _emit


prefetch = intrinsic(_prefetch)
