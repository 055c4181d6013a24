"""Compiles each kernel only once.

Numba copies every callee into its caller, and optimises and translates it again there. That lets a
small one be inlined, but a deep chain of large ones would take minutes.
"""

from typing import Any

from llvmlite import ir
from llvmlite.binding import ObjectFileRef
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult

_LARGE = 300  # lines of optimised LLVM, several times what it would inline
# Marks code that calls a large kernel. Numba's own cache would keep such a caller without its
# callee, and crash the next run; it keeps nothing that holds a global whose name starts like this.
_CALLS_OUT = "numba.dynamic.globals.large_kernel"


class KernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        kind = _InlineLibrary if self.state.flags.forceinline else _Library
        library = self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        library.enable_object_caching()
        compiled = super().compile_extra(function)
        name = compiled.fndesc.mangled_name
        can_be_kept = kind is _Library and not library.has_dynamic_globals  # those are addresses
        if can_be_kept and str(library.get_function(name)).count("\n") > _LARGE:
            library.is_large, library.machine_code[name] = True, library._get_compiled_object()
        return compiled


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.is_large = False
        self.machine_code: dict[str, bytes] = {}
        """By symbol, for each large kernel that this one is or calls."""

    def add_linking_library(self, library: Any) -> None:
        """A large kernel is not copied, but called where it lies."""
        self.machine_code |= getattr(library, "machine_code", {})
        if getattr(library, "is_large", False):
            module = self.create_ir_module(_CALLS_OUT)
            mark = ir.GlobalVariable(module, ir.IntType(8), _CALLS_OUT)
            mark.linkage, mark.initializer = "common", ir.IntType(8)(0)
            self.add_ir_module(module)
        else:
            super().add_linking_library(library)

    def _finalize_dynamic_globals(self) -> None:
        """Our cache keeps large callees, but for those behind a plain Numba function."""
        super()._finalize_dynamic_globals()
        self._dynamic_globals: list[str] = [n for n in self._dynamic_globals if n != _CALLS_OUT]
        for library in self._linking_libraries:
            self._dynamic_globals += library._dynamic_globals


class _InlineLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """Leave that to the callers, and make no machine code: nothing would ever run it."""
        self._shared_module = self._final_module.clone()
        for module, linkage in (
            (self._shared_module, "linkonce_odr"),
            (self._final_module, "available_externally"),
        ):
            for function in module.functions:
                if not function.is_declaration:
                    function.linkage = linkage


def to_stored(compiled: Any) -> tuple[Any, ...]:
    """What another process needs to run a kernel, its large callees included."""
    return compiled.library.machine_code, compiled._reduce()


def from_stored(context: Any, machine_code: dict[str, bytes], parts: tuple[Any, ...]) -> Any:
    engine, own = context.codegen()._engine, parts[1].mangled_name
    for name, code in machine_code.items():
        if name != own and not engine.is_symbol_defined(name):
            engine._ee.add_object_file(ObjectFileRef.from_data(code))
            engine._defined_symbols.add(name)
    compiled = CompileResult._rebuild(context, *parts)
    compiled.library.is_large, compiled.library.machine_code = own in machine_code, machine_code
    return compiled
