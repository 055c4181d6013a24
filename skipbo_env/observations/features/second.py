"""What the second encoding adds to the features of the first. It is frozen too.

It tells of the next opponent's past turns, of the cards that can still be drawn, of what one
seat's stock card opens for the other, and of the approach of a blocked round.
"""

import numpy as np

from skipbo_env.kernels.actions import FIRST_DISCARD, HAND, HAND_WILD, PASS, STOCK, split_play
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.reach import distance, entry, next_opponent, stock_card, survey, to_stock
from skipbo_env.kernels.state import (
    CARDS,
    MAX_CARDS,
    NO_CARD,
    UNKNOWN,
    Array,
    State,
    completed_place,
    discard_card,
    recall,
    seat_after,
    side_stock,
)
from skipbo_env.observations.features.first import FEATURE_SLOTS as FIRST_SLOTS
from skipbo_env.observations.features.first import FEATURES as FIRST_FEATURES
from skipbo_env.observations.features.first import WAITING, on_the_way, rival_stock, step_below
from skipbo_env.observations.layout import Numbering
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS, WILD

_group = Numbering(FIRST_FEATURES)
SINCE_WILD, LAST_TURN, LAST_DISCARD = _group(12, 6), _group(3, 3, 4), _group(16, 2)
WILDS_TO_DRAW, WILDS_TO_COME = _group(16), _group(5, 8)
THEIR_WAIT, THEIR_CHANCE, THEIR_WAY = _group(7, 4), _group(3, 6, 8), _group(7, 16)
THEY_FOLLOW, THEIR_LAP = _group(2, 6, 5), _group(14)
NEXT_LEAD, SECOND_LEAD = _group(13, 4), _group(13, 5)
SUPPLY_LEAD, SUPPLY_BUILD = _group(2, 8, 11), _group(8, 8, 3)
SUPPLY_HANDS, IN_PLAY = _group(2, 8, 6), _group(12, 5)
WE_FOLLOW, OUR_LAP, OUR_WAY = _group(2, 6, 4, 3), _group(3, 14), _group(7, 16, 3)
OUR_CHANCE, SUPPLY_SHORT = _group(2, 3, 5, 8), _group(8, 4, 3)
FINISH, PILE_SOON = _group(2, 3, 4, 3, 4), _group(7, 8, 2, 3)
FEATURES = _group.count

_PAST_AT = FIRST_SLOTS
_TABLE_AT = _PAST_AT + 5
_SUPPLY_AT = _TABLE_AT + 7
_HAND_AT = _SUPPLY_AT + 4
FEATURE_SLOTS = _HAND_AT + 6 + MAX_DISCARDS

# The notes hold each card's share of the next draw, in thousandths, and then this:
_TURNS_WAITED = CARDS  # by the next opponent since they played a stock card
_RECALLED = 40  # moves. The rest of the history may drop out in the course of a turn
_PLENTY = 8
_SUPPLY_CLASS = np.digitize(np.arange(MAX_CARDS + 1), [1, 3, 5, 8, 12, 16, 21, 28])


@inline_kernel
def is_crowded(view: State) -> bool:
    """Whether the stocks leave so few cards to draw that many rounds end blocked."""
    return bool(view.top * view.copies + view.wilds - view.players * view.stock_size < 64)


@inline_kernel
def _clip(value: int, most: int) -> int:
    """A value from -most to most, counted from 0."""
    return most + max(-most, min(value, most))


@inline_kernel
def _supply(view: State) -> int:
    return _SUPPLY_CLASS[view.draw_size + view.completed_size]


@inline_kernel
def _note_shares(view: State, notes: Array) -> None:
    """Cards that were shuffled back in can't be in a stock, so they are likelier to be drawn."""
    seat, in_stocks, may_be, unseen = view.viewer, 0, 0, 0
    for other in range(view.players):
        in_stocks += view.stock_left[other] - (view.stock_top[other] < CARDS)
    for card in range(CARDS):
        notes[card] = view.off_table[card] - view.hand[seat, card]
        unseen += notes[card]
        may_be += min(view.stock_pool[seat, card], notes[card])
    if not view.recycled or may_be < in_stocks:
        in_stocks = 0
    for card in range(CARDS):
        stocked = 1000 * in_stocks * min(view.stock_pool[seat, card], notes[card]) // max(may_be, 1)
        notes[card] = (1000 * notes[card] - stocked) // max(unseen - in_stocks, 1)


@kernel
def describe_past(view: State, notes: Array, out: Array) -> None:
    """Describe the past and the cards to draw, and write the notes. A search does so only once."""
    seat = next_opponent(view, view.viewer)
    recalled = turns = stocks = wilds = numbers = spent = waited = 0
    discarded, saw_wild, saw_stock = NO_CARD, False, False
    for ago in range(view.history_size):
        mover, action, card = recall(view, ago)
        recalled += recalled > 0 or mover != view.viewer
        if mover != seat or recalled > _RECALLED:
            continue
        if action >= FIRST_DISCARD:
            discarded = card if turns == 0 else discarded
            turns += 1
            waited += not saw_stock
            spent += action != PASS and not saw_wild
        else:
            source = split_play(action)[0]
            saw_wild |= source == HAND_WILD
            saw_stock |= source == STOCK
            spent += source == HAND and not saw_wild
            stocks += turns == 1 and source == STOCK
            wilds += turns == 1 and source == HAND_WILD
            numbers += turns == 1 and source == HAND
    _note_shares(view, notes)
    notes[_TURNS_WAITED] = min(waited, 6)
    completed_wilds = 0  # in thirtieths. An unnamed card is a wild about one time in eight
    for index in range(view.completed_size):
        card = view.pack[completed_place(index)]
        completed_wilds += 30 * (card == WILD) + 4 * (card == UNKNOWN)
    to_come = completed_wilds // max(view.completed_size, 1)
    at, step = _PAST_AT, step_below(view, stock_card(view, seat), discarded)
    out[at] = SINCE_WILD + min(spent, 11) * 6 + view.hand_size[seat]
    out[at + 1] = LAST_TURN + (min(stocks, 2) * 3 + min(wilds, 2)) * 4 + min(numbers, 3)
    out[at + 2] = LAST_DISCARD + step * 2 + (numbers > 0)
    out[at + 3] = WILDS_TO_DRAW + min(notes[WILD] // 18, 15)
    out[at + 4] = (WILDS_TO_COME + view.draw_size // 3 * 8 + min(to_come, 7)) * (
        view.draw_size < 15
    )


@inline_kernel
def _outs(notes: Array, missing: int) -> int:
    """How likely a draw is to be a wild or the scarcest of the missing cards, from 0 to 7."""
    scarcest = 1000
    for card in range(1, CARDS):
        scarcest = min(scarcest, notes[card] if missing >> card & 1 else 1000)
    return max(0, min((scarcest + notes[WILD] - 50) // 30, 7))


@inline_kernel
def _after(view: State, card: int) -> int:
    """The set of the number that follows a stock card. It is empty for a wild or a hidden card."""
    return (2 << (card if card < view.top else 0)) * (WILD < card < CARDS)


@inline_kernel
def _lap(view: State, seat: int, own: int, theirs: int) -> tuple[int, int]:
    """A `survey` of build piles on which the two stock cards have just been played."""
    starts = _after(view, own) | _after(view, theirs)
    return survey(view, seat, starts if starts else 2)


@inline_kernel
def _count(cards: int) -> int:
    count = 0
    for card in range(1, CARDS):
        count += cards >> card & 1
    return count


@inline_kernel
def _last_four(view: State, missing: int, card: int) -> int:
    """Which of the four numbers below a stock card are missing, a bit for each."""
    return (missing | missing << view.top) >> card + view.top - 4 & 15 if WILD < card < CARDS else 0


@inline_kernel
def _describe_supply(view: State, moving: int, lead: int, out: Array) -> None:
    supply, at, highest, held = _supply(view), _SUPPLY_AT, 0, 0
    in_play = view.draw_size + view.completed_size
    for build in range(MAX_BUILDS):
        highest, in_play = max(highest, view.height[build]), in_play + view.height[build]
    for step in range(1, view.players):
        held += view.hand_size[seat_after(view, view.viewer, step)]
    scarce, to_complete = supply < _PLENTY, min(view.top - highest, 8) - 1
    out[at] = (SUPPLY_LEAD + (view.blocked_draws * 8 + supply) * 11 + _clip(lead, 5)) * scarce
    out[at + 1] = (SUPPLY_BUILD + (supply * 8 + to_complete) * 3 + _clip(lead, 1)) * scarce
    each = -(-held // (view.players - 1))
    out[at + 2] = (SUPPLY_HANDS + (moving * 8 + supply) * 6 + each) * scarce
    out[at + 3] = (IN_PLAY + min((in_play + held) // 5, 11) * 5 + _clip(lead, 2)) * scarce


@kernel
def describe_table(view: State, now: int, lack: int, gap_to: int, notes: Array, out: Array) -> None:
    """Describe what the viewer's discard leaves as it is. The next opponent lacks `lack` cards."""
    seat, at, moving = next_opponent(view, view.viewer), _TABLE_AT, now != WAITING
    own, theirs = stock_card(view, view.viewer), stock_card(view, seat)
    lacks, missing = _lap(view, seat, own, theirs)
    outs = _outs(notes, missing & on_the_way(view, theirs, entry(gap_to, theirs)))
    follow = min(distance(lacks, theirs), 4) if _after(view, own) else 5
    out[at] = THEIR_WAIT + notes[_TURNS_WAITED] * 4 + min(lack, 3)
    out[at + 1] = (THEIR_CHANCE + ((lack - 1) * 6 + view.hand_size[seat]) * 8 + outs) * (
        0 < lack < 4
    )
    gap = min(distance(gap_to, theirs), 6)
    out[at + 2] = THEIR_WAY + gap * 16 + _last_four(view, missing, theirs)
    out[at + 3] = THEY_FOLLOW + (moving * 6 + follow) * 5 + min(lack, 4)
    out[at + 4] = THEIR_LAP + _count(missing)
    stock, first, second = side_stock(view, view.viewer), MAX_CARDS, MAX_CARDS
    for step in range(1, view.sides):
        other = side_stock(view, seat_after(view, view.viewer, step))
        first, second = min(first, other), min(second, max(first, other))
    several = view.sides > 2
    out[at + 5] = (
        NEXT_LEAD + _clip(side_stock(view, seat) - stock, 6) * 4 + min(lack, 3)
    ) * several
    out[at + 6] = (SECOND_LEAD + _clip(second - stock, 6) * 5 + min(second - first, 4)) * several
    _describe_supply(view, moving, first - stock, out)


@kernel
def describe_hand(
    view: State,
    now: int,
    they_lack: int,
    gap_to: int,
    lacks: int,
    missing: int,
    notes: Array,
    out: Array,
) -> None:
    """`lacks` and `missing` are what the first encoding's `describe_hand` returned."""
    seat, at, moving = view.viewer, _HAND_AT, now != WAITING
    own, theirs = stock_card(view, seat), stock_card(view, next_opponent(view, seat))
    wilds, supply, threat = view.hand[seat, WILD], _supply(view), min(they_lack, 3)
    short = max(0, min(to_stock(view, seat, lacks) - wilds, 4))
    lap_lacks, lap_missing = _lap(view, seat, own, theirs)
    follow = max(0, min(distance(lap_lacks, own) - wilds, 4)) if _after(view, theirs) else 5
    out[at] = WE_FOLLOW + ((moving * 6 + follow) * 4 + threat) * 3 + min(short, 2)
    out[at + 1] = OUR_LAP + now * 14 + _count(lap_missing)
    way = min(distance(gap_to, own), 6) * 16 + _last_four(view, lap_missing, own)
    out[at + 2] = OUR_WAY + way * 3 + min(wilds, 2)
    draws = view.hand[seat, UNKNOWN] if moving else view.full_hand - view.hand_size[seat]
    chance = ((moving * 3 + short - 1) * 5 + draws - 1) * 8 + _outs(notes, missing)
    out[at + 3] = (OUR_CHANCE + chance) * (0 < short < 4 and draws > 0)
    stock, rival, short = side_stock(view, seat), rival_stock(view), min(short, 3)
    out[at + 4] = (SUPPLY_SHORT + (supply * 4 + short) * 3 + _clip(rival - stock, 1)) * (
        supply < _PLENTY
    )
    finish = (((moving * 3 + min(stock, 3) - 1) * 4 + short) * 3 + min(rival, 3) - 1) * 4 + threat
    out[at + 5] = (FINISH + finish) * (min(stock, rival) < 3)
    for pile in range(MAX_DISCARDS):
        top, under = discard_card(view, seat, pile, 0), discard_card(view, seat, pile, 1)
        top_gap = 6 if top == WILD else min(distance(gap_to, top), 5)
        under_gap = 7 if under == NO_CARD else 6 if under == WILD else min(entry(gap_to, under), 5)
        wanted = 2 if missing >> under & 1 else view.hand[seat, under] == 0
        soon = ((top_gap * 8 + under_gap) * 2 + (distance(lacks, top) == 0)) * 3 + wanted
        out[at + 6 + pile] = (PILE_SOON + soon) * (top != NO_CARD)
