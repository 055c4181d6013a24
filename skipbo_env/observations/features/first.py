"""The first champion's inputs: a view as a list of one-hot features.

Each feature has a fixed slot, so the network adds up only what differs from the last position.
Slots come in the order of how seldom they change in a search: the opponent's piles, the table,
then the viewer's cards. Feature 0 is "nothing". The game is cyclic in the top number, so cards are
given by their distance to a stock card or to each other.

These are the first encoding, which is frozen.
"""

import numpy as np

from skipbo_env.kernels.actions import FIRST_DISCARD
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.reach import (
    distance,
    entry,
    gaps,
    needed_cards,
    next_opponent,
    stock_card,
    survey,
    to_stock,
)
from skipbo_env.kernels.state import (
    CARDS,
    MAX_CARDS,
    NO_CARD,
    SLOTS,
    UNKNOWN,
    Array,
    State,
    build_piles,
    counts_place,
    discard_card,
    discard_depth,
    partner,
    place_below,
    recall,
    seat_after,
    side_stock,
    top_place,
    unsigned,
)
from skipbo_env.observations.layout import Numbering
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS, MAX_PLAYERS, WILD

# What happens next. While the viewer is to move, a hidden card is about to show.
WAITING, NEW_STOCK_CARD, DRAWING = range(3)

_group = Numbering(1)

# A pile's groups exist twice: for the viewer's piles, and for the next opponent's.
PILE_CARD, PILE_STEP, PILE_STEPS = _group(2, 4, 16), _group(2, 4, 16), _group(2, 16, 16)
PILE_SHAPE = _group(2, 13, 6)
TABLE, DECK, SUPPLY, WILDS_LEFT = _group(3, 10), _group(8), _group(12, 6), _group(16)
OWN_STOCK, RIVAL_STOCK, LEAD, RACE = _group(16), _group(16), _group(25), _group(3, 7, 7)
STOCK_STEP, BUILD_OWN, BUILD_THEIRS = _group(3, 16), _group(2, 16), _group(2, 16)
BUILD_BOTH, BUILD_SPACING = _group(16, 16), _group(2, 14)
THEY_LACK, THEIR_GAP, THEIR_OUTS = _group(2, 7, 6), _group(16, 7), _group(4, 8)
THEY_FINISH, THEY_BLOCK, THEY_MISSED = _group(5, 7), _group(7, 7), _group(5, 2, 5, 6)
THEIR_CHOICE, THEIR_CARD = _group(2, 14), _group(16, 4)
OTHER_LACKS, OTHER_THREAT, OTHER_STEP = _group(5, 7, 3), _group(2, 13, 4), _group(2, 16)
OWN_CARD, CARD_TO_THEIRS = _group(16, 12), _group(16, 3)
CARD_NEAR, CARD_RUN = _group(2, 6, 7, 4), _group(6, 3, 3, 2)
HAND, WE_LACK, OUR_GAP, OUR_OUTS = _group(3, 6, 6), _group(3, 7, 6), _group(16, 7), _group(4, 8)
WE_BLOCK, BOTH_LACK, OUR_CHOICE = _group(7, 4), _group(2, 6, 7), _group(3, 3, 14)
STUCK, VARIETY, PARTNER_LACK = _group(3, 6, 5), _group(14), _group(3, 7, 4)
FEATURES = _group.count

PILE_SLOTS = 10
_OTHERS = MAX_PLAYERS - 2
TABLE_AT = MAX_DISCARDS * PILE_SLOTS
_BUILDS_AT = TABLE_AT + 9
_THEIRS_AT = _BUILDS_AT + 4 * MAX_BUILDS
_OTHERS_AT = _THEIRS_AT + 8 + 13
OWN_AT = _OTHERS_AT + 3 * _OTHERS
_CARDS_AT = OWN_AT + MAX_DISCARDS * PILE_SLOTS
_HAND_AT = _CARDS_AT + 4 * 13
FEATURE_SLOTS = _HAND_AT + 12


def _step_table() -> Array:
    """By top, anchor and card: how far the card lies below the anchor, going round."""
    table = np.full((CARDS, SLOTS, SLOTS), 15, np.int8)
    for top in range(1, CARDS):
        for anchor in range(1, top + 1):
            for card in range(1, top + 1):
                step = (anchor - card) % top
                table[top, anchor, card] = step + (13 - top if step > 6 else 0)
    table[:, :, UNKNOWN], table[:, WILD, :UNKNOWN], table[:, :, WILD] = 14, 14, 13
    return table.ravel()


_STEPS = _step_table()
_SIZE_CLASS = np.digitize(np.arange(MAX_CARDS), [*range(1, 9), 10, 12, 15, 18, 22, 26, 31])
_DRAW_CLASS = np.digitize(np.arange(MAX_CARDS + 1), [1, 3, 6, 10, 15, 21, 30, 40, 55, 70, 90])


@inline_kernel
def step_below(view: State, anchor: int, card: int) -> int:
    return _STEPS[unsigned((view.top * SLOTS + anchor) * SLOTS + card)]


@inline_kernel
def phase(view: State) -> int:
    """A mover who waits for no card counts as one whose new stock card has just shown."""
    if view.mover != view.viewer:
        return WAITING
    return DRAWING if view.hand[view.viewer, UNKNOWN] > 0 else NEW_STOCK_CARD


@inline_kernel
def rival_stock(view: State) -> int:
    """The fewest stock cards that an opposing side has."""
    fewest = MAX_CARDS - 1
    for step in range(1, view.sides):
        fewest = min(fewest, side_stock(view, seat_after(view, view.viewer, step)))
    return fewest


@inline_kernel
def _share(view: State, card: int, scale: int) -> int:
    """The card's share of the cards that the viewer can't see, times `scale`."""
    face_down = view.draw_size + view.hand[view.viewer, UNKNOWN] - view.hand_size[view.viewer]
    face_down += view.unnamed
    for seat in range(view.players):
        face_down += view.hand_size[seat] + view.stock_left[seat]
    return scale * (view.off_table[card] - view.hand[view.viewer, card]) // max(face_down, 1)


@inline_kernel
def on_the_way(view: State, card: int, gap: int) -> int:
    """The set of the `gap` numbers below a stock card."""
    if card >= CARDS:
        return 0
    twice = ((1 << gap) - 1) << card + view.top - gap
    return (twice | twice >> view.top) & (2 << view.top) - 2


@kernel
def _outs(view: State, lacking_cards: int) -> int:
    """How common the scarcest of some cards is, from 0 to 7."""
    scarcest = 7
    for card in range(1, CARDS):
        if lacking_cards >> card & 1:
            scarcest = min(scarcest, _share(view, card, 50))
    return scarcest


@inline_kernel
def _within(view: State, lacks: int, most: int) -> int:
    """How many numbers lack at most `most` cards."""
    count = view.top - 13
    for card in range(1, CARDS):
        count += entry(lacks, card) <= most
    return count


@kernel
def describe_pile(view: State, seat: int, pile: int, out: Array) -> None:
    theirs, anchor = seat != view.viewer, stock_card(view, seat)
    at = (0 if theirs else OWN_AT) + pile * PILE_SLOTS
    place, steps, blocks = top_place(view, seat, pile), 0, 0
    for under in range(7):
        card = view.card_at[unsigned(place)]
        place = place_below(view, place)
        covered = view.card_at[unsigned(place)]
        step = step_below(view, covered, card)
        blocks += (covered != NO_CARD) & (step > 2)
        if under < 4:
            row = (theirs * 4 + under) * 16
            out[unsigned(at + under)] = (PILE_CARD + row + step_below(view, anchor, card)) * (
                card != NO_CARD
            )
            out[unsigned(at + 4 + under)] = (PILE_STEP + row + step) * (covered != NO_CARD)
        if under < 2:
            steps = steps * 16 + step
    depth = discard_depth(view, seat, pile)
    out[unsigned(at + 8)] = (PILE_STEPS + theirs * 256 + steps) * (depth > 2)
    out[unsigned(at + 9)] = PILE_SHAPE + (theirs * 13 + min(depth, 12)) * 6 + min(blocks, 5)


@kernel
def last_lacked(view: State) -> int:
    """The set of cards that the next opponent lacked when they last ended a turn.

    They don't hold them all, or they would have played their stock card.
    """
    opponent = next_opponent(view, view.viewer)
    played = 0  # since then, eight bits for each build pile
    for ago in range(view.history_size):
        seat, action, _ = recall(view, ago)
        if action < FIRST_DISCARD:
            played += 1 << 8 * (action & 3)
        elif seat == opponent:
            needed = 0
            for build in build_piles(view):
                needed |= 2 << (view.height[build] - (played >> 8 * build & 255)) % view.top
            card = stock_card(view, opponent)
            way = on_the_way(view, card, entry(gaps(view.top, needed), card))
            return survey(view, opponent, needed)[1] & way
    return 0


@inline_kernel
def _describe_race(view: State, now: int, out: Array) -> None:
    own, rival, at = side_stock(view, view.viewer), rival_stock(view), TABLE_AT
    theirs = stock_card(view, next_opponent(view, view.viewer))
    out[at] = TABLE + now * 10 + view.players - 2 + 5 * (view.sides != view.players)
    out[at + 1] = DECK + (view.top == 13) + 2 * (view.copies < 12) + 4 * view.tops_only
    supply = min((view.draw_size + view.completed_size) // 8, 5)
    out[at + 2] = SUPPLY + _DRAW_CLASS[view.draw_size] * 6 + supply
    out[at + 3] = WILDS_LEFT + min(_share(view, WILD, 70), 15)
    out[at + 4] = OWN_STOCK + _SIZE_CLASS[own]
    out[at + 5] = RIVAL_STOCK + _SIZE_CLASS[rival]
    out[at + 6] = LEAD + 12 + max(-12, min(rival - own, 12))
    out[at + 7] = RACE + (now * 7 + min(own - 1, 6)) * 7 + min(rival - 1, 6)
    out[at + 8] = STOCK_STEP + now * 16 + step_below(view, stock_card(view, view.viewer), theirs)


@inline_kernel
def _describe_builds(view: State, moving: int, out: Array) -> None:
    """A pile that the rules leave out is told as a copy of the last, which opens no new number."""
    last = view.build_piles - 1
    own = stock_card(view, view.viewer)
    theirs = stock_card(view, next_opponent(view, view.viewer))
    for build in range(MAX_BUILDS):
        height, at, spacing = view.height[min(build, last)], _BUILDS_AT + 4 * build, view.top
        to_own, to_theirs = step_below(view, own, height + 1), step_below(view, theirs, height + 1)
        for other in range(MAX_BUILDS):
            ahead = view.height[min(other, last)] - height
            spacing = min(spacing, ahead + view.top * (ahead < (other <= build)))
        out[at] = BUILD_OWN + moving * 16 + to_own
        out[at + 1] = BUILD_THEIRS + moving * 16 + to_theirs
        out[at + 2] = BUILD_BOTH + to_own * 16 + to_theirs
        out[at + 3] = BUILD_SPACING + moving * 14 + spacing


@inline_kernel
def _describe_threat(view: State, moving: int, missed: int, gap_to: int, out: Array) -> int:
    seat, at = next_opponent(view, view.viewer), _THEIRS_AT
    card, held = stock_card(view, seat), view.hand_size[seat]
    lacks, missing = survey(view, seat, needed_cards(view))
    lack = min(to_stock(view, seat, lacks), 6)
    missing &= on_the_way(view, card, entry(gap_to, card))
    lacked = 0
    for number in range(1, CARDS):
        lacked += missed >> number & 1
        near = step_below(view, card, number) * 4 + min(entry(lacks, number), 3)
        out[at + 7 + number] = (THEIR_CARD + near) * (number <= view.top)
    still = min(lacked, 4) * 2 + (missed & ~missing == 0)
    out[at] = THEY_LACK + (moving * 7 + lack) * 6 + held
    out[at + 1] = THEIR_GAP + distance(gap_to, card) * 7 + lack
    out[at + 2] = THEIR_OUTS + min(lack, 3) * 8 + _outs(view, missing)
    out[at + 3] = THEY_FINISH + min(side_stock(view, seat) - 1, 4) * 7 + lack
    out[at + 4] = THEY_BLOCK + min(to_stock(view, view.viewer, lacks), 6) * 7 + lack
    out[at + 5] = THEY_MISSED + (still * 5 + min(lack, 4)) * 6 + held
    out[at + 6] = THEIR_CHOICE + _within(view, lacks, 0)
    out[at + 7] = THEIR_CHOICE + 14 + _within(view, lacks, 1)
    return lack


@inline_kernel
def _describe_others(view: State, out: Array) -> None:
    own, stock = stock_card(view, view.viewer), side_stock(view, view.viewer)
    for other in range(_OTHERS):
        at = _OTHERS_AT + 3 * other
        out[at] = out[at + 1] = out[at + 2] = 0
        if other + 2 < view.players:
            seat = seat_after(view, view.viewer, other + 2)
            friend = seat == partner(view, view.viewer)
            lack = min(distance(survey(view, seat, needed_cards(view))[0], view.stock_top[seat]), 6)
            lead = view.stock_left[seat] if friend else side_stock(view, seat) - stock + 6
            who = 4 if friend else other
            out[at] = OTHER_LACKS + (who * 7 + lack) * 3 + min(view.hand_size[seat] // 2, 2)
            out[at + 1] = OTHER_THREAT + (friend * 13 + max(0, min(lead, 12))) * 4 + min(lack, 3)
            out[at + 2] = OTHER_STEP + friend * 16 + step_below(view, own, view.stock_top[seat])


@kernel
def describe_table(view: State, now: int, missed: int, gap_to: int, out: Array) -> int:
    """Describe what the viewer's discard leaves as it is. Return what the next opponent lacks."""
    _describe_race(view, now, out)
    _describe_builds(view, now != WAITING, out)
    _describe_others(view, out)
    return _describe_threat(view, now != WAITING, missed, gap_to, out)


@kernel
def describe_hand(
    view: State, now: int, they_lack: int, gap_to: int, out: Array
) -> tuple[int, int]:
    """Describe which numbers the viewer has at hand, and how far they go.

    Return the table of what the viewer lacks, and the set of those on the way to the stock card.
    """
    seat, top, moving = view.viewer, view.top, now != WAITING
    own, theirs = stock_card(view, seat), stock_card(view, next_opponent(view, seat))
    hand = view.hand[unsigned(seat)]
    lacks, missing = survey(view, seat, needed_cards(view))
    shown = held = stuck = variety = 0
    for pile in range(MAX_DISCARDS):
        shown |= 1 << discard_card(view, seat, pile, 0)
    for card in range(1, CARDS):
        held |= (hand[card] > 0) << card
    for card in range(1, CARDS):
        on_top, copies, lack = shown >> card & 1, min(hand[card], 2), entry(lacks, card)
        discarded = 0
        for pile in range(MAX_DISCARDS):
            discarded += view.discard_counts[unsigned(counts_place(seat, pile) + card)]
        ready, buried = copies * 2 + on_top, discarded > on_top
        lower, higher = card - 1 if card > 1 else top, card + 1 if card < top else 1
        run = ready * 3 + max(2 * (held >> lower & 1), shown >> lower & 1)
        run = run * 3 + max(2 * (held >> higher & 1), shown >> higher & 1)
        near = ((moving * 6 + ready) * 7 + min(entry(gap_to, card), 6)) * 4 + min(lack, 3)
        at, any_ready = _CARDS_AT + 4 * (card - 1), ready > 0
        out[at] = (OWN_CARD + step_below(view, own, card) * 12 + ready * 2 + buried) * (card <= top)
        out[at + 1] = (CARD_TO_THEIRS + step_below(view, theirs, card) * 3 + copies) * any_ready
        out[at + 2] = (CARD_NEAR + near) * any_ready
        out[at + 3] = (CARD_RUN + run * 2 + buried) * any_ready
        stuck += hand[card] * (lack > 0)
        variety += any_ready
    wilds, known, at = hand[WILD], view.hand_size[seat] - hand[UNKNOWN], _HAND_AT
    lack = min(to_stock(view, seat, lacks), 6)
    missing &= on_the_way(view, own, entry(gap_to, own))
    short = max(0, lack - wilds)
    out[at] = HAND + (now * 6 + known) * 6 + wilds
    out[at + 1] = WE_LACK + (now * 7 + lack) * 6 + wilds
    out[at + 2] = OUR_GAP + distance(gap_to, own) * 7 + short
    out[at + 3] = OUR_OUTS + min(short, 3) * 8 + _outs(view, missing)
    out[at + 4] = WE_BLOCK + min(distance(lacks, theirs), 6) * 4 + min(they_lack, 3)
    out[at + 5] = BOTH_LACK + (moving * 6 + min(short, 5)) * 7 + they_lack
    out[at + 6] = OUR_CHOICE + now * 42 + _within(view, lacks, 0)
    out[at + 7] = OUR_CHOICE + now * 42 + 14 + _within(view, lacks, wilds)
    out[at + 8] = OUR_CHOICE + now * 42 + 28 + _within(view, lacks, wilds + 1)
    out[at + 9] = STUCK + (now * 6 + known) * 5 + min(stuck, 4)
    out[at + 10] = VARIETY + variety
    shared = min(distance(lacks, view.stock_top[partner(view, seat)]), 6)
    out[at + 11] = (PARTNER_LACK + (now * 7 + shared) * 4 + min(wilds, 3)) * (
        view.sides != view.players
    )
    return lacks, missing
