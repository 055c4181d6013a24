"""Each option of `Rules`, described once.

The checks, the command line's flags, the browser's form, the rules in words and the manual's table
all follow from this file. It imports only the standard library, so that `skipbo --help` can read it
without loading Numba.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple

MAX_PLAYERS = 6
# The usual game's sizes. House rules only shrink them, so actions and spaces go by these.
MAX_HAND, MAX_BUILDS, MAX_DISCARDS = 5, 4, 4
MAX_COUNT = 1_000_000  # the most that target, max_turns and max_rounds may be


class Deck(NamedTuple):
    top: int  # the number that completes a build pile
    copies: int  # of each number
    wilds: int  # not counting jokers
    packs: int  # ordinary decks, each of which brings its jokers
    stock_sizes: tuple[int, int]  # the default for 2-3 players, and for 4-6
    words: str


DECKS = {
    "skipbo": Deck(12, 12, 18, 0, (30, 15), "Skip-Bo cards"),
    "two_decks": Deck(12, 8, 8, 2, (20, 10), "two ordinary decks"),
    "three_decks": Deck(13, 12, 0, 3, (30, 15), "three ordinary decks"),
}


class Preset(NamedTuple):
    words: str
    options: Callable[[int], dict[str, Any]]  # for so many players


PRESETS = {
    "mattel": Preset(
        "Mattel's stock sizes and scoring",
        lambda players: {"stock_size": 30 if players <= 4 else 20, "scoring": "mattel"},
    ),
    "short": Preset("stocks of ten", lambda _: {"stock_size": 10}),
    "spite_and_malice": Preset(
        "the older game, with two ordinary decks and three build piles",
        lambda _: {"deck": "two_decks", "jokers_per_deck": 0, "build_piles": 3, "stock_size": 20},
    ),
    "mini": Preset(
        "a small game for quick experiments",
        lambda _: {
            "numbers": 6,
            "copies": 8,
            "wilds": 6,
            "stock_size": 8,
            "hand_size": 3,
            "build_piles": 2,
            "discard_piles": 2,
        },
    ),
}


class Usual(NamedTuple):
    """A default that depends on the options listed before it."""

    value: Callable[[Any], Any]
    words: str


class Condition(NamedTuple):
    """What must be true of the other options for this one to have an effect."""

    holds: Callable[[Any], bool]
    words: str


@dataclass(frozen=True)
class Option:
    """An option takes one of `choices`, a whole number within `bounds`, or else True or False."""

    label: str
    """What a form calls it."""
    help: str
    _: KW_ONLY
    part: Literal["deal", "play", "match"] = "play"
    """Whether it decides where the cards lie, how a round is played, or how a match is scored."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """Each value, with its words for people. Kernels know a value by its place here."""
    bounds: tuple[int, int] | None = None
    by_seat: bool = False
    """It takes such a number for each seat, and is `()` if all are 0."""
    words: str = "{}"
    """How a line about the game mentions it, with `{}` for a number or for a choice's words.

    For True or False, these are the words for the value that is not the default.
    """
    only: Condition | None = None
    usual: Usual | None = None
    default: Any = None

    @property
    def kind(self) -> Literal["choice", "number", "by_seat", "flag"]:
        if self.by_seat:
            return "by_seat"
        return "choice" if self.choices else "number" if self.bounds else "flag"


def _option(default: Any, label: str, help: str, **more: Any) -> Any:
    """The default must give the game without the option, or stored games would change."""
    option = Option(label, help, **more)
    if isinstance(default, Usual):
        return field(default=None, metadata={"option": replace(option, usual=default)})
    return field(default=default, metadata={"option": replace(option, default=default)})


_THINNED = Condition(lambda rules: rules.deck == "skipbo", "with the skipbo deck")


@dataclass(frozen=True)
class RuleOptions:
    """The fields of `Rules`. Add a new one at the end."""

    players: int = _option(
        2,
        "Players",
        "How many sit at the table",
        part="deal",
        bounds=(2, MAX_PLAYERS),
        words="{} players",
    )
    deck: str = _option(
        "skipbo",
        "Deck",
        "The cards to play with",
        part="deal",
        choices={name: deck.words for name, deck in DECKS.items()},
    )
    stock_size: int | None = _option(
        Usual(
            lambda rules: DECKS[rules.deck].stock_sizes[rules.players > 3],
            "by the deck and the number of players",
        ),
        "Stock cards",
        "The cards in each stock. The deck must leave a hand for each player",
        part="deal",
        bounds=(1, MAX_COUNT),
        words="stocks of {}",
    )
    partners: bool = _option(
        False,
        "Play as partners",
        "Opposite seats form a team, and may play from each other's piles",
        part="deal",
        words="as partners",
        only=Condition(lambda rules: rules.players in (4, 6), "with 4 or 6 players"),
    )
    _: KW_ONLY
    jokers_per_deck: int = _option(
        2,
        "Jokers a deck",
        "The jokers that each deck brings, as wilds",
        part="deal",
        bounds=(0, 4),
        words="jokers a deck: {}",
        only=Condition(lambda rules: DECKS[rules.deck].packs > 0, "with ordinary decks"),
    )
    visible_discards: str = _option(
        "all",
        "Others' discards",
        "What the others, a partner too, see of a discard pile besides its depth",
        choices={"all": "all discards show", "top": "only top discards show"},
    )
    blocked: str = _option(
        "fewest",
        "If nobody can play",
        "How a round ends when every seat has passed in a row",
        choices={"fewest": "the fewest stock cards win", "draw": "it is a draw"},
        words="if nobody can play {}",
    )
    max_turns: int = _option(
        2000,
        "Most turns a round",
        "A round is cut off, with no winner, after this many turns",
        bounds=(1, MAX_COUNT),
        words="cut off after turn {}",
    )
    scoring: str | None = _option(
        Usual(
            lambda rules: "winner_points" if rules.sides == 2 else "penalty_points",
            "winner_points for two sides, else penalty_points",
        ),
        "Scoring",
        "How a round is scored",
        part="match",
        choices={
            "winner_points": "the winner gains the loser's stock",
            "penalty_points": "losers take penalty points",
            "mattel": "Mattel's 25 points and 5 a card",
        },
    )
    target: int | None = _option(
        Usual(lambda rules: 500 if rules.scoring == "mattel" else 100, "500 for mattel, else 100"),
        "Target points",
        "The total that ends the match",
        part="match",
        bounds=(1, MAX_COUNT),
        words="to {}",
    )
    max_rounds: int = _option(
        1000,
        "Most rounds",
        "The match is cut off, with no winner, after this many rounds",
        part="match",
        bounds=(1, MAX_COUNT),
        words="cut off after round {}",
    )
    hand_size: int = _option(
        MAX_HAND,
        "Hand cards",
        "The cards that a player draws up to",
        part="deal",
        bounds=(1, MAX_HAND),
        words="hands of {}",
    )
    build_piles: int = _option(
        MAX_BUILDS,
        "Build piles",
        "How many build piles there are",
        part="deal",
        bounds=(1, MAX_BUILDS),
        words="build piles: {}",
    )
    discard_piles: int = _option(
        MAX_DISCARDS,
        "Discard piles",
        "How many discard piles each player has",
        part="deal",
        bounds=(1, MAX_DISCARDS),
        words="discard piles: {}",
    )
    numbers: int = _option(
        12,
        "Highest number",
        "The highest number, which completes a build pile",
        part="deal",
        bounds=(4, 12),
        words="numbers up to {}",
        only=_THINNED,
    )
    copies: int = _option(
        12,
        "Copies of a number",
        "The copies of each number",
        part="deal",
        bounds=(1, 12),
        words="{} of each number",
        only=_THINNED,
    )
    wilds: int = _option(
        18,
        "Wilds",
        "The wilds in the deck",
        part="deal",
        bounds=(0, 18),
        words="wilds: {}",
        only=_THINNED,
    )
    head_start: tuple[int, ...] = _option(
        (),
        "Head start",
        "How many cards smaller each seat's stock is, in every round",
        part="deal",
        bounds=(0, MAX_COUNT),
        by_seat=True,
        words="head start {}",
    )
    forced_ones: bool = _option(
        False,
        "Ones must be played",
        "A player who could play a numbered 1 may not end the turn",
        words="ones must be played",
    )
    no_wild_discards: bool = _option(
        False, "No wild discards", "A wild may not be discarded", words="no wild discards"
    )

    def __post_init__(self) -> None:
        """`Rules` checks the values here."""


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(RuleOptions)}
