"""The card game Skip-Bo: its rules, and environments for reinforcement learning."""

from skipbo_env.base.errors import (
    CutShortWarning,
    FileError,
    IllegalMoveError,
    NotationError,
    PositionError,
    RecordError,
    RulesError,
    SkipBoError,
)
from skipbo_env.batch.batch_env import BatchEnv, Step
from skipbo_env.batch.game_batch import GameBatch
from skipbo_env.envs.aec import env
from skipbo_env.envs.registry import register as _register
from skipbo_env.files.records import Record, read_records, write_records
from skipbo_env.game import Game, Match, View
from skipbo_env.game.move import Move
from skipbo_env.observations import Observation, encode
from skipbo_env.rules import WILD, Rules

__all__ = [
    "WILD",
    "BatchEnv",
    "CutShortWarning",
    "FileError",
    "Game",
    "GameBatch",
    "IllegalMoveError",
    "Match",
    "Move",
    "NotationError",
    "Observation",
    "PositionError",
    "Record",
    "RecordError",
    "Rules",
    "RulesError",
    "SkipBoError",
    "Step",
    "View",
    "encode",
    "env",
    "read_records",
    "write_records",
]

_register()
