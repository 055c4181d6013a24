"""A process that makes our own calls, for work that needs a core or a Python to itself."""

import pickle
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import IO, Any, TypeVar

import cloudpickle

from skipbo_agents.execution.pool import TICK, Site, this_site
from skipbo_agents.execution.process import Process, exchange, own_pipes, python
from skipbo_env import SkipBoError

T = TypeVar("T")

_HEAD = 8  # bytes before each message, which give its length
_pipes: list[IO[bytes]] = []  # in a worker


class Died(SkipBoError):
    """The worker ended during a call."""


def how_it_ended(code: int) -> str:
    return f"signal {-code}" if code < 0 else f"exit code {code}"


class Worker(Process):
    """Its calls find `shared` in `this_site()`."""

    def __init__(self, shared: object, environment: Mapping[str, str]) -> None:
        super().__init__(python(__name__), environment)
        self.send(_framed(shared))

    def call(
        self,
        function: Callable[..., T],
        *args: Any,
        give_up: Callable[[], bool],
        answer: Callable[[Any], Any] = lambda question: None,
    ) -> T:
        """`give_up` is asked several times a second. `answer` is for `ask_caller`."""
        self.send(_framed((function, args)))
        while True:
            kind, value = self._next(give_up)
            if kind == "returned":
                result: T = value
                return result
            if kind == "raised":
                raise value
            self.send(_framed(answer(value)))

    def _next(self, give_up: Callable[[], bool]) -> Any:
        got = self.received
        while len(got) < (end := _HEAD + int.from_bytes(got[:_HEAD])):
            if self.code is not None:
                raise Died(
                    f"its process ended with {how_it_ended(self.code)}; "
                    "see what it printed, and check that memory suffices"
                )
            if give_up():
                raise CancelledError
            exchange([self], TICK)
        message = pickle.loads(got[_HEAD:end])
        del got[:end]
        return message


def in_worker(environment: Mapping[str, str], function: Callable[..., T], *args: Any) -> T:
    """In a pool's task: make the call in a worker, which later tasks may use again."""
    site = this_site()
    worker = site.take(lambda idle: isinstance(idle, Worker)) or Worker(site.shared, environment)
    try:
        result = worker.call(function, *args, give_up=lambda: site.closed)
    except BaseException:
        worker.close(patience=0)
        raise
    site.keep([worker])
    return result


def ask_caller(question: Any) -> Any:
    """In a worker's call."""
    _tell("asks", question)
    return _hear()


def _framed(value: object) -> bytes:
    content: bytes = cloudpickle.dumps(value)
    return len(content).to_bytes(_HEAD) + content


def _tell(kind: str, value: object) -> None:
    _pipes[1].write(_framed((kind, value)))
    _pipes[1].flush()


def _hear() -> Any:
    return pickle.loads(_pipes[0].read(int.from_bytes(_pipes[0].read(_HEAD))))


def main() -> None:
    _pipes.extend(own_pipes())
    with suppress(EOFError, BrokenPipeError), Site(_hear()) as site:
        while True:
            function, args = _hear()
            try:
                outcome = "returned", site.run(function, *args)
            except Exception as error:
                if not isinstance(error, SkipBoError):
                    error.add_note(traceback.format_exc())
                outcome = "raised", error
            _tell(*outcome)
