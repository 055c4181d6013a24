"""The view format: what one seat sees as JSON values, which a person can type from a real table."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import skipbo_env.game.position_parts as parts
from skipbo_env.base.errors import PositionError
from skipbo_env.game.move import card_label
from skipbo_env.game.view_fields import ViewFields
from skipbo_env.kernels import piles
from skipbo_env.kernels.state import CARDS, MAX_CARDS, UNKNOWN, States
from skipbo_env.kernels.unnamed import spare_wilds
from skipbo_env.rules import MAX_PLAYERS, Rules
from skipbo_env.rules.lenient import check_version

VERSION = 1
_OPTIONAL = (*parts.STANDING, "rules", "seat", "current_player", "builds", "completed", "draw_size")


def dump_view(view: ViewFields, states: States) -> dict[str, Any]:
    state, rules = states[0], view.rules
    table = {
        "version": VERSION,
        "rules": rules.to_dict(),
        "seat": view.seat,
        "current_player": view.current_player,
        "hand": [*view.hand, *[None] * (view.hand_sizes[view.seat] - len(view.hand))],
        "builds": list(map(list, view.builds)),
        "completed": list(view.completed),
        "draw_size": view.draw_size,
        "seats": [
            {
                "stock_top": view.stock_tops[seat],
                "stock_size": view.stock_sizes[seat],
                "hand_size": view.hand_sizes[seat],
                "discards": list(map(list, view.discards[seat])),
            }
            for seat in range(rules.players)
        ],
        **parts.write_standing(rules, states),
    }
    if state["recycled"]:
        kept = list(map(min, state["kept"].tolist(), view.hand_sizes))
        table["reshuffle"] = parts.write_reshuffle(rules, state, view.seat) | {"kept": kept}
    return table


@dataclass
class _Seat:
    stock: list[int]
    hand_size: int | None
    discards: list[list[int]]


def load_view(table: Any) -> tuple[Rules, States, int]:
    """The rules, a state with UNKNOWN for each hidden card, and the seat that sees it."""
    check_version("view", table, VERSION, PositionError)
    table = parts.table("the view", table, ("hand", "seats"), _OPTIONAL)
    listed = parts.listed("seats", table["seats"], MAX_PLAYERS, "seats")
    if len(listed) < 2:
        raise PositionError(f"seats has {len(listed)} seats; list every player, yourself included")
    rules = parts.read_rules(table.get("rules", {}), players=len(listed))
    viewer = parts.number("seat", table.get("seat", 0), rules.players - 1)
    mover = parts.number("current_player", table.get("current_player", viewer), rules.players - 1)
    hand = _cards("hand", table["hand"], rules, rules.hand_size)
    given = parts.by_seat("seats", listed, rules)
    seats = [_read_seat(seat, number, viewer, rules) for number, seat in enumerate(given)]
    if seats[viewer].hand_size not in (None, len(hand)):
        raise PositionError(
            f"seats[{viewer}].hand_size is {seats[viewer].hand_size}, but 'hand' has {len(hand)} "
            f"cards. If that is another player, set 'seat' to your own place in 'seats'"
        )
    seats[viewer].hand_size = len(hand)
    parts.check_stocks([seat.stock for seat in seats], rules)

    game = piles.blank_states(1, rules, match="match" in table)
    game["mover"] = mover
    _lay_table(table, rules, game, seats, hand, viewer)
    if "reshuffle" in table:
        keys = ("stock", "old", "fresh", "drawn", "kept")
        known = parts.table("reshuffle", table["reshuffle"], keys)
        parts.read_reshuffle(known, rules, game[0], viewer)
        parts.read_stock_pool("reshuffle.stock", known["stock"], rules, game[0], viewer)
    parts.read_standing(table, rules, game)
    return rules, game, viewer


def _card(name: str, value: Any, rules: Rules) -> int:
    hidden = value is None or (isinstance(value, str) and value.strip() == "?")
    return UNKNOWN if hidden else parts.card(name, value, rules.top)


def _cards(name: str, value: Any, rules: Rules, most: int = MAX_CARDS) -> list[int]:
    return [_card(name, card, rules) for card in parts.listed(name, value, most, "cards")]


def _read_seat(given: Any, number: int, viewer: int, rules: Rules) -> _Seat:
    name, own_side = f"seats[{number}]", number in (viewer, rules.partner(viewer))
    seat = parts.table(name, given, ("stock_size",), ("stock_top", "hand_size", "discards"))
    size = parts.number(f"{name}.stock_size", seat["stock_size"], MAX_CARDS)
    if size > rules.stock_sizes[number]:
        raise PositionError(
            f"{name}.stock_size is {size}, but these rules deal it {rules.stock_sizes[number]}; "
            'if yours were larger, say so, as in "rules": {"stock_size": 30}'
        )
    top = _card(f"{name}.stock_top", seat.get("stock_top"), rules)
    if size == 0 and top != UNKNOWN:
        raise PositionError(f"{name} has a stock_top, but its stock_size is 0; count the top too")
    if size > 0 and top == UNKNOWN and not (own_side and "stock_top" in seat):
        raise PositionError(f"{name} needs its stock_top, the card that lies face up")
    discards = []
    listed = parts.listed(
        f"{name}.discards", seat.get("discards", []), rules.discard_piles, "piles"
    )
    for index, pile in enumerate(listed):
        discards.append(_cards(place := f"{name}.discards[{index}]", pile, rules))
        covered = rules.visible_discards == "top" and number != viewer
        _check_pile(place, discards[-1], covered, own_side)
    hand_size = seat.get("hand_size")
    if hand_size is not None:
        hand_size = parts.number(f"{name}.hand_size", hand_size, rules.hand_size)
    return _Seat([UNKNOWN] * (size - 1) + [top] * (size > 0), hand_size, discards)


def _check_pile(name: str, pile: list[int], covered: bool, own_side: bool) -> None:
    if not covered and UNKNOWN in pile:
        raise PositionError(
            f"{name} has a hidden card, but the seat sees all of this pile. To hide others' "
            'buried cards, use "rules": {"visible_discards": "top"}'
        )
    if covered and set(pile[:-1]) - {UNKNOWN}:
        raise PositionError(f'{name} names a buried card, which these rules hide; write "?"')
    if covered and pile[-1:] == [UNKNOWN] and not own_side:
        raise PositionError(f"{name} needs its top card, which comes last")


def _is_size(value: Any) -> bool:
    return isinstance(value, str) or not hasattr(value, "__len__")


def _read_build(name: str, value: Any, rules: Rules) -> list[int]:
    if _is_size(value):
        return [UNKNOWN] * parts.number(f"the height of {name}", value, rules.top - 1)
    build = _cards(name, value, rules, rules.top - 1)
    parts.check_build(name, build, ", or be just its height")
    return build


def _read_completed(value: Any, rules: Rules) -> list[int]:
    if not _is_size(value):
        return _cards("completed", value, rules)
    size = parts.number("completed", value, MAX_CARDS)
    if size % rules.top:
        raise PositionError(f"completed is {size} cards, but each completed pile has {rules.top}")
    return [UNKNOWN] * size


def _lay_table(
    table: Mapping[str, Any],
    rules: Rules,
    game: States,
    seats: list[_Seat],
    hand: list[int],
    viewer: int,
) -> None:
    given = parts.listed("builds", table.get("builds", []), rules.build_piles, "piles")
    builds = [_read_build(f"builds[{i}]", build, rules) for i, build in enumerate(given)]
    completed = _read_completed(table["completed"], rules) if "completed" in table else None
    draw = (
        parts.number("draw_size", table["draw_size"], MAX_CARDS) if "draw_size" in table else None
    )
    laid = [*builds, *(pile for seat in seats for pile in (seat.stock, *seat.discards))]
    rest = sum(rules.card_counts) - sum(map(len, laid))
    completed, draw = _share_rest(rest, seats, completed, draw, game["mover"][0], rules)

    unseen = Counter(dict(enumerate(rules.card_counts)))
    unseen.subtract(card for pile in (*laid, completed, hand) for card in pile)
    for card, count in enumerate(rules.card_counts):
        if unseen[card] < 0:
            raise PositionError(
                f"card {card_label(card)} appears {count - unseen[card]} times, "
                f"and the {rules.deck} deck has {count}"
            )
    hands = [[UNKNOWN] * (seat.hand_size or 0) for seat in seats]
    hands[viewer] = hand
    piles.write_middle(game, builds, [], completed)
    piles.write_seats(game, [(s.stock, h, s.discards) for s, h in zip(seats, hands, strict=True)])
    game["draw_size"] = draw
    game["off_table"][0, :CARDS] = [unseen[card] + hand.count(card) for card in range(CARDS)]
    if (lacking := -spare_wilds(game[0], viewer)) > 0:
        raise PositionError(
            f"the build piles and completed piles need {lacking} more numbers or wilds than "
            f"the {rules.deck} deck has left; check their sizes"
        )


def _share_rest(
    rest: int,
    seats: list[_Seat],
    completed: list[int] | None,
    draw: int | None,
    mover: int,
    rules: Rules,
) -> tuple[list[int], int]:
    """Work out or guess the sizes that were left out: of hands, completed cards and draw pile."""
    left = rest - sum(seat.hand_size or 0 for seat in seats) - len(completed or ()) - (draw or 0)
    missing = [number for number, seat in enumerate(seats) if seat.hand_size is None]
    for number in missing:
        seat = seats[number]
        has_played = any(seat.discards) or len(seat.stock) < rules.stock_sizes[number]
        seat.hand_size = rules.hand_size if number == mover else (rules.hand_size - 1) * has_played
        exact = left % rules.top if completed is None else left
        if len(missing) == 1 and draw is not None and 0 <= exact <= rules.hand_size:
            seat.hand_size = exact
        left -= seat.hand_size
    if draw is None and left >= 0:
        return completed or [], left
    if left == 0 or (completed is None and left > 0 and left % rules.top == 0):
        return completed or [UNKNOWN] * left, draw or 0
    deck, hands = sum(rules.card_counts), sum(seat.hand_size or 0 for seat in seats)
    guessed = "".join(f" seats[{n}].hand_size was taken as {seats[n].hand_size}." for n in missing)
    if completed is None and left > 0:
        guessed += f" The other {left} can't all be in completed piles of {rules.top}."
    advice = "Count again" if draw is None else "Count again, or leave out draw_size"
    raise PositionError(
        f"the table has {deck - left} cards, and the {rules.deck} deck has {deck}: "
        f"{deck - rest} in stocks, discards and builds, {hands} in hands, "
        f"{len(completed or ())} completed, and a draw_size of {draw or 0}.{guessed} {advice}"
    )
