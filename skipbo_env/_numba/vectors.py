"""Vectors: many numbers in one register, so that a kernel works on all of them at once.

Their operators work number by number, as in NumPy, between two vectors or a vector and a number.
Bytes have `+ - & |` and the comparisons, which give 1 or 0. Floats have `+ - *`.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

from skipbo_env._numba.operations import AS_GIVEN, BYTE, INT, Items, operation


class Vector(types.Type):  # type: ignore[misc]
    """The type of `width` numbers, each an int8 or a float32."""

    def __init__(self, item: Any, width: int) -> None:
        super().__init__(f"{item}x{width}")
        self.item, self.width = item, width

    @property
    def llvm(self) -> Any:
        return ir.VectorType(BYTE if self.item == types.int8 else ir.FloatType(), self.width)


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def picked(builder: Any, order: Iterable[int], vector: Any, more: Any = None) -> Any:
    """The numbers at these places of a vector, after which those of `more` count on."""
    places = list(order)
    return builder.shuffle_vector(vector, more or vector, ir.VectorType(INT, len(places))(places))


@lower_cast(types.Boolean, Vector)  # type: ignore[untyped-decorator]
@lower_cast(types.Number, Vector)  # type: ignore[untyped-decorator]
def _in_every_place(context: Any, builder: Any, kind: Any, vector: Vector, number: Any) -> Any:
    item = context.cast(builder, number, kind, vector.item)
    first = builder.insert_element(vector.llvm(None), item, INT(0))
    return picked(builder, [0] * vector.width, first)


def basics(vector: Vector) -> tuple[Callable[..., Any], ...]:
    """`load(array, at)`, `store(array, at, vector)`, and a number repeated."""

    @operation(vector, AS_GIVEN, types.intp)
    def load(builder: Any, array: Items, at: Any) -> Any:
        return array.load(at, vector.llvm)

    @operation(types.void, AS_GIVEN, types.intp, vector)
    def store(builder: Any, array: Items, at: Any, numbers: Any) -> None:
        array.store(at, numbers)

    return load, store, operation(vector, vector)(lambda builder, number: number)


class _Operator(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, keywords: Any) -> Any:
        kinds = {arg for arg in args if not isinstance(arg, types.Number | types.Boolean)}
        vector = kinds.pop() if len(kinds) == 1 else None
        return vector(vector, vector) if isinstance(vector, Vector) else None


def _define(names: str, on_bytes: Any, on_floats: Any = None) -> None:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return (on_bytes if signature.return_type.item == types.int8 else on_floats)(builder, *args)

    for function in map(vars(operator).get, names.split()):
        infer_global(function)(type("VectorOperator", (_Operator,), {}))
        lower_builtin(function, Vector, Vector)(generate)


def _comparing(sign: str) -> Callable[..., Any]:
    return lambda builder, one, other: builder.zext(builder.icmp_signed(sign, one, other), one.type)


_define("add iadd", ir.IRBuilder.add, ir.IRBuilder.fadd)
_define("sub isub", ir.IRBuilder.sub, ir.IRBuilder.fsub)
_define("mul", ir.IRBuilder.mul, ir.IRBuilder.fmul)
_define("and_ iand", ir.IRBuilder.and_)
_define("or_ ior", ir.IRBuilder.or_)
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _define(_name, _comparing(_sign))
