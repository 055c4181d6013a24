"""Columns: vectors with a byte for each of ROWS rows. A table is an int8 array of them."""

from typing import Any

from llvmlite import ir
from numba import types

from skipbo_env._numba.operations import AS_GIVEN, INT, Items, operation
from skipbo_env._numba.vectors import Vector, basics, picked

Column = Any
ROWS = 32
_COLUMN = Vector(types.int8, ROWS)
filled = basics(_COLUMN)[2]


@operation(_COLUMN, AS_GIVEN, types.intp)
def read(builder: Any, table: Items, index: Any) -> Any:
    return table.load(builder.mul(index, index.type(ROWS)), _COLUMN.llvm)


@operation(types.void, AS_GIVEN, types.intp, _COLUMN)
def write(builder: Any, table: Items, index: Any, column: Any) -> None:
    table.store(builder.mul(index, index.type(ROWS)), column)


@operation(_COLUMN, _COLUMN, _COLUMN, _COLUMN)
def where(builder: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.icmp_signed("!=", condition, then.type(None)), then, otherwise)


@operation(types.boolean, _COLUMN)
def in_any_row(builder: Any, condition: Any) -> Any:
    is_set = builder.icmp_signed("!=", condition, condition.type(None))
    return builder.icmp_unsigned("!=", builder.bitcast(is_set, INT), INT(0))


@operation(_COLUMN, _COLUMN, _COLUMN)
def look_up(builder: Any, values: Any, rows: Any) -> Any:
    """`values[rows]`, for rows from 0 to 15."""
    values, found = picked(builder, range(16), values), rows.type(None)
    for row in map(INT, range(ROWS)):  # LLVM makes one shuffle of this, where there is one
        index = builder.zext(builder.extract_element(rows, row), INT)
        found = builder.insert_element(found, builder.extract_element(values, index), row)
    return found


@operation(types.void, AS_GIVEN, types.intp, AS_GIVEN)
def write_across(builder: Any, table: Items, first: Any, words: Items) -> None:
    """Turn the eight columns from `first` into one of the ROWS int64 `words` for each row."""
    start = builder.mul(first, first.type(ROWS))
    parts = [table.load(builder.add(start, first.type(n * ROWS)), _COLUMN.llvm) for n in range(8)]
    for width in (1, 2, 4):  # interleave neighbours, a row's `width` bytes at a time
        order = [
            (side * ROWS + row) * width + at
            for row in range(ROWS)
            for side in (0, 1)
            for at in range(width)
        ]
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [picked(builder, order, *pair) for pair in pairs]
    words.store(first.type(0), builder.bitcast(parts[0], ir.VectorType(ir.IntType(64), ROWS)))
