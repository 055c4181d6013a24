"""A checked set of rules. `options.py` describes each option."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from skipbo_env.base.checks import flag, one_of, whole_number
from skipbo_env.base.errors import RulesError, shorten, unknown
from skipbo_env.rules.options import DECKS as DECKS
from skipbo_env.rules.options import MAX_COUNT as MAX_COUNT
from skipbo_env.rules.options import MAX_PLAYERS as MAX_PLAYERS
from skipbo_env.rules.options import OPTIONS, PRESETS, RuleOptions

WILD = 0
HAND_SIZE = 5
PILES = 4  # build piles on the table, and discard piles of each player
SCORINGS = tuple(OPTIONS["scoring"].choices)

# The keys of the first formats. A later option is written only when it is set, so that adding one
# changes no file, and older releases can read every game that they can play.
_ALWAYS_WRITTEN = (
    *("players", "deck", "stock_size", "partners", "jokers_per_deck", "visible_discards"),
    *("blocked", "max_turns", "scoring", "target", "max_rounds"),
)


@dataclass(frozen=True, init=False)
class Rules(RuleOptions):
    """A frozen set of rules. An option left at None takes its default for the table."""

    # Never None once the rules are made. They keep their defaults, which mypy can't tell.
    stock_size: int  # type: ignore[misc]
    scoring: str  # type: ignore[misc]
    target: int  # type: ignore[misc]

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            value = getattr(self, name)
            if value is None and option.usual:
                value = option.usual.value(self)
            if option.choices:
                value = one_of(name, value, option.choices, RulesError)
            elif option.bounds:
                value = whole_number(name, value, *option.bounds, RulesError)
            else:
                value = flag(name, value, RulesError)
            object.__setattr__(self, name, value)
        self._check_together()

    def _check_together(self) -> None:
        if self.partners and self.players not in (4, 6):
            raise RulesError(
                f"partners need 4 or 6 players, not {self.players}; "
                "change players, or leave partners out"
            )
        needed, cards = self.players * (self.stock_size + HAND_SIZE), sum(self.card_counts)
        if needed > cards:
            raise RulesError(
                f"{self.players} players with {self.stock_size} stock cards need {needed} cards, "
                f"and the {self.deck} deck has {cards}; "
                f"use stock_size <= {cards // self.players - HAND_SIZE}"
            )
        if self.scoring == "winner_points" and self.sides != 2:
            raise RulesError(
                f"winner_points scores two sides, and this table has {self.sides}; "
                "use scoring='penalty_points' or 'mattel'"
            )

    @classmethod
    def preset(cls, name: str, players: int = 2, **options: Any) -> "Rules":
        """`mattel` is Mattel's stock sizes and scoring; `short` is a stock of ten."""
        players = whole_number("players", players, 2, MAX_PLAYERS, RulesError)
        preset: dict[str, Any] = {"stock_size": 10}
        if one_of("preset", name, PRESETS, RulesError) == "mattel":
            preset = {"stock_size": 30 if players <= 4 else 20, "scoring": "mattel"}
        given = {key: value for key, value in options.items() if value is not None}
        return cls.from_dict({"players": players, **options, **preset, **given})

    @classmethod
    def from_dict(cls, options: Mapping[str, Any]) -> "Rules":
        if not isinstance(options, Mapping):
            raise RulesError(f"rules must be a table of options, not {shorten(options)}")
        for key in options:
            if key not in OPTIONS:
                raise RulesError(unknown("option", key, OPTIONS))
        return cls(**options)

    def to_dict(self) -> dict[str, Any]:
        return {
            name: getattr(self, name)
            for name in OPTIONS
            if name in _ALWAYS_WRITTEN or not is_usual(self, name)
        }

    @property
    def top(self) -> int:
        """The number that completes a build pile."""
        return DECKS[self.deck].top

    @property
    def sides(self) -> int:
        """How many players or teams compete. Seat `s` is on side `s % sides`."""
        return self.players // 2 if self.partners else self.players

    @property
    def card_counts(self) -> tuple[int, ...]:
        """How many of each card the deck holds, from the wild (0) to the top."""
        deck = DECKS[self.deck]
        return (deck.wilds + deck.packs * self.jokers_per_deck, *[deck.copies] * deck.top)

    def partner(self, seat: int) -> int | None:
        return (seat + self.sides) % self.players if self.partners else None


def is_usual(rules: Rules, name: str) -> bool:
    """Whether leaving this option out would give the same rules."""
    option = OPTIONS[name]
    usual = option.usual.value(rules) if option.usual else option.default
    return bool(getattr(rules, name) == usual)


def has_effect(rules: Rules, name: str, match: bool) -> bool:
    """Whether this option bears on a match, or on a lone round, under these rules."""
    option = OPTIONS[name]
    return (match or option.part != "match") and (not option.only or option.only.holds(rules))


def resolve_rules(rules: Rules | None, options: Mapping[str, Any]) -> Rules:
    """The rules for a function that takes either a `Rules` or its fields."""
    if rules is None:
        return Rules.from_dict(options)
    if not isinstance(rules, Rules):
        raise RulesError(f"rules must be a Rules, such as Rules(players=3), not {shorten(rules)}")
    if options:
        raise RulesError(f"give either rules or {', '.join(options)}, not both")
    return rules
