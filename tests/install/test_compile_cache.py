"""The compile cache never gives stale or damaged code, and never stops a run."""

import errno
import importlib
import itertools
import os
import shutil
import subprocess
import sys
from collections import Counter, namedtuple
from functools import reduce
from pathlib import Path

import numba
import pytest
from numba.core.bytecode import FunctionIdentity

from skipbo_env._numba import cache, cache_key, decorators
from skipbo_env.kernels.jit import kernel

TOP = """
from skipbo_env.kernels.jit import kernel
import toy_helper

@kernel
def answer(number):
    return toy_helper.scaled(number) + 1
"""
HELPER = """
import numpy as np
from skipbo_env.kernels.jit import inline_kernel

FACTOR = 2
TABLE = np.array([5, 6, 7])

@inline_kernel
def scaled(number):
    return FACTOR * number + TABLE[1]
"""


@pytest.fixture
def kernels(tmp_path, monkeypatch):
    """The cache's folder."""
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")
    (tmp_path / "cache").mkdir()
    return tmp_path / "cache"


@pytest.fixture
def run(tmp_path, kernels, monkeypatch):
    """Import the toy kernels anew from a new folder. Give the answer, and whether it compiled."""

    def run(helper=HELPER):
        folder = tmp_path / f"install-{len(list(tmp_path.iterdir()))}"
        folder.mkdir()
        (folder / "toy.py").write_text(TOP, "utf-8")
        (folder / "toy_helper.py").write_text(helper, "utf-8")
        monkeypatch.syspath_prepend(folder)
        answer = importlib.import_module("toy").answer
        try:
            return answer(10), bool(answer.stats.cache_misses)
        finally:
            del sys.modules["toy"], sys.modules["toy_helper"]

    return run


def test_another_folder_or_a_new_comment_needs_no_compiling(run):
    assert run() == (27, True)
    assert run() == (27, False)
    assert run("# a remark\n" + HELPER) == (27, False)


@pytest.mark.parametrize(
    ("old", "new", "answer"),
    [("FACTOR = 2", "FACTOR = 3", 37), ("5, 6, 7", "5, 9, 7", 30), ("number +", "number -", 15)],
)
def test_an_edit_to_what_a_kernel_reaches_in_another_file_takes_effect(run, old, new, answer):
    run()
    assert run(HELPER.replace(old, new)) == (answer, True)


LARGE_HELPER = """
from skipbo_env.kernels.jit import kernel

@kernel
def stirred(number):
STEPS
    return number

@kernel
def scaled(number):
    return stirred(number) % 1000
""".replace("STEPS", "    number = (number * number + 1) % 10007\n" * 120)
LARGE_ANSWER = reduce(lambda number, _: (number * number + 1) % 10007, range(120), 10) % 1000 + 1


CALLERS = """
import numba

@numba.njit(cache=True)
def plain(number):
    return toy_helper.scaled(number) + 1

through_plain = kernel(lambda number: plain(number))
"""
REPORT = """
number, (compiled,) = toy.answer(10), toy.answer.overloads.values()
print(number, len(toy.toy_helper.stirred.overloads), "10007" in compiled.library.get_llvm_str())"""


def test_a_large_kernel_is_compiled_once_and_each_kind_of_caller_works_in_a_later_run(tmp_path):
    def printed(script):
        command = [sys.executable, "-Wignore", "-c", f"import toy\n{script}"]
        return subprocess.check_output(command, text=True, cwd=tmp_path, env=settings).strip()

    (tmp_path / "toy.py").write_text(TOP + CALLERS, "utf-8")
    (tmp_path / "toy_helper.py").write_text(LARGE_HELPER, "utf-8")
    settings = os.environ | dict.fromkeys(["SKIPBO_CACHE_DIR", "NUMBA_CACHE_DIR"], str(tmp_path))
    assert printed(f"{REPORT}; toy.plain(10); toy.through_plain(10)") == f"{LARGE_ANSWER} 1 False"
    assert printed(REPORT) == f"{LARGE_ANSWER} 0 False"
    for caller in ("plain", "through_plain"):  # apart, or one would load the kernel for the other
        assert printed(f"print(toy.{caller}(10))") == f"{LARGE_ANSWER}"


def test_a_long_compilation_shows_its_progress(kernels, monkeypatch, capsys):
    monkeypatch.setattr(cache, "_compilations", itertools.count(10**6))
    kernel(lambda: 0)()
    assert "1000000 kernels so far" in capsys.readouterr().err


def test_the_order_of_fields_counts_in_a_tuple_within_a_tuple():
    first = kernel(lambda pairs: pairs[0].a)
    kinds = [numba.typeof((namedtuple("Pair", names)(1, 2),)) for names in ("a b", "b a")]
    assert len({cache_key.cache_key(first, (kind,)) for kind in kinds}) == 2


@pytest.mark.parametrize("name", ["columns", "decorators", "floats", "linking", "memory"])
def test_an_edit_to_our_additions_to_the_compiler_takes_effect(name, tmp_path, monkeypatch):
    folder = shutil.copytree(Path(cache_key.__file__).parent, tmp_path / "copy")
    monkeypatch.setattr(cache_key, "__file__", folder / "cache_key.py")
    before = cache_key._compiler.__wrapped__()
    with open(folder / f"{name}.py", "a", encoding="utf-8") as file:
        file.write("WIDTH = 64\n")
    assert cache_key._compiler.__wrapped__() != before


def test_kernels_from_one_factory_that_different_processes_compiled_stay_apart(
    kernels, monkeypatch
):
    def new_process():
        monkeypatch.setattr(decorators, "_closures", Counter())
        monkeypatch.setattr(FunctionIdentity, "_unique_ids", itertools.count(1))
        return adding(1), adding(2)

    def adding(amount):
        return kernel(lambda number: number + amount)

    assert new_process()[0](0) == 1
    assert new_process()[1](0) == 2
    one, two = new_process()
    assert kernel(lambda number: 10 * one(number) + two(number))(0) == 12
    assert one.stats.cache_hits
    assert two.stats.cache_hits


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:500] + bytes([content[500] ^ 1]) + content[501:],
    ],
    ids=["empty", "cut short", "one bit"],
)
def test_a_damaged_file_is_rebuilt(run, kernels, damage):
    run()
    (file,) = kernels.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert run() == (27, True)
    assert run() == (27, False)


def test_a_full_disk_is_named_and_the_run_goes_on(run, kernels, monkeypatch, capsys):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    monkeypatch.setattr(cache, "save_failures", set())
    assert run() == (27, True)
    assert f"can't be kept in {kernels} (No space left on device)" in capsys.readouterr().err
    assert list(kernels.iterdir()) == []


@pytest.mark.parametrize("has_another_folder", [True, False])
def test_an_images_cache_is_used_though_it_is_read_only(
    run, kernels, tmp_path, monkeypatch, has_another_folder
):
    run()
    monkeypatch.setenv("SKIPBO_CACHE_DIR", str(kernels))
    writable = tmp_path / "elsewhere" if has_another_folder else None
    monkeypatch.setattr(cache, "cache_folder", lambda: writable)
    assert run() == (27, False)


def test_code_for_another_processor_is_not_used(run, monkeypatch):
    run()
    codegen = type(numba.core.registry.cpu_target.target_context.codegen())
    triple, _, features = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()
    monkeypatch.setattr(codegen, "magic_tuple", lambda _: (triple, "another", features))
    assert run() == (27, True)


def test_kernels_compile_and_run_though_the_users_own_jit_is_disabled(tmp_path):
    script = (
        "import numba, numpy; from skipbo_env.kernels.generator import shuffle; "
        "from skipbo_env.kernels.jit import kernel; cards = numpy.arange(4); "
        "print(kernel(lambda c: (shuffle(c, 4, numpy.uint64(0)), c.sum())[1])(cards)); "
        "assert not hasattr(numba.njit(lambda: 0), 'py_func')"
    )
    settings = {"NUMBA_DISABLE_JIT": "1", "SKIPBO_CACHE_DIR": str(tmp_path)}
    shown = subprocess.check_output([sys.executable, "-c", script], env=os.environ | settings)
    assert shown.decode().strip() == "6"


EVERY_KERNEL = """
import gc, importlib, pkgutil
gc.disable()  # to save time, as freezing does at the end
from skipbo_cli.compiling import PARTS, compile_part
from skipbo_env._numba import cache_key, decorators

for name in PARTS:
    compile_part(name)
for package in map(importlib.import_module, ("skipbo_env", "skipbo_agents", "skipbo_train")):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
for kernel in gc.get_objects():
    if type(kernel) is decorators._CachedKernel:
        for arguments in kernel.overloads:
            cache_key.cache_key(kernel, arguments)  # raises if it can never be cached
        if kernel not in cache_key._described:
            print(kernel.__module__, kernel.__name__)
gc.freeze()
"""


def test_the_compile_command_reaches_every_kernel():
    assert subprocess.check_output([sys.executable, "-c", EVERY_KERNEL]).decode() == ""


def test_the_compile_command_says_where_the_code_is_kept(skipbo, monkeypatch):
    monkeypatch.setattr("skipbo_cli.compiling.PARTS", {"the game": None})
    status, shown, _ = skipbo("compile")
    assert status == 0
    assert shown.endswith(f"into {cache.cache_folder()}\n")
