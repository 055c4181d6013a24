"""A mistake as a player wants it shown: from the first move that the coach would change."""

from typing import TYPE_CHECKING, NamedTuple

from skipbo_env import Move

if TYPE_CHECKING:
    from skipbo_agents.coach import TurnAnalysis


class Fork(NamedTuple):
    action: int  # how many of the record's actions come before it
    played: tuple[Move, ...]
    best: tuple[Move, ...]


def fork_of(turn: "TurnAnalysis") -> Fork:
    worst = max(turn.decisions, key=lambda decision: decision.loss)
    pairs = enumerate(zip(worst.played, worst.best, strict=False))
    same = next((index for index, (played, best) in pairs if played != best), 0)
    return Fork(worst.first_action + same, worst.played[same:], worst.best[same:])
