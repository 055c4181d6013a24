"""Sets of up to 64 places, as the bits of one word."""

from typing import Any

from llvmlite import ir
from numba import types

from skipbo_env._numba.memory import operation, vector_address

_BYTES = ir.VectorType(ir.IntType(8), 64)


@operation
def differing(_: Any, left: Any, left_at: Any, right: Any, right_at: Any) -> Any:
    """The places, among 64 bytes from each index, at which two flat arrays differ."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        one = builder.load(
            vector_address(context, builder, left, args[0], args[1], _BYTES), align=1
        )
        two = builder.load(
            vector_address(context, builder, right, args[2], args[3], _BYTES), align=1
        )
        return builder.bitcast(builder.icmp_signed("!=", one, two), ir.IntType(64))

    return types.int64(left, types.intp, right, types.intp), generate


@operation
def lowest(_: Any, places: Any) -> Any:
    """The first of the places, of which there must be one."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate
