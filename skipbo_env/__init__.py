"""The card game Skip-Bo: its rules, and environments for reinforcement learning."""

from skipbo_env.batch import BatchEnv, Step
from skipbo_env.errors import (
    IllegalMoveError,
    NotationError,
    PositionError,
    RulesError,
    SkipBoError,
)
from skipbo_env.game import Game, Match
from skipbo_env.move import Move
from skipbo_env.observations import Observation, encode
from skipbo_env.rules import WILD, Rules
from skipbo_env.view import View

__all__ = [
    "WILD",
    "BatchEnv",
    "Game",
    "IllegalMoveError",
    "Match",
    "Move",
    "NotationError",
    "Observation",
    "PositionError",
    "Rules",
    "RulesError",
    "SkipBoError",
    "Step",
    "View",
    "encode",
]
