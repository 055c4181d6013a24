"""What every pool offers to its user and to its tasks, and the pool of this process's threads."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from skipbo_agents.execution.process import Process, close_all

T = TypeVar("T")
Item = TypeVar("Item")

AHEAD = 4  # tasks for each worker that are sent before the first of them is back
TICK = 0.1  # seconds of one wait, since Windows takes no Ctrl-C during an endless one


class Site(ExitStack):
    """What the tasks of one pool have in common on one worker. It closes with the pool."""

    def __init__(self, shared: Any, notes: Any = None) -> None:
        super().__init__()
        self.shared, self.notes = shared, notes
        self.closed = False
        """Nobody waits for the tasks any more. A long one should look at this, and end."""
        self._idle: list[Process] = []
        self._lock = threading.Lock()

    def run(self, function: Callable[..., T], /, *args: Any) -> T:
        return copy_context().run(lambda: _site.set(self) and function(*args))

    def take(self, suits: Callable[[Any], bool]) -> Any:
        """A process that an earlier task has left, or None."""
        with self._lock:
            found = next(filter(suits, reversed(self._idle)), None)
            self._idle = [process for process in self._idle if process is not found]
            return found

    def keep(self, processes: Iterable[Process], most: int = sys.maxsize) -> None:
        """Leave these for later tasks. Beyond `most` in all, the longest idle are closed."""
        with self._lock:
            self._idle += [process for process in processes if process.code is None]
            count = max(len(self._idle) - (0 if self.closed else most), 0)
            spare, self._idle = self._idle[:count], self._idle[count:]
        close_all(spare)

    def __exit__(self, *how: Any) -> None:
        self.closed = True
        self.keep([])
        super().__exit__(*how)


_site: ContextVar[Site] = ContextVar("site")


def this_site() -> Site:
    """Where the task that calls this is running."""
    return _site.get()


@dataclass(frozen=True)
class Pool:
    """Leaving its block cancels the tasks that have not begun, and closes its sites."""

    submit: Callable[..., Future[Any]]
    """Takes a function and its arguments. On a cluster, a dead worker's task runs again."""
    size: Callable[[], int]
    """How many tasks can run at once. Workers may join a cluster at any time."""
    notes: Any = None
    """A cluster's `Notes`, which its sites have too."""

    def in_order(self, function: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
        """Each item's result. It takes only a few items ahead, so there may be any number."""
        waiting: deque[Future[T]] = deque()
        rest = iter(items)
        while True:
            room = max(AHEAD * self.size() - len(waiting), 0)
            waiting += (self.submit(function, item) for item in islice(rest, room))
            if not waiting:
                return
            if wait([waiting[0]], TICK).done:
                yield waiting.popleft().result()


def as_they_end(
    futures: Iterable[Future[T]], tick: Callable[[], None] = lambda: None
) -> Iterator[Future[T]]:
    """`tick` is called a few times a second meanwhile."""
    waiting = set(futures)
    while waiting:
        ended, waiting = wait(waiting, TICK, FIRST_COMPLETED)
        yield from ended
        tick()


@contextmanager
def local_pool(workers: int, shared: object) -> Iterator[Pool]:
    site, threads = Site(shared), ThreadPoolExecutor(workers)
    try:
        yield Pool(lambda *call: threads.submit(site.run, *call), lambda: workers)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        site.close()
        threads.shutdown()
