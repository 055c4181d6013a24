"""The best turns in a position."""

from dataclasses import dataclass

from skipbo_agents.coach.judge import Judge, Line
from skipbo_env import SkipBoError, View


@dataclass(frozen=True)
class PositionAnalysis:
    seat: int
    chance: float
    """The seat's chance of winning the round."""
    turns: tuple[Line, ...]
    """The best first. Empty unless it is the seat's move."""
    match_chance: float | None = None
    """Its chance of winning the match, if there is one and the judge plays for it."""

    def __str__(self) -> str:
        match = "" if self.match_chance is None else f", and the match with {self.match_chance:.1%}"
        lines = [f"Seat {self.seat} wins this round with a chance of {self.chance:.1%}{match}."]
        if self.turns:
            lines += ["The best turns (... goes on once a hidden card has shown):"]
            lines += [" Round   Match"] if match else []
        return "\n".join([*lines, *map(str, self.turns)])


def analyse_view(view: View, count: int, judge: Judge) -> PositionAnalysis:
    if view.hidden_card_shows and not view.is_over:
        raise SkipBoError("this view waits for a hidden card; analyse view.sample_game(seed)")
    if view.is_over or view.current_player != view.seat:
        chance, match_chance = judge.idle_chances(view)
        return PositionAnalysis(view.seat, chance, (), match_chance)
    lines = judge.best_lines(view, count)
    return PositionAnalysis(view.seat, lines[0].chance, lines, lines[0].match_chance)
