"""What the position format and the view format share: keys, and the checks on values."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skipbo_env.base.checks import MAX_SEED, flag, whole_number
from skipbo_env.base.errors import NotationError, PositionError, shorten
from skipbo_env.game.legality import listed_moves
from skipbo_env.game.move import Move, card_label
from skipbo_env.kernels import piles, single
from skipbo_env.kernels.reshuffles import FIRST_PAIR, POOLS
from skipbo_env.kernels.state import (
    FORFEITED,
    HISTORY,
    MAX_CARDS,
    MAX_IDLE_PLAYS,
    NO_CARD,
    PLAYING,
    UNKNOWN,
    State,
    States,
)
from skipbo_env.rules import WILD, Rules
from skipbo_env.rules.lenient import tidy_flag, tidy_keys, tidy_name, tidy_number

_HEX = re.compile(r" *0x[0-9a-f]{1,16} *", re.IGNORECASE)
_WILD_NAMES = ("w", "wild", "sb", "skip_bo", "skipbo", "joker")


def has_key(given: Any, *names: str) -> bool:
    return isinstance(given, Mapping) and any(tidy_name(str(key)) in names for key in given)


def is_view(given: Any) -> bool:
    """Whether a table is meant as a view, and not as a position."""
    return has_key(given, "hand", "seat", "draw_size") and not has_key(given, "draw")


def write_progress(game: States) -> dict[str, Any]:
    idle_plays = int(game["idle_plays"][0])
    return {
        "turn": int(game["turn"][0]),
        "passes": int(game["passes"][0]),
        "history": [[move.seat, str(move)] for move in listed_moves(single.list_history, game)],
        **({"idle_plays": idle_plays} if idle_plays > HISTORY else {}),  # or the history tells
    }


def read_progress(given: Mapping[str, Any], rules: Rules, game: States) -> None:
    game["turn"] = number("turn", given.get("turn", 0), rules.max_turns)
    game["passes"] = number("passes", given.get("passes", 0), rules.players)
    _read_history(given.get("history", []), rules, game)
    if "idle_plays" in given:
        game["idle_plays"] = number("idle_plays", given["idle_plays"], MAX_IDLE_PLAYS)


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


def write_pools(rules: Rules, state: State, seats: int | slice) -> dict[str, Any]:
    pairs = POOLS[state["pools"][seats, : rules.top + 1]]
    return {"old": pairs[..., 0].tolist(), "fresh": pairs[..., 1].tolist()}


def read_pools(place: str, old: Any, fresh: Any, rules: Rules, state: State, seat: int) -> None:
    olds = counts(f"reshuffle.old{place}", old, rules)
    freshes = counts(f"reshuffle.fresh{place}", fresh, rules)
    for one, most in enumerate(rules.card_counts):
        if olds[one] + freshes[one] > most:
            raise PositionError(
                f"reshuffle.old{place} and reshuffle.fresh{place} have {olds[one] + freshes[one]} "
                f"of card {card_label(one)}, and the deck has {most}; remove 'reshuffle'"
            )
    state["pools"][seat, : len(olds)] = FIRST_PAIR[olds] + freshes
    state["stock_pool"][seat, : len(olds)] = olds


def read_draws(reshuffle: Mapping[str, Any], rules: Rules, state: State) -> None:
    """The part of `reshuffle` that all seats know."""
    state["recycled"] = True
    for key, most in (("drawn", MAX_CARDS), ("kept", rules.hand_size)):
        name = f"reshuffle.{key}"
        for seat, count in enumerate(exactly(name, reshuffle[key], rules.players, "seats")):
            state[key][seat] = number(f"{name}[{seat}]", count, most)


def write_ending(rules: Rules, game: States, with_seed: bool) -> dict[str, Any]:
    """The keys `forfeit` and `match`, where they apply."""
    state = game[0]
    forfeit = {"forfeit": int(state["loser"])} if state["status"] == FORFEITED else {}
    match = {"match": _write_match(rules, game, with_seed)} if state["is_match"] else {}
    return {**forfeit, **match}


def read_ending(given: Mapping[str, Any], rules: Rules, game: States, with_seed: bool) -> None:
    """Work out how the round stands, once its cards are laid, and then how the match does."""
    piles.judge(game)
    if "forfeit" in given:
        if game["status"][0] != PLAYING:
            raise PositionError("a round that has ended can't be forfeited; remove 'forfeit'")
        single.forfeit(game, number("forfeit", given["forfeit"], rules.players - 1))
    if "match" in given:
        _read_match(given["match"], rules, game, with_seed)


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
            single.finish_round(game)
        if state["match_status"] == PLAYING:
            raise PositionError("match.scored is for a match that is over; remove it")


def _write_match(rules: Rules, game: States, with_seed: bool) -> dict[str, Any]:
    """The match before this round is scored, so that reading it can score by the rules."""
    state, seats = game[0], range(rules.players)
    scored = bool(state["match_status"] != PLAYING)
    return {
        "round": int(state["round"]) - scored,
        "totals": [int(state["totals"][s]) - scored * single.round_points(game, s) for s in seats],
        **({"seed": write_word(state["seed"])} if with_seed else {}),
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


def table(
    name: str, value: Any, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Any]:
    tidy = tidy_keys(value, [*required, *optional], name, PositionError)
    for key in required:
        if key not in tidy:
            raise PositionError(f"{name} lacks the key {key!r}; add it")
    return tidy


def cards(name: str, value: Any, top: int, most: int = MAX_CARDS) -> list[int]:
    return [card(name, one, top) for one in listed(name, value, most, "cards")]


def counts(name: str, value: Any, rules: Rules) -> list[int]:
    """A count for each card of the deck."""
    given = zip(exactly(name, value, rules.top + 1, "counts"), rules.card_counts, strict=True)
    return [number(name, count, most) for count, most in given]


def check_build(name: str, build: Sequence[int], other_way: str = "") -> None:
    if any(one not in (WILD, UNKNOWN, height + 1) for height, one in enumerate(build)):
        raise PositionError(f"{name} is {build}; it must rise from 1, with 0 for a wild{other_way}")


def check_stocks(stocks: Sequence[Sequence[int]], rules: Rules) -> None:
    if sum(not any(stocks[side :: rules.sides]) for side in range(rules.sides)) > 1:
        raise PositionError("two sides have empty stocks, but the first to empty ends the round")


def check_stock_pool(name: str, pool: Sequence[int], state: State, key: str) -> None:
    face_down = sum(max(left - 1, 0) for left in state["stock_left"].tolist())
    if sum(pool) < face_down:
        raise PositionError(
            f"{name} allows {sum(pool)} face-down stock cards, but there are {face_down}; "
            f"remove {key!r}"
        )
