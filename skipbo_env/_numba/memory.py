"""Operations on arrays and records."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from skipbo_env._numba.operations import AS_GIVEN, BYTE, INT, Items, operation

CACHE_LINE = 64


@operation(types.void, AS_GIVEN, AS_GIVEN)
def copy_record(builder: Any, target: Any, source: Any) -> None:
    """`target = source`, as one block copy."""
    cgutils.raw_memmove(builder, target, source, cgutils.sizeof(builder, target.type), 1)


@operation(types.void, AS_GIVEN, types.intp, AS_GIVEN, types.intp, types.intp)
def copy_bytes(builder: Any, target: Items, to: Any, source: Items, start: Any, count: Any) -> None:
    """`target[to:to + count] = source[start:start + count]`. The two may overlap."""
    cgutils.raw_memmove(builder, target.address(to, count), source.address(start, count), count, 1)


@operation(types.void, AS_GIVEN, types.intp)
def prefetch(builder: Any, record: Any, offset: Any) -> None:
    """Start to fetch a cache line of a record, which will soon be needed."""
    kind = ir.FunctionType(ir.VoidType(), [BYTE.as_pointer(), INT, INT, INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    address = builder.gep(builder.bitcast(record, BYTE.as_pointer()), [offset])
    builder.call(function, [address, INT(1), INT(3), INT(1)])  # to write, soon, data


@operation(types.int64, AS_GIVEN, types.intp, types.int64)
def atomic_add(builder: Any, counters: Items, index: Any, amount: Any) -> Any:
    """Add to an int64 counter that threads share, and return its value before."""
    return builder.atomic_rmw("add", counters.address(index, index.type(1)), amount, "seq_cst")


@operation(types.int64, AS_GIVEN, types.intp, AS_GIVEN, types.intp)
def differing(builder: Any, left: Items, left_at: Any, right: Items, right_at: Any) -> Any:
    """The places, among 64 bytes from each index, at which two arrays differ: a bit for each."""
    row = ir.VectorType(BYTE, 64)
    differs = builder.icmp_signed("!=", left.load(left_at, row), right.load(right_at, row))
    return builder.bitcast(differs, ir.IntType(64))


@operation(types.int64, types.int64)
def lowest(builder: Any, places: Any) -> Any:
    """The first of such places, of which there must be one."""
    return builder.cttz(places, ir.IntType(1)(1))
