"""The coach: what the champion thinks of a position, a game, or a player over many games."""

from collections.abc import Iterable
from os import PathLike
from typing import overload

from skipbo_agents.coach.game import GameAnalysis, analyse_record
from skipbo_agents.coach.judge import Judge, JudgeLike
from skipbo_agents.coach.player import PlayerAnalysis, analyse_player
from skipbo_agents.coach.position import PositionAnalysis, analyse_view
from skipbo_env import Game, Match, Record, SkipBoError, View
from skipbo_env.base.checks import whole_number
from skipbo_env.base.errors import shorten

MOST_LISTED = 1000


@overload
def analyse(
    subject: View | Game | Match, *, top: int = 5, judge: JudgeLike = None
) -> PositionAnalysis: ...
@overload
def analyse(subject: Record, *, top: int = 5, judge: JudgeLike = None) -> GameAnalysis: ...
@overload
def analyse(
    subject: Record | Iterable[Record], *, player: str | int, top: int = 5, judge: JudgeLike = None
) -> PlayerAnalysis: ...
def analyse(
    subject: View | Game | Match | Record | Iterable[Record],
    *,
    player: str | int | None = None,
    top: int = 5,
    judge: JudgeLike = None,
) -> PositionAnalysis | GameAnalysis | PlayerAnalysis:
    """What the champion thinks. Every judgement uses only what the player to move could see.

    - A view, a game or a match: the `top` best turns, each with its chance of winning the round.
    - A record: each turn's loss against the best, the `top` mistakes, and skill against luck.
    - Records and a `player`, by name or seat: the losses by kind, and the `top` worst positions.

    `judge` takes the place of champion-v2: "champion-v1", or a run of a champion recipe.
    """
    top, asked = whole_number("top", top, 1, MOST_LISTED), Judge(judge)
    if isinstance(subject, View | Game | Match):
        if player is not None:
            raise SkipBoError("player is for records; for one seat, analyse game.view(seat)")
        view = subject if isinstance(subject, View) else subject.view(subject.current_player)
        return analyse_view(view, top, asked)
    if isinstance(subject, Record):
        if player is None:
            return analyse_record(subject, asked, top)
        subject = [subject]
    if isinstance(subject, str | PathLike | dict) or not isinstance(subject, Iterable):
        raise SkipBoError(
            f"analyse takes a view, a game, a match or records, not {shorten(subject)}; "
            "open a file with read_position or read_records"
        )
    if player is None:
        raise SkipBoError("say whose play to analyse in these records: player='name', or a seat")
    return analyse_player(subject, player, top, asked)
