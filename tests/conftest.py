"""Settings for every test. The helpers that build positions are in `helpers.py`."""

import errno
import gc
import os
import signal
import sys
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, settings

# The networks are small, and threads that wait for a busy core make them many times slower.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# With torch and Numba loaded there are millions of objects, and a full collection takes a while.
gc.set_threshold(10_000)

# No test cuts the power, so none need wait for the disk.
os.fsync = lambda descriptor: None

# A shell's background job ignores Ctrl-C, and so would every process that the tests interrupt.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    with suppress(ValueError):  # not the main thread
        signal.signal(signal.SIGINT, signal.default_int_handler)

# The same examples in every run, and no clock: a first call may have to compile.
settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile(
    "thorough", settings.get_profile("repeatable"), derandomize=False, max_examples=20_000
)
settings.load_profile("repeatable")


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def bots_are_forgotten(tmp_path_factory):
    """Or one test's `helpers.py` would clash with the next one's."""
    yield
    folder = str(tmp_path_factory.getbasetemp())
    if any(place.startswith(folder) for place in sys.path):
        sys.path[:] = [place for place in sys.path if not place.startswith(folder)]
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__") or vars(module).get("__path__")).count(folder):
                del sys.modules[name]


@pytest.fixture(autouse=True)
def open_files_stay_put(monkeypatch):
    """As on Windows, no test's code may replace or move a file that its process has open."""
    replace = os.replace

    def strictly(source, target, **options):
        paths = {os.path.realpath(source), os.path.realpath(target)}
        for number in os.listdir("/proc/self/fd"):
            with suppress(FileNotFoundError):
                if os.readlink(f"/proc/self/fd/{number}") in paths:
                    raise PermissionError(errno.EACCES, "The file is open", target)
        replace(source, target, **options)

    if os.path.isdir("/proc/self/fd"):
        monkeypatch.setattr(os, "replace", strictly)
