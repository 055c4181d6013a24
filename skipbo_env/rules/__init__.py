"""Which game is played: `Rules` and its options. `kernels` plays it."""

from skipbo_env.rules.rule_set import (
    DECKS,
    HAND_SIZE,
    MAX_PLAYERS,
    PILES,
    WILD,
    Rules,
    has_effect,
    is_usual,
    resolve_rules,
)

__all__ = [
    "DECKS",
    "HAND_SIZE",
    "MAX_PLAYERS",
    "PILES",
    "WILD",
    "Rules",
    "has_effect",
    "is_usual",
    "resolve_rules",
]
