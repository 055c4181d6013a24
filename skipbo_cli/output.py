"""Results go to standard output; progress, notes and errors go to standard error."""

import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NoReturn

from rich import progress as bars
from rich.console import Console
from rich.text import Text

# With markup off, a name such as "[bold]" stays text. Style with `rich.text.Text`.
stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

SECONDS_BETWEEN_LINES = 15  # of progress, where there is no terminal to draw a bar in
RESUME = "add --resume to the same command to go on"


def fail(message: str) -> NoReturn:
    """End the command with one message."""
    _say("error", "bold red", message)
    raise SystemExit(1)


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    """In place of Python's own, which adds a line of our source code."""
    _say("warning", "bold yellow", str(message))


def _say(label: str, style: str, message: str) -> None:
    stderr.print(Text.assemble((f"{label}: ", style), _harmless(message)))


def say(message: str, style: str = "") -> None:
    """Print text that may hold a user's names or paths."""
    stdout.print(Text(_harmless(message), style))


def _harmless(message: str) -> str:
    from skipbo_env.files import printable

    return "\n".join(map(printable, message.split("\n")))


def command_line(*words: object) -> str:
    """A command to copy, indented, and quoted for this system's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return _harmless(f"  skipbo {join(map(str, words))}")


@contextmanager
def progress(
    title: str, total: float | None = None, go_on: str = ""
) -> Iterator[Callable[..., None]]:
    """Show progress, as a bar in a terminal and as an occasional line in a log.

    Yields `update(done, total=None, note="")`, where `done` counts from the start. `go_on` tells
    a user who stops the work how to take it up again.
    """
    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[note]}", markup=False),
        console=stderr,
        transient=True,
        redirect_stdout=stdout.is_terminal,
        refresh_per_second=4,
    )
    task = bar.add_task(title, total=total, note="")
    last_line = time.monotonic()

    def update(done: float, total: float | None = None, note: str = "") -> None:
        nonlocal last_line
        bar.update(task, completed=done, total=total, note=note)
        if not stderr.is_interactive and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            goal = bar.tasks[0].total
            count = f"{done:,.0f} of {goal:,.0f}" if goal else f"{done:,.0f}"
            stderr.print(f"{title}: {count}  {note}".rstrip())

    try:
        with bar if stderr.is_interactive else nullcontext():
            yield update
    except KeyboardInterrupt as stop:
        if not go_on:
            raise
        stderr.print(f"Stopped; {go_on}.")
        raise SystemExit(128 + getattr(stop, "signal", signal.SIGINT)) from None
