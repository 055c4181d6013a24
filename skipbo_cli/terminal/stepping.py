"""`skipbo replay` in a terminal."""

from collections.abc import Sequence

from skipbo_agents.coach.turn import TurnAnalysis
from skipbo_cli.output import say, stdout
from skipbo_cli.terminal.screen import ask, describe_mistake, quoted, show_scene
from skipbo_env.render.frames import Frame

HELP = (
    "Enter: next move   b: back   t: next turn   m: next mistake   e: end   40: move 40   q: quit"
)


def step_through(frames: Sequence[Frame], seat: int | None, turns: Sequence[TurnAnalysis]) -> None:
    """`seat` is None for all-seeing, which also shows every seat's mistakes."""
    mistakes = {turn.fork.action: turn for turn in turns if turn.mistake}
    marked = {
        index: mistakes[frame.played]
        for index, frame in enumerate(frames)
        if frame.played in mistakes
        and not frame.game.is_over
        and seat in (None, frame.game.current_player)
    }
    say(HELP, "dim")
    shown: int | None = None
    index = 0
    try:
        while True:
            if index != shown:
                show_scene(frames[index].scene(seat))
                stdout.print(quoted(frames[index].note), end="")
                if index in marked:
                    say(f"Coach, {describe_mistake(marked[index])}", "yellow")
            line = ask(f"move {frames[index].played} of {frames[-1].played}> ").lower()
            if line in ("q", "quit", "exit") or (not line and index == len(frames) - 1):
                return
            shown, index = index, _follow(line, index, frames, list(marked))
    except (EOFError, KeyboardInterrupt):
        stdout.print()


def _follow(line: str, index: int, frames: Sequence[Frame], marked: list[int]) -> int:
    """The frame that a command leads to."""
    last = len(frames) - 1
    if line in ("", "n", "next"):
        return min(index + 1, last)
    if line in ("b", "back"):
        return max(index - 1, 0)
    if line in ("e", "end"):
        return last
    if line in ("t", "turn"):
        turn = frames[index].game.turn
        return next((i for i in range(index, last) if frames[i].game.turn != turn), last)
    if line in ("m", "mistake"):
        if not marked or marked[-1] <= index:
            say("The coach marks no mistake after this.")
        return next((i for i in marked if i > index), index)
    if line.isdecimal() and len(line) < 10:
        return max((i for i, frame in enumerate(frames) if frame.played <= int(line)), default=0)
    say(HELP, "yellow")
    return index
