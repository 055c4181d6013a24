"""A Dask cluster, as an executor for work that would otherwise run in local processes."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

from skipbo_env.errors import SkipBoError, shorten
from skipbo_env.extras import require

T = TypeVar("T")
_NOISY = ("distributed", "distributed.client", "tornado.application")


class ClusterError(SkipBoError):
    """The cluster can't be reached, or can't do our work."""


class Cluster(NamedTuple):
    executor: Executor
    """Gives `concurrent.futures` futures. Dask reruns the task of a worker that dies."""
    workers: int
    """How many tasks the cluster could run at once when we connected."""


@contextmanager
def connect(address: str, timeout: float = 15) -> Iterator[Cluster]:
    """Connect to the scheduler at `address`, waiting `timeout` seconds for it and for a worker.

    Leaving the block cancels the tasks that have not started. The cluster keeps running.
    """
    require("cluster")
    from distributed import Client

    address = address.strip()
    with _quietly():
        try:
            client: Any = Client(address, timeout=timeout, set_as_default=False)  # type: ignore[no-untyped-call]
        except TypeError as error:  # tls:// without certificates in Dask's configuration
            raise ClusterError(f"can't connect to {shorten(address)}: {error}") from error
        except (OSError, ValueError, AssertionError) as error:  # the last is for a missing port
            raise ClusterError(
                f"no Dask scheduler answers at {shorten(address)}; start one with `dask "
                "scheduler`, and give the address that it prints, such as tcp://127.0.0.1:8786"
            ) from error
        with client:
            with _blaming_the_scheduler():
                threads = _wait_for_workers(client, address, timeout)
                _check_versions(client)
            yield Cluster(_ClusterExecutor(client), threads)


def _wait_for_workers(client: Any, address: str, timeout: float) -> int:
    deadline = time.monotonic() + timeout
    while not (threads := sum(client.nthreads().values())):
        if time.monotonic() > deadline:
            raise ClusterError(
                f"the scheduler at {address} has no workers; start one with `dask worker {address}`"
            )
        time.sleep(0.1)
    return int(threads)


def _check_versions(client: Any) -> None:
    """`version` is from the standard library, so a machine without our package can run it."""
    try:
        found = client.run_on_scheduler(version, "skipbo")
    except ImportError as error:
        found = error
    _check_version("the scheduler", found, version("skipbo"))
    for worker, found in client.run(version, "skipbo", on_error="return").items():
        if not isinstance(found, OSError):  # a worker that has just died is no fault
            _check_version(f"the worker {worker}", found, version("skipbo"))


def _check_version(who: str, found: object, wanted: str) -> None:
    if found != wanted:
        has = f"skipbo {found}" if isinstance(found, str) else "no skipbo"
        raise ClusterError(
            f"{who} has {has}, and this machine has skipbo {wanted}; "
            "install the same version there and restart it"
        )


class _ClusterExecutor(Executor):
    """Dask's own leaves a future waiting for ever if the scheduler goes as its result arrives."""

    def __init__(self, client: Any) -> None:
        self._client, self._version = client, version("skipbo")

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        with _blaming_the_scheduler():
            sent = self._client.submit(_Task(self._version, fn, args, kwargs), pure=False)
        sent.add_done_callback(partial(_settle, future))
        return future


def _settle(future: Future[Any], sent: Any) -> None:
    try:
        if sent.status == "error":
            sent.result()  # raises the task's own error
        with _blaming_the_scheduler():
            future.set_result(sent.result())
    except BaseException as error:
        future.set_exception(error)


@contextmanager
def _blaming_the_scheduler() -> Iterator[None]:
    try:
        yield
    except SkipBoError:
        raise
    except (Exception, asyncio.CancelledError) as error:
        raise ClusterError(
            f"the connection to the Dask scheduler was lost ({type(error).__name__}); "
            "see its log, and start it again"
        ) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Dask logs tracebacks for a lost connection, which we report in one message."""
    loggers = [logging.getLogger(name) for name in _NOISY]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


class _Task:
    """A call that Dask can't look into: it would rebuild lists, tuples and dataclasses."""

    def __init__(self, wanted: str, function: Callable[..., Any], args: Any, kwargs: Any) -> None:
        self.wanted, self.function, self.args, self.kwargs = wanted, function, args, kwargs

    def __call__(self) -> Any:
        _check_version("a worker that joined later", version("skipbo"), self.wanted)
        return self.function(*self.args, **self.kwargs)


def abandoned() -> bool:
    """In a task: whether nobody waits for it any more. Dask can't stop a task that has begun."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    return task is None or task.state == "cancelled"
