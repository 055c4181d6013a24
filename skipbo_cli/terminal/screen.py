"""What playing and replaying share: the table in colour, the coach's words, and the prompt."""

import sys
from collections.abc import Iterable
from contextlib import suppress

from rich.text import Text

from skipbo_agents.coach.turn import TurnAnalysis
from skipbo_cli.output import say, stdout
from skipbo_env import Move
from skipbo_env.render.scene import Scene
from skipbo_env.render.text import write_scene

_STYLES = {
    r"\A.*|(?m:^>)": "bold",
    r"\b[BD][1-4](?= )|(?<= )\?": "dim",
    r"\[[1-4]\]": "bold cyan",
    r"\[[5-8]\]": "bold green",
    r"\[(9|1\d)\]": "bold magenta",
    r"\[W(=\d+)?\]": "bold yellow",
}


def show_scene(scene: Scene) -> None:
    text = Text(write_scene(scene))
    for pattern, style in _STYLES.items():
        text.highlight_regex(pattern, style)
    stdout.print()
    stdout.print(text)


def listed(moves: Iterable[Move]) -> str:
    return ", ".join(map(str, moves))


def quoted(note: str) -> str:
    """With a bar before each line, so that no note can pass for the table or the coach."""
    return "".join(f"  | {line}\n" for line in note.splitlines())


def describe_mistake(turn: TurnAnalysis) -> str:
    fork = turn.fork
    return (
        f"after move {fork.action}: {turn.reason}, which cost {turn.loss:.1%} in winning chance\n"
        f"    played {listed(fork.played)}\n"
        f"    better {listed(fork.best)}"
    )


def ask(prompt: str) -> str:
    """One line. Raises EOFError at the end of the input."""
    if sys.stdin is None:
        raise EOFError
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  importing it gives `input` history and editing
    try:
        line = input(prompt).lstrip("\ufeff").strip()
    except UnicodeDecodeError:
        line = "\N{REPLACEMENT CHARACTER}"
    if not sys.stdin.isatty():
        say(line[:200])  # so that a scripted game reads as a typed one
    return line
