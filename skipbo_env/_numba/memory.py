"""Operations on memory that Numba has no words for.

They are written in portable LLVM, and check their bounds under NUMBA_BOUNDSCHECK=1. Arrays given to
them are flat and contiguous.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64

_BYTE, _INT = ir.IntType(8), ir.IntType(32)


def operation(define: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(define))


def address_of(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: Any) -> Any:
    """The address of `count` items from `index`."""
    items = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for edge in (index, builder.add(index, count)):
            end = builder.add(items.nitems, index.type(1))
            negative = builder.icmp_signed("<", edge, index.type(0))
            cgutils.do_boundscheck(context, builder, builder.select(negative, end, edge), end)
    return builder.gep(items.data, [index])


@operation
def copy_record(_: Any, target: Any, source: Any) -> Any:
    """`target = source`, as one block copy."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        size = context.get_constant(types.intp, target.size)
        cgutils.raw_memmove(builder, args[0], args[1], size, 1)

    return types.void(target, source), generate


@operation
def copy_bytes(_: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    """`target[to:to + count] = source[start:start + count]`. The two may overlap."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        destination = address_of(context, builder, target, args[0], args[1], args[4])
        origin = address_of(context, builder, source, args[2], args[3], args[4])
        cgutils.raw_memmove(builder, destination, origin, args[4], 1)

    return types.void(target, types.intp, source, types.intp, types.intp), generate


@operation
def prefetch(_: Any, record: Any, offset: Any) -> Any:
    """Start to fetch a cache line of a record, which will soon be needed."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _BYTE.as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.gep(builder.bitcast(args[0], pointer), [args[1]])
        builder.call(function, [address, _INT(1), _INT(3), _INT(1)])  # to write, soon, data

    return types.void(record, types.intp), generate


@operation
def atomic_add(_: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Add to an int64 counter that threads share, and return its value before."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counter = address_of(context, builder, counters, args[0], args[1], args[1].type(1))
        return builder.atomic_rmw("add", counter, args[2], "seq_cst")

    return types.int64(counters, types.intp, types.int64), generate


def vector_address(context: Any, builder: Any, kind: Any, array: Any, at: Any, vector: Any) -> Any:
    """The address of one LLVM `vector` of items, from index `at`."""
    address = address_of(context, builder, kind, array, at, at.type(vector.count))
    return builder.bitcast(address, vector.as_pointer())
