"""What an agent's method returns: perhaps with a note, and perhaps only after waiting."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable
from concurrent.futures import Future
from functools import cache
from typing import Any


def move_and_note(answer: Any) -> tuple[Any, Any]:
    """An agent may return `(move, note)`."""
    return answer if type(answer) is tuple and len(answer) == 2 else (answer, None)


def awaited(answer: Any) -> Any:
    """The answer itself, once it has come."""
    if not inspect.isawaitable(answer):
        return answer
    coming = in_background(answer)
    try:
        return coming.result()
    finally:
        coming.cancel()


def in_background(answer: Awaitable[Any]) -> Future[Any]:
    """All agents wait in one loop on a thread of its own, since a notebook's is busy with us."""

    async def result() -> Any:
        try:
            return await answer
        except (SystemExit, KeyboardInterrupt) as error:  # these would stop the loop for all
            raise RuntimeError(repr(error)) from error

    return asyncio.run_coroutine_threadsafe(result(), _loop(os.getpid()))


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
