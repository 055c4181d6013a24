"""Sees to it that a worker process, and all that it starts, ends when it should.

On Linux the process that loky starts stays behind as the reaper, and a fork of it does the work.
The reaper adopts every orphan below it, and runs no user's code, so it can end them all however
the worker or the caller went. Elsewhere a thread watches the caller.
"""

import ctypes
import gc
import multiprocessing
import os
import shutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

_STOP, _STATUS = "stop", "status"  # in the process's folder
_POLL = 0.25  # seconds
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36


def ask_to_stop(folder: Path) -> None:
    with suppress(OSError):
        (folder / _STOP).touch()


def stop_asked(folder: Path) -> bool:
    """In a call: whether the caller has asked it to stop, or is gone."""
    return (folder / _STOP).exists()


def exit_code(folder: Path, reapers_code: int) -> int:
    """The worker's own, if a reaper stood between it and us."""
    with suppress(OSError, ValueError):
        return int((folder / _STATUS).read_bytes())
    return reapers_code


def set_environment(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def end(process: int, alive: bool) -> None:
    """Kill a process that has called `settle_in`, and all that it has started."""
    if sys.platform == "linux":
        if alive:
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGUSR1)
        return
    if alive:
        _kill_descendants(process)
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process, signal.SIGKILL)
    if alive:
        with suppress(OSError):
            os.kill(process, signal.SIGTERM)


def _kill_descendants(process: int) -> bool:
    """Returns whether there were any."""
    import psutil

    found = False
    with suppress(psutil.Error):
        for child in psutil.Process(process).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
                found = True
    return found


def settle_in(
    caller: int, folder: Path, grace: float, path: list[str], own: Mapping[str, str | None]
) -> None:
    """The first thing that a new process does. `own` undoes what only loky needed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # which also drops one that came meanwhile
    if sys.platform != "win32":
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout, sys.path[:] = sys.stderr, path
    set_environment(own)
    gc.disable()  # until the first call, whose imports make many objects and no garbage
    multiprocessing.set_start_method(None, force=True)  # a bot's own pool starts as it usually does
    if sys.platform == "linux":
        _fork_worker(caller, folder, grace)
    else:
        threading.Thread(target=_watch, args=(caller, folder, grace), daemon=True).start()


def _watch(caller: int, folder: Path, grace: float) -> None:
    import psutil

    with suppress(psutil.Error):
        psutil.Process(caller).wait()
    ask_to_stop(folder)
    time.sleep(grace)
    shutil.rmtree(folder, ignore_errors=True)
    end(os.getpid(), alive=True)


if sys.platform == "linux":
    _SIGNALS = (signal.SIGCHLD, signal.SIGTERM, signal.SIGUSR1)

    def _fork_worker(caller: int, folder: Path, grace: float) -> None:
        """Only the worker returns."""
        prctl = ctypes.CDLL(None).prctl
        prctl(_SET_CHILD_SUBREAPER, 1)
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        if worker := os.fork():
            _stay_behind(worker, caller, folder, grace)
        os.setpgid(0, 0)
        prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)

    def _stay_behind(worker: int, caller: int, folder: Path, grace: float) -> NoReturn:
        deadline, ended = float("inf"), dict[int, int]()
        while worker not in ended and time.monotonic() < deadline:
            caught = signal.sigtimedwait(_SIGNALS, _POLL)
            number = caught and caught.si_signo
            if number == signal.SIGUSR1:
                break
            if number == signal.SIGTERM or os.getppid() != caller:
                ask_to_stop(folder)
                deadline = min(deadline, time.monotonic() + grace)
            ended = _reap()
        while _kill_descendants(os.getpid()):
            signal.sigtimedwait([signal.SIGCHLD], _POLL)
            ended |= _reap()
        with suppress(OSError):
            (folder / _STATUS).write_bytes(b"%d" % ended.get(worker, -signal.SIGKILL))
        if os.getppid() != caller:
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    def _reap() -> dict[int, int]:
        """The exit code of each child that has ended."""
        ended = {}
        with suppress(ChildProcessError):
            while (child := os.waitpid(-1, os.WNOHANG))[0]:
                ended[child[0]] = os.waitstatus_to_exitcode(child[1])
        return ended


class NoForkReturns:
    """If the block forks, the copy ends where the block does. It must not go on with our work."""

    def __enter__(self) -> None:
        self._process = os.getpid()

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if os.getpid() == self._process:
            return
        if isinstance(error, SystemExit):
            os._exit(error.code if isinstance(error.code, int) else error.code is not None)
        if error is not None:
            traceback.print_exception(error)
        os._exit(error is not None)
