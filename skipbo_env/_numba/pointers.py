"""Kernels that take another kernel as a pointer, so that one compiled loop serves every bot.

A type is given as a NumPy dtype, as `(dtype, dimensions)` for a contiguous array, or as a
`signature` for a pointer.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.core.types.function_type import CompileResultWAP, FunctionType
from numba.core.typing import Signature


def signature(result: Any, *arguments: Any) -> Any:
    return _numba_type(result)(*map(_numba_type, arguments))


def function_pointer(kernel: Any, signature: Any) -> Any:
    pointer: Any = CompileResultWAP(kernel.get_compile_result(signature))
    pointer._numba_type_ = FunctionType(signature)
    return pointer


def compile_for(kernel: Any, *arguments: Any) -> Callable[..., Any]:
    """Compile the kernel for arguments of these types, and refuse any others."""
    kernel.compile(tuple(map(_numba_type, arguments)))
    kernel.disable_compile()
    return cast(Callable[..., Any], kernel)


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, Signature):
        return FunctionType(kind)
    if isinstance(kind, tuple):
        return numba.types.Array(_numba_type(kind[0]), kind[1], "C")
    return numba.from_dtype(np.dtype(kind))
