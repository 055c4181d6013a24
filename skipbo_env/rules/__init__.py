"""Which game is played: `Rules` and its options. `kernels` plays it."""

from skipbo_env.rules.options import DECKS, MAX_BUILDS, MAX_DISCARDS, MAX_HAND, MAX_PLAYERS
from skipbo_env.rules.rule_set import WILD, Rules, has_effect, is_usual, resolve_rules

__all__ = [
    "DECKS",
    "MAX_BUILDS",
    "MAX_DISCARDS",
    "MAX_HAND",
    "MAX_PLAYERS",
    "WILD",
    "Rules",
    "has_effect",
    "is_usual",
    "resolve_rules",
]
