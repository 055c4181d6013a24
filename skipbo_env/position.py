"""The position format: a state as JSON values, and the checks on the way back."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skipbo_env.checks import MAX_SEED, flag, whole_number
from skipbo_env.errors import NotationError, PositionError, RulesError, shorten
from skipbo_env.kernels import piles, single
from skipbo_env.kernels.state import (
    CARDS,
    FORFEITED,
    HISTORY,
    MAX_CARDS,
    NO_CARD,
    PLAYING,
    State,
    States,
)
from skipbo_env.lenient import (
    check_version,
    tidy_flag,
    tidy_keys,
    tidy_name,
    tidy_number,
    tidy_rules,
)
from skipbo_env.move import Move, card_label
from skipbo_env.rules import HAND_SIZE, PILES, WILD, Rules

VERSION = 1
_REQUIRED = ("rules", "current_player", "builds", "draw", "completed", "seats")
_OPTIONAL = (
    *("version", "turn", "passes", "generator", "history"),
    *("stock_pool", "reshuffle", "forfeit", "match"),
)
_HEX = re.compile(r" *0x[0-9a-f]{1,16} *", re.IGNORECASE)


def dump_position(rules: Rules, game: States) -> dict[str, Any]:
    state, seats = game[0], range(rules.players)
    position = {
        "version": VERSION,
        "rules": rules.to_dict(),
        "current_player": int(state["mover"]),
        "builds": piles.read_builds(state),
        "draw": piles.read_draw(state),
        "completed": piles.read_completed(state),
        "seats": [
            {
                "stock": piles.read_stock(game, seat),
                "hand": piles.read_hand(state, seat),
                "discards": piles.read_discards(game, seat),
            }
            for seat in seats
        ],
        "turn": int(state["turn"]),
        "passes": int(state["passes"]),
        "generator": _write_word(state["generator"]),
        "history": [
            [seat, str(Move(action, card if card < CARDS else None))]
            for seat, action, card in piles.read_history(game)
        ],
    }
    if state["recycled"]:
        position["stock_pool"] = state["stock_pool"][: rules.players, : rules.top + 1].tolist()
    reshuffle = {
        "old": state["old_pool"][: rules.players, : rules.top + 1].tolist(),
        "fresh": state["fresh_pool"][: rules.players, : rules.top + 1].tolist(),
        "drawn": state["drawn"][: rules.players].tolist(),
        "kept": state["kept"][: rules.players].tolist(),
    }
    if any(map(np.any, reshuffle.values())):
        position["reshuffle"] = reshuffle
    if state["status"] == FORFEITED:
        position["forfeit"] = int(state["loser"])
    if state["is_match"]:
        position["match"] = _write_match(rules, game)
    return position


def _write_match(rules: Rules, game: States) -> dict[str, Any]:
    """The match before this round is scored, so that reading it can score by the rules."""
    state, seats = game[0], range(rules.players)
    scored = bool(state["match_status"] != PLAYING)
    return {
        "round": int(state["round"]) - scored,
        "totals": [int(state["totals"][s]) - scored * single.round_points(game, s) for s in seats],
        "seed": _write_word(state["seed"]),
        "scored": scored,
    }


def _write_word(word: int) -> str:
    """As text, since many JSON readers round numbers past 53 bits."""
    return f"0x{int(word):016x}"


def load_position(position: Any) -> tuple[Rules, States]:
    check_version("position", position, VERSION, PositionError)
    if isinstance(position, Mapping) and "actions" in position:
        raise PositionError("this is the record of a game, not a position")
    position = _table("the position", position, _REQUIRED, _OPTIONAL)
    try:
        rules = tidy_rules(position["rules"])
    except RulesError as error:
        raise PositionError(str(error)) from None
    game = piles.blank_states(1, rules, match="match" in position)
    _read_cards(position, rules, game)
    state, last_seat = game[0], rules.players - 1
    state["mover"] = _number("current_player", position["current_player"], last_seat)
    state["turn"] = _number("turn", position.get("turn", 0), rules.max_turns)
    state["passes"] = _number("passes", position.get("passes", 0), rules.players)
    state["generator"] = state["seed"] = _read_word("generator", position.get("generator", 0))
    _read_history(position.get("history", []), rules, game)
    if "reshuffle" in position:
        _read_reshuffle(position["reshuffle"], rules, state)
    if "stock_pool" in position:
        _read_stock_pool(position["stock_pool"], rules, state)
    piles.judge(game)
    if "forfeit" in position:
        if state["status"] != PLAYING:
            raise PositionError("a round that has ended can't be forfeited; remove 'forfeit'")
        single.forfeit(game, _number("forfeit", position["forfeit"], last_seat))
    if "match" in position:
        _read_match(position["match"], rules, game)
    return rules, game


def _read_cards(position: Mapping[str, Any], rules: Rules, game: States) -> None:
    found: Counter[int] = Counter()

    def cards(name: str, value: Any, most: int = MAX_CARDS) -> list[int]:
        listed = _list(name, value, most, "cards")
        result = [_card(name, card, rules.top) for card in listed]
        found.update(result)
        return result

    def four_piles(name: str, value: Any, most: int = MAX_CARDS) -> list[list[int]]:
        listed = _exactly(name, value, PILES, "piles")
        return [cards(f"{name}[{i}]", pile, most) for i, pile in enumerate(listed)]

    builds = four_piles("builds", position["builds"], rules.top - 1)
    for i, build in enumerate(builds):
        if any(card not in (WILD, height + 1) for height, card in enumerate(build)):
            raise PositionError(f"builds[{i}] is {build}; it must rise from 1, with 0 for a wild")
    draw, completed = cards("draw", position["draw"]), cards("completed", position["completed"])
    seats = []
    for i, given in enumerate(_exactly("seats", position["seats"], rules.players, "seats")):
        seat = _table(f"seats[{i}]", given, ("stock", "hand", "discards"))
        stock = cards(f"seats[{i}].stock", seat["stock"], rules.stock_size)
        hand = cards(f"seats[{i}].hand", seat["hand"], HAND_SIZE)
        seats.append((stock, hand, four_piles(f"seats[{i}].discards", seat["discards"])))
    _check_deck(found, rules)
    teams = [seats[side :: rules.sides] for side in range(rules.sides)]
    if sum(not any(stock for stock, _, _ in team) for team in teams) > 1:
        raise PositionError("two sides have empty stocks, but the first to empty ends the round")
    piles.write_middle(game, builds, draw, completed)
    piles.write_seats(game, seats)


def _check_deck(found: Counter[int], rules: Rules) -> None:
    wrong = [
        f"card {card_label(card)} appears {found[card]} times, not {count}"
        for card, count in enumerate(rules.card_counts)
        if found[card] != count
    ]
    if wrong:
        more = f", and {len(wrong) - 3} more cards are off" if len(wrong) > 3 else ""
        raise PositionError(
            f"the cards don't add up to the {rules.deck} deck: {'; '.join(wrong[:3])}{more}. "
            "List every card once; those that don't matter can go in 'draw'"
        )


def _read_history(history: Any, rules: Rules, game: States) -> None:
    for i, entry in enumerate(_list("history", history, HISTORY, "moves")):
        seat, text = _exactly(f"history[{i}]", entry, 2, "items, a seat and a move")
        try:
            move = Move.parse(text)
        except NotationError as error:
            raise PositionError(f"history[{i}]: {error}") from None
        seat = _number(f"the seat in history[{i}]", seat, rules.players - 1)
        if move.kind != "pass" and (move.card is None or move.card > rules.top):
            raise PositionError(f"history[{i}] is {move}; name a card of this deck, as in S(7)>B1")
        if "partner" in str(move.source) and not rules.partners:
            raise PositionError(f"history[{i}] is {move}, but this game has no partners")
        piles.write_move(game, seat, move.action, NO_CARD if move.card is None else move.card)


def _read_reshuffle(reshuffle: Any, rules: Rules, state: State) -> None:
    table = _table("reshuffle", reshuffle, ("old", "fresh", "drawn", "kept"))
    by_seat = {
        key: _exactly(f"reshuffle.{key}", table[key], rules.players, "seats") for key in table
    }
    for seat in range(rules.players):
        for key in ("old", "fresh"):
            counts = _counts(f"reshuffle.{key}[{seat}]", by_seat[key][seat], rules)
            state[f"{key}_pool"][seat, : len(counts)] = counts
        for key, most in (("drawn", MAX_CARDS), ("kept", HAND_SIZE)):
            state[key][seat] = _number(f"reshuffle.{key}[{seat}]", by_seat[key][seat], most)
    state["recycled"], state["stock_pool"] = True, state["old_pool"]


def _counts(name: str, value: Any, rules: Rules) -> list[int]:
    listed = _exactly(name, value, rules.top + 1, "counts")
    return [
        _number(name, count, most) for count, most in zip(listed, rules.card_counts, strict=True)
    ]


def _read_stock_pool(pool: Any, rules: Rules, state: State) -> None:
    """A pool is not compared with the hidden cards, so that those can be rearranged freely."""
    state["recycled"] = True
    face_down = sum(max(left - 1, 0) for left in state["stock_left"].tolist())
    for seat, counts in enumerate(_exactly("stock_pool", pool, rules.players, "seats")):
        name = f"stock_pool[{seat}]"
        state["stock_pool"][seat, : rules.top + 1] = _counts(name, counts, rules)
        if (pooled := int(state["stock_pool"][seat].sum())) < face_down:
            raise PositionError(
                f"{name} allows {pooled} face-down stock cards, but there are {face_down}; "
                "remove 'stock_pool'"
            )


def _read_match(match: Any, rules: Rules, game: States) -> None:
    match = _table("match", match, ("totals",), ("round", "seed", "scored"))
    state = game[0]
    listed = _exactly("match.totals", match["totals"], rules.players, "totals")
    most = rules.target - (rules.scoring != "penalty_points")
    totals = [_number("a total before this round", total, most) for total in listed]
    if any(total != totals[seat % rules.sides] for seat, total in enumerate(totals)):
        raise PositionError(f"match.totals is {totals}; partners must show the same total")
    state["totals"][: rules.players] = totals
    state["round"] = _number("match.round", match.get("round", 0), rules.max_rounds - 1)
    state["seed"] = _read_word("match.seed", match.get("seed", 0))
    if flag("match.scored", tidy_flag(match.get("scored", False)), PositionError):
        if state["status"] != PLAYING:
            single.finish_round(game)
        if state["match_status"] == PLAYING:
            raise PositionError("match.scored is for a match that is over; remove it")


def _read_word(name: str, value: Any) -> np.uint64:
    if isinstance(value, str) and _HEX.fullmatch(value):
        value = int(value, 16)
    return np.uint64(_number(name, value, MAX_SEED))


def _number(name: str, value: Any, high: int) -> int:
    return whole_number(name, tidy_number(value), 0, high, PositionError)


def _card(pile: str, value: Any, top: int) -> int:
    if type(value) is int and 0 <= value <= top:
        return value
    if isinstance(value, str) and tidy_name(value) == "w":
        return WILD
    return _number(f"a card in {pile}", value, top)


def _list(name: str, value: Any, most: int, items: str) -> Sequence[Any]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        raise PositionError(f"{name} must be a list of {items}, not {shorten(value)}")
    if len(value) > most:
        raise PositionError(f"{name} has {len(value)} {items}, and may have at most {most}")
    return value


def _exactly(name: str, value: Any, count: int, items: str) -> Sequence[Any]:
    listed = _list(name, value, count, items)
    if len(listed) != count:
        raise PositionError(f"{name} must have {count} {items}, not {len(listed)}")
    return listed


def _table(
    name: str, value: Any, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Any]:
    table = tidy_keys(value, [*required, *optional], name, PositionError)
    for key in required:
        if key not in table:
            raise PositionError(f"{name} lacks the key {key!r}; add it")
    return table
