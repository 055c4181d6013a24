"""A process behind pipes that never block us. Whatever it starts ends with it."""

import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

_AT_ONCE = 1 << 20  # bytes of a pipe, and of one read
_EXIT_TIME = 1.0  # seconds, for a process that is ending of its own accord
# It leads the process's group, and ends it when its input does: so also if we are killed.
_KEEPER = ("/bin/sh", "-c", "read _; kill -s KILL 0")
_WINDOWS = sys.platform == "win32"


def python(module: str) -> list[str]:
    """The command for a module's `main`, with our import path. The user's script is not run."""
    # Imports make many objects that stay. Collecting among them is a fifth of the start and exit.
    start = (
        f"import gc, sys; gc.set_threshold(10_000); sys.path[:] = {sys.path!a}; "
        f"from {module} import main; gc.freeze(); main()"
    )
    return [sys.executable, "-P", "-u", "-c", start]


def own_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """In a new process: its input and output, which no `print` or `input` can reach any more."""
    pipes = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


class Process:
    """It doesn't get the terminal's Ctrl-C. `exchange` moves the bytes.

    With `log`, that is given the process's standard error, which otherwise is ours.
    """

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        log: Callable[[bytes], None] | None = None,
    ) -> None:
        self.received = bytearray()
        self.code: int | None = None
        """Set once it has ended. A negative one is a signal's number."""
        self._unsent = memoryview(b"")
        pipe = subprocess.PIPE
        self._keeper = None if _WINDOWS else subprocess.Popen(_KEEPER, stdin=pipe, process_group=0)
        # Dask starts its workers with this. It costs the champion and torch a third of their time.
        inherited = {k: v for k, v in os.environ.items() if k != "MALLOC_TRIM_THRESHOLD_"}
        try:
            child = self._child = subprocess.Popen(
                command,
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe if log else None,
                env={**inherited, "PYTHONUTF8": "1", **environment},
                process_group=self._keeper.pid if self._keeper else None,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError:
            self._end_group()
            raise
        self._input, self._output = _waitable(child.stdin), _waitable(child.stdout)
        self._readers: dict[int, tuple[Any, Callable[[bytes], None]]] = {}
        self._readers[self._output.fileno()] = self._output, self.received.extend
        if log:
            errors = _waitable(child.stderr)
            self._readers[errors.fileno()] = errors, log

    def widen(self) -> None:
        """For large messages."""
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError, ValueError):  # a user has only so much room for pipes
                fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, _AT_ONCE)

    def send(self, message: bytes | memoryview) -> None:
        self._unsent = memoryview(bytes(self._unsent) + message if self._unsent else message)
        self._write()

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[self._input.write(self._unsent) or 0 :]
        except (OSError, ValueError):  # it has gone, which its output will show
            self._unsent = memoryview(b"")

    def _read(self, number: int) -> None:
        pipe, take = self._readers[number]
        if content := pipe.read(1 << 16):
            take(content)
        elif content is not None:
            del self._readers[number]
            pipe.close()
            if pipe is self._output:
                self.close()

    def hang_up(self) -> None:
        """The end of its input asks it to quit."""
        self._input.close()

    def close(self, patience: float = _EXIT_TIME) -> None:
        if self.code is not None:
            return
        import psutil

        self.hang_up()
        family = []
        with suppress(psutil.Error):  # some may have left the group
            family = psutil.Process(self._child.pid).children(recursive=True)
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(patience)
        for member in (self._child, *family):
            with suppress(psutil.Error):
                member.kill()
        self._end_group()
        self.code = self._child.wait()
        while self._readers:
            pipe, take = self._readers.popitem()[1]
            take(pipe.read(1 << 16) or b"")
            pipe.close()

    def _end_group(self) -> None:
        if not _WINDOWS and self._keeper:
            with suppress(OSError):
                os.killpg(self._keeper.pid, signal.SIGKILL)
            self._keeper.communicate()


def close_all(processes: Sequence[Process]) -> None:
    for process in processes:
        process.hang_up()
    for process in processes:
        process.close()


def exchange(processes: Iterable[Process], seconds: float, others: Sequence[int] = ()) -> None:
    """Wait at most so long for any of them, or until the `others` can be read. Move the bytes."""
    reading, writing = {}, {}
    for process in processes:
        for number in process._readers:
            reading[number] = process
        if process._unsent and process.code is None:
            writing[process._input.fileno()] = process
    ready = _ready([*reading, *others], list(writing), seconds)
    for number in ready:
        if number in writing:
            writing[number]._write()
        elif number in reading and reading[number].code is None:
            reading[number]._read(number)
    for process in () if ready else reading.values():
        if process._child.poll() is not None:  # a child of its own holds its output open
            process.close()


def _ready(reading: list[int], writing: list[int], seconds: float) -> list[int]:
    if _WINDOWS:
        return [one for some in select.select(reading, writing, [], seconds) for one in some]
    poll = select.poll()  # `select` fails in a process with many open files
    for number in reading:
        poll.register(number, select.POLLIN)
    for number in writing:
        poll.register(number, select.POLLOUT)
    return [number for number, _ in poll.poll(1000 * seconds)]


def _waitable(pipe: Any) -> Any:
    """Windows can wait only for sockets, so there a thread joins the pipe to one."""
    if not _WINDOWS:
        os.set_blocking(pipe.fileno(), False)
        return pipe
    ours, theirs = socket.socketpair()
    ours.setblocking(False)

    def pump() -> None:
        with suppress(OSError), pipe, theirs, theirs.makefile("rwb", buffering=0) as end:
            shutil.copyfileobj(*((end, pipe) if pipe.writable() else (pipe, end)))

    threading.Thread(target=pump, daemon=True).start()
    with ours:  # the file keeps it open
        return ours.makefile("rwb", buffering=0)
