"""The coach: what the champion thinks of a position, a game, or a player over many games."""

from skipbo_agents.coach.entry import analyse
from skipbo_agents.coach.game import GameAnalysis
from skipbo_agents.coach.judge import Line
from skipbo_agents.coach.player import Blunder, PlayerAnalysis
from skipbo_agents.coach.position import PositionAnalysis
from skipbo_agents.coach.turn import Decision, TurnAnalysis

__all__ = [
    "Blunder",
    "Decision",
    "GameAnalysis",
    "Line",
    "PlayerAnalysis",
    "PositionAnalysis",
    "TurnAnalysis",
    "analyse",
]
