"""A checked set of rules. `options.py` describes each option."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from skipbo_env.base.checks import flag, one_of, whole_number
from skipbo_env.base.errors import RulesError, shorten, unknown
from skipbo_env.rules.options import DECKS, MAX_PLAYERS, OPTIONS, PRESETS, RuleOptions

WILD = 0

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
            elif option.bounds and option.by_seat:
                value = _by_seat(name, value, self.players, *option.bounds)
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
        for name in ("numbers", "copies", "wilds"):
            if self.deck != "skipbo" and not is_usual(self, name):
                raise RulesError(
                    f"{name} thins the skipbo deck, not {self.deck}; "
                    f"change deck, or leave {name} out"
                )
        self._check_cards()
        if min(self.stock_sizes) < 1:
            raise RulesError(
                f"a head_start of {max(self.head_start)} leaves no card of a stock of "
                f"{self.stock_size}; use at most {self.stock_size - 1}"
            )
        if self.scoring == "winner_points" and self.sides != 2:
            raise RulesError(
                f"winner_points scores two sides, and this table has {self.sides}; "
                "use scoring='penalty_points' or 'mattel'"
            )

    def _check_cards(self) -> None:
        needed, cards = self.players * (self.stock_size + self.hand_size), sum(self.card_counts)
        if needed > cards:
            most = cards // self.players - self.hand_size
            way_out = f"stock_size <= {most}" if most > 0 else "more cards, or a smaller hand_size"
            raise RulesError(
                f"{self.players} players with {self.stock_size} stock cards need {needed} cards, "
                f"and the {self.deck} deck has {cards}; use {way_out}"
            )

    @classmethod
    def preset(cls, name: str, players: int = 2, **options: Any) -> "Rules":
        """`mattel`, `short`, `spite_and_malice` or `mini`. The options override the preset's."""
        players = whole_number("players", players, 2, MAX_PLAYERS, RulesError)
        preset = PRESETS[one_of("preset", name, PRESETS, RulesError)].options(players)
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
        names = [name for name in OPTIONS if name in _ALWAYS_WRITTEN or not is_usual(self, name)]
        values = {name: getattr(self, name) for name in names}
        return values | {name: list(values[name]) for name in names if OPTIONS[name].by_seat}

    @property
    def top(self) -> int:
        """The number that completes a build pile."""
        return self.numbers if self.deck == "skipbo" else DECKS[self.deck].top

    @property
    def sides(self) -> int:
        """How many players or teams compete. Seat `s` is on side `s % sides`."""
        return self.players // 2 if self.partners else self.players

    @property
    def card_counts(self) -> tuple[int, ...]:
        """How many of each card the deck holds, from the wild (0) to the top."""
        if self.deck == "skipbo":
            return (self.wilds, *[self.copies] * self.numbers)
        deck = DECKS[self.deck]
        return (deck.wilds + deck.packs * self.jokers_per_deck, *[deck.copies] * deck.top)

    @property
    def stock_sizes(self) -> tuple[int, ...]:
        """By seat: the cards that its stock is dealt."""
        return tuple(self.stock_size - cards for cards in self.head_start or [0] * self.players)

    def partner(self, seat: int) -> int | None:
        return (seat + self.sides) % self.players if self.partners else None


def _by_seat(name: str, value: Any, players: int, low: int, high: int) -> tuple[int, ...]:
    listed = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    if value is None or (listed and len(value) == 0):
        return ()
    if not listed or len(value) != players:
        raise RulesError(
            f"{name} needs a number for each of the {players} seats, "
            f"as in {[5] + [0] * (players - 1)}, not {shorten(value)}"
        )
    numbers = tuple(whole_number(f"each {name}", one, low, high, RulesError) for one in value)
    return numbers if any(numbers) else ()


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
