"""The position format: a state as JSON values, and the checks on the way back."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

import skipbo_env.game.position_parts as parts
from skipbo_env.base.errors import PositionError
from skipbo_env.game.move import card_label
from skipbo_env.kernels import piles
from skipbo_env.kernels.state import MAX_CARDS, States
from skipbo_env.rules import Rules
from skipbo_env.rules.lenient import check_version

VERSION = 1
_REQUIRED = ("rules", "current_player", "builds", "draw", "completed", "seats")
_OPTIONAL = (*parts.STANDING, "generator", "stock_pool")


def dump_position(rules: Rules, game: States) -> dict[str, Any]:
    state, seats = game[0], range(rules.players)
    discards = piles.read_discards(game, rules)
    position = {
        "version": VERSION,
        "rules": rules.to_dict(),
        "current_player": int(state["mover"]),
        "builds": piles.read_builds(state),
        "draw": piles.read_draw(state),
        "completed": piles.read_completed(state),
        "seats": [
            {
                "stock": piles.read_stock(state, seat),
                "hand": piles.read_hand(state, seat),
                "discards": list(map(list, discards[seat])),
            }
            for seat in seats
        ],
        **parts.write_standing(rules, game),
        "generator": parts.write_word(state["generator"]),
    }
    reshuffle = parts.write_reshuffle(rules, state, slice(rules.players))
    stock_pool = reshuffle.pop("stock")
    if state["recycled"]:
        position["stock_pool"] = stock_pool
    if any(map(np.any, reshuffle.values())):
        position["reshuffle"] = reshuffle
    return position


def load_position(position: Any) -> tuple[Rules, States]:
    check_version("position", position, VERSION, PositionError)
    if isinstance(position, Mapping) and "actions" in position:
        raise PositionError("this is the record of a game, not a position")
    if parts.is_view(position):
        raise PositionError(
            "this is a view, which lacks the hidden cards; deal them with "
            "View.from_dict(...).sample_game(), or give the file to skipbo analyse"
        )
    position = parts.table("the position", position, _REQUIRED, _OPTIONAL)
    rules = parts.read_rules(position["rules"])
    game = piles.blank_states(1, rules, match="match" in position)
    _read_cards(position, rules, game)
    state, last_seat = game[0], rules.players - 1
    state["mover"] = parts.number("current_player", position["current_player"], last_seat)
    state["generator"] = state["seed"] = parts.read_word("generator", position.get("generator", 0))
    if "reshuffle" in position:
        known = parts.table("reshuffle", position["reshuffle"], ("old", "fresh", "drawn", "kept"))
        pools = (parts.by_seat(f"reshuffle.{key}", known[key], rules) for key in ("old", "fresh"))
        for seat, (old, fresh) in enumerate(zip(*pools, strict=True)):
            parts.read_reshuffle(known | {"old": old, "fresh": fresh}, rules, state, seat)
    if "stock_pool" in position:
        for seat, pool in enumerate(parts.by_seat("stock_pool", position["stock_pool"], rules)):
            parts.read_stock_pool(f"stock_pool[{seat}]", pool, rules, state, seat)
    parts.read_standing(position, rules, game)
    return rules, game


def _read_cards(position: Mapping[str, Any], rules: Rules, game: States) -> None:
    found: Counter[int] = Counter()

    def cards(name: str, value: Any, most: int = MAX_CARDS) -> list[int]:
        listed = parts.listed(name, value, most, "cards")
        result = [parts.card(name, one, rules.top) for one in listed]
        found.update(result)
        return result

    def pile_list(name: str, value: Any, count: int, most: int = MAX_CARDS) -> list[list[int]]:
        listed = parts.exactly(name, value, count, "piles")
        return [cards(f"{name}[{i}]", pile, most) for i, pile in enumerate(listed)]

    builds = pile_list("builds", position["builds"], rules.build_piles, rules.top - 1)
    for i, build in enumerate(builds):
        parts.check_build(f"builds[{i}]", build)
    draw, completed = cards("draw", position["draw"]), cards("completed", position["completed"])
    seats = []
    for i, given in enumerate(parts.by_seat("seats", position["seats"], rules)):
        seat = parts.table(f"seats[{i}]", given, ("stock", "hand", "discards"))
        stock = cards(f"seats[{i}].stock", seat["stock"], rules.stock_sizes[i])
        hand = cards(f"seats[{i}].hand", seat["hand"], rules.hand_size)
        discards = pile_list(f"seats[{i}].discards", seat["discards"], rules.discard_piles)
        seats.append((stock, hand, discards))
    _check_deck(found, rules)
    parts.check_stocks([stock for stock, _, _ in seats], rules)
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
