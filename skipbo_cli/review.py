"""The coach, as the tables and the replays ask it."""

from typing import TYPE_CHECKING, NamedTuple

import skipbo_agents
from skipbo_agents.play_session import judge
from skipbo_env import Move, Record, View

if TYPE_CHECKING:
    from skipbo_agents.coach import GameAnalysis, PositionAnalysis, TurnAnalysis


def advise(view: View) -> "PositionAnalysis":
    return skipbo_agents.analyse(view, judge=judge())


def review(record: Record) -> "GameAnalysis":
    return skipbo_agents.analyse(record, judge=judge())


class Fork(NamedTuple):
    """A mistake as a player wants it shown: from the first move that the coach would change."""

    action: int  # how many of the record's actions come before it
    played: tuple[Move, ...]
    best: tuple[Move, ...]


def fork_of(turn: "TurnAnalysis") -> Fork:
    worst = max(turn.decisions, key=lambda decision: decision.loss)
    pairs = enumerate(zip(worst.played, worst.best, strict=False))
    same = next((index for index, (played, best) in pairs if played != best), 0)
    return Fork(worst.first_action + same, worst.played[same:], worst.best[same:])
