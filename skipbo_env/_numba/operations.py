"""Operations for kernels that Numba has no words for. They are written in portable LLVM."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BYTE, INT = ir.IntType(8), ir.IntType(32)
AS_GIVEN = None  # in place of the type of an array or a record


def operation(result: Any, *kinds: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make an operation of `write(builder, *arguments)`, whose arguments have these types."""

    def define(write: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = (
                Items(context, builder, kind, value) if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args, values, strict=True)
            )
            return write(builder, *arguments)

        @wraps(write)
        def typed(_: Any, *given: Any) -> Any:
            pairs = zip(kinds, given, strict=True)
            return result(*(own if kind is AS_GIVEN else kind for kind, own in pairs)), generate

        typed.__name__ += f" {result} {kinds}"  # by which the compile cache tells namesakes apart
        return intrinsic(typed)

    return define


class Items:
    """A flat and contiguous array. Its bounds are checked under NUMBA_BOUNDSCHECK=1."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self._context, self._builder = context, builder
        self._array = context.make_array(kind)(context, builder, value)

    def address(self, at: Any, count: Any) -> Any:
        """That of `count` items from index `at`."""
        context, builder = self._context, self._builder
        for edge in (at, builder.add(at, count)) if context.enable_boundscheck else ():
            end = builder.add(self._array.nitems, at.type(1))
            negative = builder.icmp_signed("<", edge, at.type(0))
            cgutils.do_boundscheck(context, builder, builder.select(negative, end, edge), end)
        return builder.gep(self._array.data, [at])

    def load(self, at: Any, vector: Any) -> Any:
        return self._builder.load(self._vector_at(at, vector), align=1)

    def store(self, at: Any, vector: Any) -> None:
        self._builder.store(vector, self._vector_at(at, vector.type), align=1)

    def _vector_at(self, at: Any, vector: Any) -> Any:
        return self._builder.bitcast(self.address(at, at.type(vector.count)), vector.as_pointer())
