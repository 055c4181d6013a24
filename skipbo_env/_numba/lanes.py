"""Sixteen bytes at a time, in one vector register."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from skipbo_env._numba.memory import operation, vector_address

Lanes = Any  # sixteen bytes in one vector register
WIDTH = 16

_BYTE, _INT = ir.IntType(8), ir.IntType(32)
_VECTOR = ir.VectorType(_BYTE, WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _shuffle(builder: Any, lanes: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(_INT, WIDTH)(order))


@operation
def load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(
            vector_address(context, builder, array, args[0], args[1], _VECTOR), align=1
        )

    return _LANES(array, types.intp), generate


@operation
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write all sixteen lanes. For a shorter field, write the field after it later."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(
            args[2], vector_address(context, builder, array, args[0], args[1], _VECTOR), align=1
        )

    return types.void(array, types.intp, _LANES), generate


@operation
def cycle(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The lanes a b c d a b c d ..."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _VECTOR(None)
        for lane, value in enumerate(args):
            lanes = builder.insert_element(lanes, builder.trunc(value, _BYTE), _INT(lane))
        return _shuffle(builder, lanes, [lane % 4 for lane in range(WIDTH)])

    return _LANES(*[types.int64] * 4), generate


@operation
def spread(_: Any, lanes: Any) -> Any:
    """The first four lanes, four times each: a a a a b b b b ..."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffle(builder, args[0], [lane // 4 for lane in range(WIDTH)])

    return _LANES(_LANES), generate


def _lanewise(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    def define(_: Any, left: Any, right: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda context, builder, _, args: combine(builder, *args)

    return operation(define)


equal = _lanewise(lambda builder, a, b: builder.zext(builder.icmp_signed("==", a, b), _VECTOR))
greater = _lanewise(lambda builder, a, b: builder.zext(builder.icmp_signed(">", a, b), _VECTOR))
minus = _lanewise(lambda builder, a, b: builder.sub(a, b))
either = _lanewise(lambda builder, a, b: builder.or_(a, b))
