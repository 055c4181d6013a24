"""Columns of small numbers, in vector registers, so that a kernel works on many cases at once.

A column has a signed byte for each of ROWS rows. `+ - & | == != < <= > >=` work row by row, as in
NumPy, between two columns or a column and a number. A comparison gives 1 or 0. A table is a flat
int8 array of columns end to end.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from skipbo_env._numba.memory import operation, vector_address

Column = Any
ROWS = 32

_BYTE, _INT = ir.IntType(8), ir.IntType(32)
_VECTOR = ir.VectorType(_BYTE, ROWS)


class _ColumnType(types.Type):  # type: ignore[misc]
    pass


_COLUMN = _ColumnType("Column")
_NUMBERS = (types.Integer, types.Boolean)
register_model(_ColumnType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _columns(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments, with each number repeated in every row."""
    columns = []
    for kind, value in zip(signature.args, args, strict=True):
        if kind != _COLUMN:
            byte = context.cast(builder, value, kind, types.int8)
            first = builder.insert_element(_VECTOR(None), byte, _INT(0))
            value = builder.shuffle_vector(first, first, ir.VectorType(_INT, ROWS)(None))
        columns.append(value)
    return columns


def _is_set(builder: Any, column: Any) -> Any:
    return builder.icmp_signed("!=", column, _VECTOR(None))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    at = builder.mul(args[1], args[1].type(ROWS))
    return vector_address(context, builder, signature.args[0], args[0], at, _VECTOR)


@operation
def read(_: Any, table: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return _COLUMN(table, types.intp), generate


@operation
def write(_: Any, table: Any, index: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    return types.void(table, types.intp, _COLUMN), generate


@operation
def filled(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _columns(context, builder, signature, args)[0]

    return _COLUMN(types.int64), generate


@operation
def where(_: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        condition, then, otherwise = _columns(context, builder, signature, args)
        return builder.select(_is_set(builder, condition), then, otherwise)

    return _COLUMN(condition, then, otherwise), generate


@operation
def look_up(_: Any, values: Any, rows: Any) -> Any:
    """`values[rows]`, for rows from 0 to 15."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _picked(builder, args[0], args[0], range(16))
        found = _VECTOR(None)
        for row in map(_INT, range(ROWS)):  # LLVM makes one shuffle of this, where there is one
            index = builder.zext(builder.extract_element(args[1], row), _INT)
            found = builder.insert_element(found, builder.extract_element(values, index), row)
        return found

    return _COLUMN(_COLUMN, _COLUMN), generate


@operation
def write_across(_: Any, table: Any, first: Any, words: Any) -> Any:
    """Turn the eight columns from `first` into one of the ROWS int64 `words` for each row."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        indices = [builder.add(args[1], args[1].type(step)) for step in range(8)]
        parts = [
            builder.load(_address(context, builder, signature, (args[0], index)), align=1)
            for index in indices
        ]
        width = 1
        while len(parts) > 1:  # interleave neighbours, a row's `width` bytes at a time
            order = [
                (side * ROWS + row) * width + at
                for row in range(ROWS)
                for side in (0, 1)
                for at in range(width)
            ]
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts, width = [_picked(builder, *pair, order) for pair in pairs], 2 * width
        kind = ir.VectorType(ir.IntType(64), ROWS)
        address = vector_address(context, builder, words, args[2], args[1].type(0), kind)
        builder.store(builder.bitcast(parts[0], kind), address, align=1)

    return types.void(table, types.intp, words), generate


def _picked(builder: Any, left: Any, right: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INT, len(order))(list(order)))


@operation
def in_any_row(_: Any, condition: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(_is_set(builder, args[0]), ir.IntType(ROWS))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_COLUMN), generate


class _Operator(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, keywords: Any) -> Any:
        if _COLUMN in args and all(isinstance(arg, (_ColumnType, *_NUMBERS)) for arg in args):
            return _COLUMN(*map(types.unliteral, args))
        return None


def _define(combine: Callable[..., Any], *operators: Any) -> None:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return combine(builder, *_columns(context, builder, signature, args))

    for function in operators:
        infer_global(function)(type("ColumnOperator", (_Operator,), {}))
        lower_builtin(function, _ColumnType, _ColumnType)(generate)
        for number in _NUMBERS:
            lower_builtin(function, _ColumnType, number)(generate)
            lower_builtin(function, number, _ColumnType)(generate)


def _comparing(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.zext(
        builder.icmp_signed(sign, left, right), _VECTOR
    )


_define(ir.IRBuilder.add, operator.add, operator.iadd)
_define(ir.IRBuilder.sub, operator.sub, operator.isub)
_define(ir.IRBuilder.and_, operator.and_, operator.iand)
_define(ir.IRBuilder.or_, operator.or_, operator.ior)
_define(_comparing("=="), operator.eq)
_define(_comparing("!="), operator.ne)
_define(_comparing("<"), operator.lt)
_define(_comparing("<="), operator.le)
_define(_comparing(">"), operator.gt)
_define(_comparing(">="), operator.ge)
