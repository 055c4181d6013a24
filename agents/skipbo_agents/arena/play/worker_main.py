"""The process that agents play in. It reads tasks, and writes what was played."""

import contextlib
import ctypes
import faulthandler
import io
import os
import pickle
import queue
import shutil
import signal
import sys
import tempfile
import threading
from pathlib import Path
from typing import BinaryIO

from skipbo_agents.arena.play.referee import play
from skipbo_agents.arena.play.timed_calls import StrictWatch
from skipbo_env import SkipBoError

TRAIL = "trail"
_SET_PARENT_DEATH_SIGNAL = 1


def main(folder: str) -> None:
    """`folder` holds the trail and the temporary files, and goes when the process does."""
    # The pipes move out of an agent's way: it reads nothing, and prints to standard error.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    tempfile.tempdir = folder
    if sys.platform == "linux":  # a loop that holds the GIL would keep `_listen` from ending us
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, tasks, folder), daemon=True).start()
    watch = StrictWatch(io.FileIO(Path(folder, TRAIL), "a"))

    def reply(message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    while True:
        task = pickle.loads(tasks.get())
        watch.limit, watch.debug = task.move_time, task.debug
        if task.debug:
            faulthandler.enable()
        try:
            for played in play(task, watch):
                reply(played)
            reply(None)
        except SkipBoError as error:
            reply(error)


def _listen(requests: BinaryIO, tasks: queue.SimpleQueue[bytes], folder: str) -> None:
    """End the process as soon as its parent is gone, even in the middle of a move."""
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            tasks.put(pickle.load(requests))
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)
