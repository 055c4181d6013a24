"""A process for code that may hang or crash. Whatever that code starts ends with it.

loky starts it and carries the calls. Unlike `multiprocessing`, it doesn't run the user's script
again. Each process has an executor of its own, since one death breaks a whole executor.
"""

import gc
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, wait
from contextlib import contextmanager
from functools import cache
from multiprocessing import connection
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from skipbo_agents.execution import reaper

T = TypeVar("T")

_POLL = 0.05  # seconds
_EXIT_TIME = 10  # seconds, for a process that is ending of its own accord
_FOR_LOKY = {
    "PYTHONSAFEPATH": "1",  # or a user's random.py in the current folder would replace Python's
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # a large network is no leak
    "PYTHONFAULTHANDLER": os.environ.get("PYTHONFAULTHANDLER", ""),  # loky would turn it on
}
_starting = threading.Lock()

cloudpickle.register_pickle_by_value(reaper)  # so that it runs before our package is imported


class Died(Exception):
    """The process ended during a call. A negative `code` is a signal's number."""

    def __init__(self, code: int) -> None:
        super().__init__(code)
        self.code = code


class Process:
    """It reads nothing, prints to standard error, and doesn't get the terminal's Ctrl-C.

    `folder` is for what a call wants to tell, even if it dies. It goes when the process does.
    With `grace`, a call has that many seconds to notice `reaper.stop_asked` and save its work.
    """

    def __init__(self, environment: Mapping[str, str], grace: float = 0) -> None:
        from loky import ProcessPoolExecutor
        from loky.backend.context import LokyContext

        self.folder = Path(tempfile.mkdtemp(prefix="skipbo-worker-"))
        self._grace, self._deadline = grace, float("inf")
        context = LokyContext()
        context.Process = self._new_process
        own = {name: os.environ.get(name) for name in _FOR_LOKY}
        with _ready_to_start():
            self._executor = ProcessPoolExecutor(
                1,
                context=context,
                env={**_FOR_LOKY, **environment},
                initializer=reaper.settle_in,
                initargs=(os.getpid(), self.folder, grace, sys.path, own),
            )
            self._executor.submit(int)  # loky starts it for the first call

    def _new_process(self, **settings: Any) -> Any:
        """The executor shows neither its process nor how that ended, so we make it."""
        from loky.backend.process import LokyProcess

        self._process = LokyProcess(**settings)
        return self._process

    def call(self, function: Callable[..., T], *args: Any, watch: Callable[[], None]) -> T:
        """`watch` is called many times a second until the function returns, and may `stop` it.

        Return little: loky would wait for ever for the rest of an answer that a death cut short.
        """
        try:
            future = self._executor.submit(_call, self.folder, function, *args)
            while not wait([future], _POLL).done:
                watch()
                # A child of its own may hold open the pipe by which loky sees its end.
                if time.monotonic() >= self._deadline or not self._process.is_alive():
                    self._kill()
            result: T = future.result()
        except BrokenExecutor:
            self._kill()
            self._executor.shutdown()
            raise Died(reaper.exit_code(self.folder, self._process.exitcode)) from None
        return result

    def stop(self, at_once: bool = False) -> None:
        """End the call under way: now, or when its grace is over."""
        reaper.ask_to_stop(self.folder)
        self._deadline = min(self._deadline, time.monotonic() + (0 if at_once else self._grace))

    def _kill(self) -> None:
        reaper.end(self._process.pid, self._process.is_alive())
        connection.wait([self._process.sentinel], _EXIT_TIME)

    def close(self) -> None:
        if self._grace:  # an orderly exit, in which a plug-in's files are flushed
            self._executor.shutdown(wait=False)
            connection.wait([self._process.sentinel], _EXIT_TIME)
        self._kill()
        self._executor.shutdown()
        shutil.rmtree(self.folder, ignore_errors=True)


def _call(folder: Path, function: Callable[..., T], *args: Any) -> T:
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
    try:
        with reaper.NoForkReturns():
            return function(*args)
    finally:
        if reaper.stop_asked(folder):  # it needs no more of its grace
            sys.stderr.flush()
            os._exit(1)


@contextmanager
def _ready_to_start() -> Iterator[None]:
    """Python lets no daemon, such as a Dask worker, have children, lest they outlive it. Ours
    don't. And a new process must not take Ctrl-C before it has left the terminal's group."""
    caller = multiprocessing.current_process()
    with _starting:
        _start_trackers(os.getpid())
        daemon, caller.daemon = caller.daemon, False
        if sys.platform != "win32":
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            caller.daemon = daemon
            if sys.platform != "win32":
                signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


@cache
def _start_trackers(_caller: int) -> None:
    """The small processes that remove loky's semaphores if we are killed. They take no
    environment but ours, and would read the current folder and warn of what they remove."""
    from multiprocessing import resource_tracker as pythons

    from loky.backend import resource_tracker as lokys

    wanted = {"PYTHONSAFEPATH": "1", "PYTHONWARNINGS": "ignore"}
    own = {name: os.environ.get(name) for name in wanted}
    os.environ.update(wanted)
    try:
        lokys.ensure_running()
        if sys.platform != "win32":
            pythons.ensure_running()
    finally:
        reaper.set_environment(own)
