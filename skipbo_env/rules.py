"""The options of the game."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple

from skipbo_env.checks import flag, one_of, whole_number
from skipbo_env.errors import RulesError, shorten, unknown

WILD = 0
HAND_SIZE = 5
PILES = 4  # build piles on the table, and discard piles of each player
MAX_PLAYERS = 6
MAX_COUNT = 1_000_000  # the most that target, max_turns and max_rounds may be


class Deck(NamedTuple):
    top: int  # the number that completes a build pile
    copies: int  # of each number
    wilds: int  # not counting jokers
    packs: int  # ordinary decks, each of which brings its jokers
    stock_sizes: tuple[int, int]  # the default for 2-3 players, and for 4-6


DECKS = {
    "skipbo": Deck(top=12, copies=12, wilds=18, packs=0, stock_sizes=(30, 15)),
    "two_decks": Deck(top=12, copies=8, wilds=8, packs=2, stock_sizes=(20, 10)),
    "three_decks": Deck(top=13, copies=12, wilds=0, packs=3, stock_sizes=(30, 15)),
}
SCORINGS = ("winner_points", "penalty_points", "mattel")
PRESETS = ("mattel", "short")


@dataclass(frozen=True, init=False)
class Rules:
    """A frozen set of rules. An option left at None takes its default for the table."""

    players: int
    deck: str
    """`skipbo`, or `two_decks` or `three_decks` of ordinary cards."""
    stock_size: int
    partners: bool
    """Seats opposite each other form a team, and may play from each other's piles."""
    jokers_per_deck: int
    """Wilds that each ordinary deck brings. The `skipbo` deck has none."""
    visible_discards: str
    """`all`, or `top`: others see only a discard pile's top card and its depth."""
    blocked: str
    """Who wins when every seat has passed in a row: `fewest` stock cards, or always a `draw`."""
    max_turns: int
    """A round is cut off, with no winner, after this many turns."""
    scoring: str
    """`winner_points`, `penalty_points` or `mattel`."""
    target: int
    """The total that ends a match."""
    max_rounds: int
    """A match is cut off, with no winner, after this many rounds."""

    def __init__(
        self,
        players: int = 2,
        deck: str = "skipbo",
        stock_size: int | None = None,
        partners: bool = False,
        *,
        jokers_per_deck: int = 2,
        visible_discards: str = "all",
        blocked: str = "fewest",
        max_turns: int = 2000,
        scoring: str | None = None,
        target: int | None = None,
        max_rounds: int = 1000,
    ) -> None:
        def number(name: str, value: object, low: int, high: int = MAX_COUNT) -> None:
            object.__setattr__(self, name, whole_number(name, value, low, high, RulesError))

        def choice(name: str, value: object, *choices: str) -> None:
            object.__setattr__(self, name, one_of(name, value, choices, RulesError))

        number("players", players, 2, MAX_PLAYERS)
        choice("deck", deck, *DECKS)
        if stock_size is None:
            stock_size = DECKS[self.deck].stock_sizes[self.players > 3]
        number("stock_size", stock_size, 1)
        object.__setattr__(self, "partners", flag("partners", partners, RulesError))
        number("jokers_per_deck", jokers_per_deck, 0, 4)
        choice("visible_discards", visible_discards, "all", "top")
        choice("blocked", blocked, "fewest", "draw")
        number("max_turns", max_turns, 1)
        if scoring is None:
            scoring = "winner_points" if self.sides == 2 else "penalty_points"
        choice("scoring", scoring, *SCORINGS)
        if target is None:
            target = 500 if scoring == "mattel" else 100
        number("target", target, 1)
        number("max_rounds", max_rounds, 1)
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
        names = [field.name for field in fields(cls)]
        for key in options:
            if key not in names:
                raise RulesError(unknown("option", key, names))
        return cls(**options)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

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


def resolve_rules(rules: Rules | None, options: Mapping[str, Any]) -> Rules:
    """The rules for a function that takes either a `Rules` or its fields."""
    if rules is None:
        return Rules.from_dict(options)
    if not isinstance(rules, Rules):
        raise RulesError(f"rules must be a Rules, such as Rules(players=3), not {shorten(rules)}")
    if options:
        raise RulesError(f"give either rules or {', '.join(options)}, not both")
    return rules
