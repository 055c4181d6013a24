"""What the position format and the view format share: keys, and the checks on values."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skipbo_env.base.checks import MAX_SEED, flag, whole_number
from skipbo_env.base.errors import NotationError, PositionError, RulesError, shorten
from skipbo_env.game.legality import listed_moves
from skipbo_env.game.move import Move, card_label
from skipbo_env.kernels import piles, single
from skipbo_env.kernels.match import finish_round, forfeit_round, round_points
from skipbo_env.kernels.reshuffles import FIRST_PAIR, POOLS
from skipbo_env.kernels.state import (
    FORFEITED,
    HISTORY,
    MAX_CARDS,
    MAX_IDLE_PLAYS,
    NO_CARD,
    NOBODY,
    PLAYING,
    UNKNOWN,
    State,
    States,
)
from skipbo_env.rules import WILD, Rules
from skipbo_env.rules.lenient import (
    tidy_flag,
    tidy_keys,
    tidy_name,
    tidy_number,
    tidy_options,
    tidy_rules,
)

STANDING = ("version", "turn", "passes", "history", "idle_plays", "reshuffle", "forfeit", "match")
_HEX = re.compile(r" *0x[0-9a-f]{1,16} *", re.IGNORECASE)
_WILD_NAMES = ("w", "wild", "sb", "skip_bo", "skipbo", "joker")


def has_key(given: Any, *names: str) -> bool:
    return isinstance(given, Mapping) and any(tidy_name(str(key)) in names for key in given)


def is_view(given: Any) -> bool:
    """Whether a table is meant as a view, and not as a position."""
    return has_key(given, "hand", "seat", "draw_size") and not has_key(given, "draw")


def read_rules(given: Any, **usual: Any) -> Rules:
    try:
        return tidy_rules(usual | tidy_options(given) if usual else given)
    except RulesError as error:
        raise PositionError(str(error)) from None


def write_standing(rules: Rules, game: States) -> dict[str, Any]:
    """All that is not about where the cards lie: the turn, the history, a forfeit and the match."""
    state = game[0]
    standing: dict[str, Any] = {
        "turn": int(state["turn"]),
        "passes": int(state["passes"]),
        "history": [[move.seat, str(move)] for move in listed_moves(single.list_history, game)],
    }
    if state["idle_plays"] > HISTORY:  # or the history tells
        standing["idle_plays"] = int(state["idle_plays"])
    if state["status"] == FORFEITED:
        standing["forfeit"] = int(state["loser"])
    if state["is_match"]:
        standing["match"] = _write_match(rules, state)
    return standing


def read_standing(given: Mapping[str, Any], rules: Rules, game: States) -> None:
    """Call it once the cards are laid. It works out how the round stands, and then the match."""
    state = game[0]
    state["turn"] = number("turn", given.get("turn", 0), rules.max_turns)
    state["passes"] = number("passes", given.get("passes", 0), rules.players)
    _read_history(given.get("history", []), rules, game)
    if "idle_plays" in given:
        state["idle_plays"] = number("idle_plays", given["idle_plays"], MAX_IDLE_PLAYS)
    piles.judge(game)
    if "forfeit" in given:
        if state["status"] != PLAYING:
            raise PositionError("a round that has ended can't be forfeited; remove 'forfeit'")
        forfeit_round(state, number("forfeit", given["forfeit"], rules.players - 1))
    if "match" in given:
        _read_match(given["match"], rules, game, with_seed="draw" in given)


def _read_history(history: Any, rules: Rules, game: States) -> None:
    for i, entry in enumerate(listed("history", history, HISTORY, "moves")):
        seat, text = exactly(f"history[{i}]", entry, 2, "items, a seat and a move")
        try:
            move = Move.parse(text)
        except NotationError as error:
            raise PositionError(f"history[{i}]: {error}") from None
        seat = number(f"the seat in history[{i}]", seat, rules.players - 1)
        if move.kind != "pass" and (move.card is None or move.card > rules.top):
            raise PositionError(f"history[{i}] is {move}; name a card of this deck, as in S(7)>B1")
        if "partner" in str(move.source) and not rules.partners:
            raise PositionError(f"history[{i}] is {move}, but this game has no partners")
        piles.write_move(game, seat, move.action, NO_CARD if move.card is None else move.card)
        is_idle = move.kind == "play" and "stock" not in str(move.source)
        game["idle_plays"] = game["idle_plays"] + 1 if is_idle else 0


def write_reshuffle(rules: Rules, state: State, seats: int | slice) -> dict[str, Any]:
    """What some seats know since the last reshuffle."""
    pairs = POOLS[state["pools"][seats, : rules.top + 1]]
    return {
        "stock": state["stock_pool"][seats, : rules.top + 1].tolist(),
        "old": pairs[..., 0].tolist(),
        "fresh": pairs[..., 1].tolist(),
        **{key: state[key][: rules.players].tolist() for key in ("drawn", "kept")},
    }


def read_reshuffle(given: Mapping[str, Any], rules: Rules, state: State, seat: int) -> None:
    """What one seat knows. None of it is compared with the hidden cards, which may be moved."""
    state["recycled"] = True
    olds, freshes = (_counts(f"reshuffle.{key}", given[key], rules) for key in ("old", "fresh"))
    for one, most in enumerate(rules.card_counts):
        if olds[one] + freshes[one] > most:
            raise PositionError(
                f"reshuffle.old and reshuffle.fresh have {olds[one] + freshes[one]} "
                f"of card {card_label(one)}, and the deck has {most}; remove 'reshuffle'"
            )
    state["pools"][seat, : len(olds)] = FIRST_PAIR[olds] + freshes
    state["stock_pool"][seat, : len(olds)] = olds
    for key, most in (("drawn", MAX_CARDS), ("kept", rules.hand_size)):
        counts = by_seat(name := f"reshuffle.{key}", given[key], rules)
        state[key][: rules.players] = [number(name, count, most) for count in counts]


def read_stock_pool(name: str, given: Any, rules: Rules, state: State, seat: int) -> None:
    pool = _counts(name, given, rules)
    face_down = sum(max(left - 1, 0) for left in state["stock_left"].tolist())
    if sum(pool) < face_down:
        raise PositionError(
            f"{name} allows {sum(pool)} face-down stock cards, but there are {face_down}; "
            "remove what the file says of a reshuffle"
        )
    state["recycled"], state["stock_pool"][seat, : len(pool)] = True, pool


def _read_match(match: Any, rules: Rules, game: States, with_seed: bool) -> None:
    match = table("match", match, ("totals",), ("round", "scored", *["seed"] * with_seed))
    state = game[0]
    given = exactly("match.totals", match["totals"], rules.players, "totals")
    most = rules.target - (rules.scoring != "penalty_points")
    totals = [number("a total before this round", total, most) for total in given]
    if any(total != totals[seat % rules.sides] for seat, total in enumerate(totals)):
        raise PositionError(f"match.totals is {totals}; partners must show the same total")
    state["totals"][: rules.players] = totals
    state["round"] = number("match.round", match.get("round", 0), rules.max_rounds - 1)
    state["seed"] = read_word("match.seed", match.get("seed", 0))
    if flag("match.scored", tidy_flag(match.get("scored", False)), PositionError):
        if state["status"] != PLAYING:
            finish_round(state)
        if state["match_status"] == PLAYING:
            raise PositionError("match.scored is for a match that is over; remove it")


def _write_match(rules: Rules, state: State) -> dict[str, Any]:
    """The match before this round is scored, so that reading it can score by the rules."""
    scored = bool(state["match_status"] != PLAYING)
    gains = [round_points(state, seat) if scored else 0 for seat in range(rules.players)]
    return {
        "round": int(state["round"]) - scored,
        "totals": (state["totals"][: rules.players] - gains).tolist(),
        **({"seed": write_word(state["seed"])} if state["viewer"] == NOBODY else {}),
        "scored": scored,
    }


def write_word(word: int) -> str:
    """As text, since many JSON readers round numbers past 53 bits."""
    return f"0x{int(word):016x}"


def read_word(name: str, value: Any) -> np.uint64:
    if isinstance(value, str) and _HEX.fullmatch(value):
        value = int(value, 16)
    return np.uint64(number(name, value, MAX_SEED))


def number(name: str, value: Any, high: int) -> int:
    return whole_number(name, tidy_number(value), 0, high, PositionError)


def card(pile: str, value: Any, top: int) -> int:
    if type(value) is int and 0 <= value <= top:
        return value
    if isinstance(value, str) and tidy_name(value) in _WILD_NAMES:
        return WILD
    try:
        return number(f"a card in {pile}", value, top)
    except PositionError as error:
        raise PositionError(f'{error}; a wild is 0 or "W"') from None


def listed(name: str, value: Any, most: int, items: str) -> Sequence[Any]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        raise PositionError(f"{name} must be a list of {items}, not {shorten(value)}")
    if len(value) > most:
        raise PositionError(f"{name} has {len(value)} {items}, and may have at most {most}")
    return value


def exactly(name: str, value: Any, count: int, items: str) -> Sequence[Any]:
    given = listed(name, value, count, items)
    if len(given) != count:
        raise PositionError(f"{name} must have {count} {items}, not {len(given)}")
    return given


def by_seat(name: str, value: Any, rules: Rules) -> Sequence[Any]:
    return exactly(name, value, rules.players, "seats")


def table(
    name: str, value: Any, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Any]:
    tidy = tidy_keys(value, [*required, *optional], name, PositionError)
    for key in required:
        if key not in tidy:
            raise PositionError(f"{name} lacks the key {key!r}; add it")
    return tidy


def _counts(name: str, value: Any, rules: Rules) -> list[int]:
    """A count for each card of the deck."""
    given = zip(exactly(name, value, rules.top + 1, "counts"), rules.card_counts, strict=True)
    return [number(name, count, most) for count, most in given]


def check_build(name: str, build: Sequence[int], other_way: str = "") -> None:
    if any(one not in (WILD, UNKNOWN, height + 1) for height, one in enumerate(build)):
        raise PositionError(f"{name} is {build}; it must rise from 1, with 0 for a wild{other_way}")


def check_stocks(stocks: Sequence[Sequence[int]], rules: Rules) -> None:
    if sum(not any(stocks[side :: rules.sides]) for side in range(rules.sides)) > 1:
        raise PositionError("two sides have empty stocks, but the first to empty ends the round")
