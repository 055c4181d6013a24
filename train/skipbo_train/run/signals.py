"""Holds back Ctrl-C and SIGTERM until a run is between two updates."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred() -> Iterator[list[int]]:
    """Yields a list that gains each signal's number. A third signal interrupts at once.

    The second doesn't, since a terminal and a parent such as make may both pass on one Ctrl-C.
    """
    caught: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield caught
        return

    def note(number: int, frame: object) -> None:
        caught.append(number)
        if len(caught) > 2:
            raise KeyboardInterrupt

    # A handler that was not set from Python reads as None, and could not be put back.
    numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) is not None]
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            if signal.getsignal(number) is note:  # or else a callback has set its own
                signal.signal(number, handler)
