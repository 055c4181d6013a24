"""A Dask cluster as a pool."""

import asyncio
import logging
import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from importlib.metadata import version
from typing import Any

import cloudpickle

from skipbo_agents.execution.pool import Pool, Site
from skipbo_env.base.errors import SkipBoError, shorten
from skipbo_env.base.extras import require

_NOISY = ("distributed", "distributed.client", "tornado.application")
_opening = threading.Lock()


class ClusterError(SkipBoError):
    """The cluster can't be reached, or can't do our work."""


@contextmanager
def connect(address: str, shared: object = None, timeout: float = 15) -> Iterator[Pool]:
    """Connect to the scheduler at `address`, waiting `timeout` seconds for it and for a worker.

    The cluster keeps running afterwards, and forgets what was shared.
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
                _wait_for_workers(client, address, timeout)
                _check_versions(client)
                name = _share(client, shared)
            submit = partial(_submit, client, name, version("skipbo"))
            yield Pool(submit, _sizer(client), Notes(lambda: client, name))


def _wait_for_workers(client: Any, address: str, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while not client.nthreads():
        if time.monotonic() > deadline:
            raise ClusterError(
                f"the scheduler at {address} has no workers; start one with `dask worker {address}`"
            )
        time.sleep(0.1)


def _sizer(client: Any) -> Callable[[], int]:
    @lru_cache(maxsize=1)
    def threads(_second: int) -> int:
        with _blaming_the_scheduler():
            return max(int(sum(client.nthreads().values())), 1)

    return lambda: threads(int(time.monotonic()))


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


def _share(client: Any, shared: object) -> str:
    """Send a value to each worker, and to each that joins later. Returns the pool's name.

    Classes made in a function travel whole, so a machine without our package takes them too.
    """
    from distributed import SchedulerPlugin, WorkerPlugin

    name, owner = f"skipbo-{uuid.uuid4().hex}", client.id

    class Holder(WorkerPlugin):
        def __init__(self, pickled: bytes) -> None:
            self.pickled, self.site = pickled, None

        async def teardown(self, worker: Any) -> None:
            if self.site is not None:
                await asyncio.to_thread(self.site.close)

    class Tidier(SchedulerPlugin):
        """The scheduler sees a client go even if it was killed."""

        def remove_client(self, scheduler: Any, client: str) -> None:
            if client == owner:
                scheduler.remove_plugin(name)
                scheduler.task_metadata.pop(name, None)
                scheduler.loop.add_callback(self.forget, scheduler)

        async def forget(self, scheduler: Any) -> None:
            with suppress(OSError, ValueError):
                await scheduler.unregister_worker_plugin(None, name)

    client.register_plugin(Tidier(), name)
    holder = Holder(cloudpickle.dumps(shared))
    try:
        client.register_plugin(holder, name)
    except OSError:  # a worker has just died
        client.register_plugin(holder, name)
    return name


class Notes:
    """Plain values that tasks leave with the scheduler. They outlive the worker that left them."""

    def __init__(self, client: Callable[[], Any], pool: str) -> None:
        self._client, self._pool = client, pool

    def put(self, topic: str, key: str, value: Any) -> None:
        with _blaming_the_scheduler():
            self._client().set_metadata([self._pool, topic, key], value)

    def get(self, topic: str) -> dict[str, Any]:
        with _blaming_the_scheduler():
            return dict(self._client().get_metadata([self._pool, topic], {}))


def _submit(client: Any, pool: str, wanted: str, *call: Any) -> Future[Any]:
    """Dask's own executor leaves a future waiting for ever if the scheduler goes too soon."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    with _blaming_the_scheduler():
        sent = client.submit(_Task(pool, wanted, cloudpickle.dumps(call)), pure=False)
    sent.add_done_callback(partial(_settle, future))
    return future


def _settle(future: Future[Any], sent: Any) -> None:
    try:
        with _blaming_the_scheduler():
            error = sent.exception() if sent.status == "error" else None
            if error is None:
                return future.set_result(sent.result())
        if isinstance(error, SkipBoError):
            raise error
        raise ClusterError(
            f"the cluster could not finish ({type(error).__name__}: {error}); "
            "see the logs of its scheduler and workers"
        ) from error
    except BaseException as failure:
        future.set_exception(failure)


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

    def __init__(self, pool: str, wanted: str, call: bytes) -> None:
        self.pool, self.wanted, self.call = pool, wanted, call

    def __call__(self) -> Any:
        from distributed import get_client, get_worker

        holder: Any = get_worker().plugins[self.pool]
        with _opening:
            if holder.site is None:
                _check_version("a worker that joined later", version("skipbo"), self.wanted)
                holder.site = Site(pickle.loads(holder.pickled), Notes(get_client, self.pool))
        return holder.site.run(*pickle.loads(self.call))
