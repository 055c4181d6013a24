"""What every pool offers to its user and to its tasks, and the pool of this process's threads."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from skipbo_agents.execution.process import Process

T = TypeVar("T")
Item = TypeVar("Item")

AHEAD = 4  # tasks for each worker that are sent before the first of them is back
_SPELL = 0.25  # seconds of one wait, since Windows takes no Ctrl-C during an endless one


class Notes(Protocol):
    """Plain values that tasks leave while they run. They outlive the worker that left them."""

    def put(self, topic: str, key: str, value: Any) -> None: ...

    def get(self, topic: str) -> dict[str, Any]: ...


class Site:
    """What the tasks of one pool have in common on one worker."""

    def __init__(self, shared: Any, notes: Notes, environment: Mapping[str, str]) -> None:
        self.shared, self.notes = shared, notes
        self.environment = environment
        """Variables for any process that a task starts here."""
        self.closed = False
        """Nobody waits for the tasks any more. A long one should look at this, and end."""
        self._idle: list[Process] = []
        self._lock = threading.Lock()

    def run(self, function: Callable[..., T], /, *args: Any) -> T:
        _site.set(self)
        return function(*args)

    @contextmanager
    def process(self, start: Callable[[], Process]) -> Iterator[Process]:
        """A process that an earlier task has left in order, or else a new one."""
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        process = idle or start()
        try:
            yield process
        except BaseException:
            process.close()
            raise
        with self._lock:
            self._idle.append(process)
        if self.closed:
            self.close()

    def close(self) -> None:
        with self._lock:
            self.closed, idle, self._idle = True, self._idle, []
        for process in idle:
            process.close()


_site: ContextVar[Site] = ContextVar("site")


def this_site() -> Site:
    """Where the task that calls this is running."""
    return _site.get()


@dataclass(frozen=True)
class Pool:
    """Leaving its block cancels the tasks that have not begun, and closes its sites."""

    submit: Callable[..., Future[Any]]
    """Takes a function and its arguments. On a cluster, a dead worker's task runs again."""
    workers: int
    """How many tasks could run at once when the pool was opened."""
    notes: Notes

    def in_order(self, function: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
        """Each item's result. It takes only a few items ahead, so there may be any number."""
        waiting: deque[Future[T]] = deque()
        for item in items:
            waiting.append(self.submit(function, item))
            if len(waiting) >= AHEAD * self.workers:
                yield _result(waiting.popleft())
        while waiting:
            yield _result(waiting.popleft())


def _result(future: Future[T]) -> T:
    return next(as_they_end([future])).result()


def as_they_end(
    futures: Iterable[Future[T]], tick: Callable[[], None] = lambda: None
) -> Iterator[Future[T]]:
    """`tick` is called a few times a second meanwhile."""
    waiting = set(futures)
    while waiting:
        ended, waiting = wait(waiting, _SPELL, FIRST_COMPLETED)
        yield from ended
        tick()


class _LocalNotes:
    def __init__(self) -> None:
        self._topics: dict[str, dict[str, Any]] = {}

    def put(self, topic: str, key: str, value: Any) -> None:
        self._topics.setdefault(topic, {})[key] = value

    def get(self, topic: str) -> dict[str, Any]:
        return self._topics.get(topic, {}).copy()


@contextmanager
def local_pool(workers: int, shared: object) -> Iterator[Pool]:
    site, threads = Site(shared, _LocalNotes(), {}), ThreadPoolExecutor(workers)
    try:
        yield Pool(lambda *call: threads.submit(site.run, *call), workers, site.notes)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        site.close()
        threads.shutdown()
