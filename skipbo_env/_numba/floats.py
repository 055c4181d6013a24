"""Thirty-two floats at a time, in vector registers.

Nothing here is reordered or fused, so a network gives the same bits on every machine.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from skipbo_env._numba.memory import operation, vector_address

Floats = Any
WIDTH = 32

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ZEROS = _VECTOR([0.0] * WIDTH)


class _FloatsType(types.Type):  # type: ignore[misc]
    pass


_FLOATS = _FloatsType("Floats")
register_model(_FloatsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _pick(builder: Any, floats: Any, lanes: range | list[int]) -> Any:
    return builder.shuffle_vector(floats, floats, ir.VectorType(_INT, len(lanes))(list(lanes)))


@operation
def load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(
            vector_address(context, builder, array, args[0], args[1], _VECTOR), align=4
        )

    return _FLOATS(array, types.intp), generate


@operation
def store(_: Any, array: Any, at: Any, floats: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(
            args[2], vector_address(context, builder, array, args[0], args[1], _VECTOR), align=4
        )

    return types.void(array, types.intp, _FLOATS), generate


@operation
def repeat(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _pick(builder, builder.insert_element(_ZEROS, args[0], _INT(0)), [0] * WIDTH)

    return _FLOATS(types.float32), generate


@operation
def total(_: Any, floats: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, count = args[0], WIDTH
        while count > 1:
            low, high = range(count // 2), range(count // 2, count)
            sums = builder.fadd(_pick(builder, sums, low), _pick(builder, sums, high))
            count //= 2
        return builder.extract_element(sums, _INT(0))

    return types.float32(_FLOATS), generate


def _pairwise(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    def define(_: Any, left: Any, right: Any) -> Any:
        return _FLOATS(left, right), lambda context, builder, _, args: combine(builder, *args)

    return operation(define)


plus = _pairwise(lambda builder, a, b: builder.fadd(a, b))
minus = _pairwise(lambda builder, a, b: builder.fsub(a, b))
times = _pairwise(lambda builder, a, b: builder.fmul(a, b))
# gate(a, b) is a where b is positive, and 0 elsewhere. gate(a, a) is a rectifier.
gate = _pairwise(
    lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, _ZEROS), a, _ZEROS)
)
