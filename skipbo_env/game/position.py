"""The position format: a state as JSON values, and the checks on the way back."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

import skipbo_env.game.position_parts as parts
from skipbo_env.base.errors import PositionError, RulesError
from skipbo_env.game.move import card_label
from skipbo_env.kernels import piles
from skipbo_env.kernels.state import (
    MAX_CARDS,
    State,
    States,
)
from skipbo_env.rules import Rules
from skipbo_env.rules.lenient import (
    check_version,
    tidy_rules,
)

VERSION = 1
_REQUIRED = ("rules", "current_player", "builds", "draw", "completed", "seats")
_OPTIONAL = (
    *("version", "turn", "passes", "generator", "history", "idle_plays"),
    *("stock_pool", "reshuffle", "forfeit", "match"),
)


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
                "stock": piles.read_stock(game, seat),
                "hand": piles.read_hand(state, seat),
                "discards": list(map(list, discards[seat])),
            }
            for seat in seats
        ],
        **parts.write_progress(game),
        "generator": parts.write_word(state["generator"]),
    }
    if state["recycled"]:
        position["stock_pool"] = state["stock_pool"][: rules.players, : rules.top + 1].tolist()
    reshuffle = {
        **parts.write_pools(rules, state, slice(rules.players)),
        "drawn": state["drawn"][: rules.players].tolist(),
        "kept": state["kept"][: rules.players].tolist(),
    }
    if any(map(np.any, reshuffle.values())):
        position["reshuffle"] = reshuffle
    return position | parts.write_ending(rules, game, with_seed=True)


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
    try:
        rules = tidy_rules(position["rules"])
    except RulesError as error:
        raise PositionError(str(error)) from None
    game = piles.blank_states(1, rules, match="match" in position)
    _read_cards(position, rules, game)
    state, last_seat = game[0], rules.players - 1
    state["mover"] = parts.number("current_player", position["current_player"], last_seat)
    state["generator"] = state["seed"] = parts.read_word("generator", position.get("generator", 0))
    parts.read_progress(position, rules, game)
    if "reshuffle" in position:
        _read_reshuffle(position["reshuffle"], rules, state)
    if "stock_pool" in position:
        _read_stock_pool(position["stock_pool"], rules, state)
    parts.read_ending(position, rules, game, with_seed=True)
    return rules, game


def _read_cards(position: Mapping[str, Any], rules: Rules, game: States) -> None:
    found: Counter[int] = Counter()

    def cards(name: str, value: Any, most: int = MAX_CARDS) -> list[int]:
        result = parts.cards(name, value, rules.top, most)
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
    for i, given in enumerate(parts.exactly("seats", position["seats"], rules.players, "seats")):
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


def _read_reshuffle(reshuffle: Any, rules: Rules, state: State) -> None:
    table = parts.table("reshuffle", reshuffle, ("old", "fresh", "drawn", "kept"))
    old = parts.exactly("reshuffle.old", table["old"], rules.players, "seats")
    fresh = parts.exactly("reshuffle.fresh", table["fresh"], rules.players, "seats")
    for seat in range(rules.players):
        parts.read_pools(f"[{seat}]", old[seat], fresh[seat], rules, state, seat)
    parts.read_draws(table, rules, state)


def _read_stock_pool(pool: Any, rules: Rules, state: State) -> None:
    """A pool is not compared with the hidden cards, so that those can be rearranged freely."""
    state["recycled"] = True
    for seat, given in enumerate(parts.exactly("stock_pool", pool, rules.players, "seats")):
        counts = parts.counts(name := f"stock_pool[{seat}]", given, rules)
        parts.check_stock_pool(name, counts, state, "stock_pool")
        state["stock_pool"][seat, : len(counts)] = counts
