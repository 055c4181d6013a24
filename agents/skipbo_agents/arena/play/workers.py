"""Runs tasks in worker processes, and makes a forfeit of a worker that hangs or dies."""

import contextlib
import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from skipbo_agents.arena.play.task import Played, Task
from skipbo_agents.arena.play.timed_calls import BATCH, CALLING, COMPILING, IDLE, LOADING, Fault
from skipbo_agents.arena.play.worker_main import TRAIL
from skipbo_agents.loading import AgentError
from skipbo_env.kernels.actions import ACTIONS

GRACE = 0.5  # seconds past the limit, in which a move that is merely late costs no new process
LOAD_TIME = 300  # seconds
RETRIES = 3  # of a worker that dies while no agent is at work
_POLL = 0.05
_ENDED = object()
# Not `multiprocessing`, which would run the user's script again, and which Dask's workers forbid.
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from skipbo_agents.arena.play.worker_main import main; main(sys.argv[1])"
)
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}


class _Lost(Exception):
    """The process is gone. `mark` is what it was doing, and `actions` the game so far."""

    def __init__(self, fault: Fault, trail: bytes) -> None:
        self.fault = fault
        self.actions = bytes(byte for byte in trail if byte < ACTIONS)
        self.mark = next((b for b in reversed(trail) if b >= ACTIONS and b != COMPILING), IDLE)


class _Worker:
    def __init__(self) -> None:
        self._folder = tempfile.mkdtemp(prefix="skipbo-worker-")
        self._trail = Path(self._folder, TRAIL)
        self._trail.touch()
        # In a group of its own, so that Ctrl-C is not taken for an agent's crash.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, self._folder, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_ENVIRONMENT, **os.environ},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        with contextlib.suppress(Exception), self._process.stdout as replies:
            while True:
                self._replies.put(pickle.load(replies))
        self._replies.put(_ENDED)

    def play(self, task: Task) -> Iterator[Played]:
        with contextlib.suppress(OSError, ValueError):  # its death shows below
            pickle.dump(pickle.dumps(task), self._process.stdin)
            self._process.stdin.flush()
        while (reply := self._next_reply(task.move_time)) is not None:
            if isinstance(reply, Exception):
                raise reply
            yield reply

    def _next_reply(self, move_time: float) -> Any:
        size, since, hung = -1, 0.0, False
        while True:
            try:
                reply = self._replies.get(timeout=_POLL)
            except queue.Empty:
                if self._process.poll() is not None:  # a child of its own may hold the pipe open
                    self._reader.join(timeout=2)
                    self._replies.put(_ENDED)
                elif (trail := self._trail.read_bytes()) and len(trail) == size:
                    if hung := time.monotonic() - since > _allowed(trail[-1], move_time):
                        self.kill()
                else:
                    size, since = len(trail), time.monotonic()
                continue
            if reply is not _ENDED:
                return reply
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout=2)
            self.kill()
            code = self._process.returncode
            how = f"signal {-code}" if code < 0 else f"exit code {code}"
            fault = Fault.timeout(move_time) if hung else Fault("crash", how)
            raise _Lost(fault, self._trail.read_bytes())

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def _allowed(mark: int, move_time: float) -> float:
    if CALLING <= mark < LOADING or mark == BATCH:
        return move_time + GRACE
    return LOAD_TIME if LOADING <= mark <= COMPILING else float("inf")


class Guard:
    """Keeps a worker process for each thread that plays through it."""

    def __init__(self) -> None:
        self._lock, self._closed = threading.Lock(), False
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()

    def play(self, task: Task) -> Iterator[Played]:
        retries = RETRIES
        while True:
            try:
                with self._worker() as worker:
                    for played in worker.play(task):
                        task = replace(task, games=task.games[len(played.lengths) :])
                        yield played
                return
            except _Lost as lost:
                if self._closed:
                    raise CancelledError from None
                if lost.mark == BATCH:  # only one game at a time can tell which was to blame
                    task = replace(task, one_by_one=True)
                elif lost.mark < LOADING:
                    seconds = np.zeros(task.contest.agents)
                    faults = {task.games[0]: (lost.mark - CALLING, lost.fault)}
                    yield Played(lost.actions, [len(lost.actions)], seconds, faults)
                    task = replace(task, games=task.games[1:])
                    if not task.games or task.debug:
                        return
                elif lost.mark != IDLE or not (retries := retries - 1):
                    raise _give_up(task, lost) from None

    @contextlib.contextmanager
    def _worker(self) -> Iterator[_Worker]:
        with self._lock:
            if self._closed:
                raise CancelledError
            worker = self._idle.pop() if self._idle else _Worker()
            self._busy.add(worker)
        fit = False
        try:
            yield worker
            fit = True
        finally:
            with self._lock:
                self._busy.remove(worker)
                if fit and not self._closed:
                    self._idle.append(worker)
                else:
                    worker.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.kill()
            while self._idle:
                self._idle.pop().close()


def _give_up(task: Task, lost: _Lost) -> AgentError:
    if lost.mark == IDLE:
        return AgentError(
            f"a worker stopped {RETRIES} times between moves ({lost.fault.detail}); "
            "see what it printed above, and check that memory suffices"
        )
    why = (
        f"it took over {LOAD_TIME} s"
        if lost.fault.cause == "timeout"
        else f"it ended its process ({lost.fault.detail})"
    )
    return AgentError(f"can't load {task.entries[lost.mark - LOADING].name}: {why}")
