"""From a view to a state that fits it: deal the hidden cards at random, as the seat would."""

import numpy as np

from skipbo_env._numba.lanes import WIDTH, store
from skipbo_env._numba.memory import copy_bytes
from skipbo_env.kernels.ages import Dealer, choose_ages
from skipbo_env.kernels.generator import Word, derive, next_word, quick_shuffle
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.reshuffles import discarded, note_stock_card, pools, set_pools
from skipbo_env.kernels.state import (
    BOTTOM,
    CARDS,
    NOBODY,
    UNKNOWN,
    Array,
    State,
    States,
    place_below,
    stock_place,
    top_place,
    unseen,
    unsigned,
)
from skipbo_env.kernels.unnamed import name_cards
from skipbo_env.kernels.views import redact, replace_discard
from skipbo_env.rules import MAX_DISCARDS, WILD

# Why proposed hands are refused.
FITS, OWN_HAND, WRONG_SIZE, TOO_MANY, RESHUFFLE = range(5)


@inline_kernel
def _count_hidden(dealer: Dealer, view: State) -> None:
    viewer, dealer.face_down = view.viewer, 0
    for card in range(CARDS):
        dealer.unseen[card] = unseen(view, viewer, card)
    for card in range(CARDS if view.recycled else 0):
        dealer.old_pool[card], dealer.fresh_pool[card] = pools(view, viewer, card)
    for seat in range(view.players):
        store(dealer.more_old[seat], 0, 0)
        store(dealer.more_fresh[seat], 0, 0)
        dealer.face_down += max(view.stock_left[seat] - 1, 0) + (view.stock_top[seat] == UNKNOWN)
        # A pile may be deeper than a signed byte counts, but all together fit an unsigned one.
        dealer.buried[seat] = discarded(view, seat, UNKNOWN) & 255 if view.tops_only else 0
        view.kept[seat] = min(view.kept[seat], view.hand_size[seat])
        held, drawn = view.hand[seat, UNKNOWN], np.int64(view.drawn[seat])
        dealer.most_fresh[seat] = min(drawn, held + dealer.buried[seat])
        # The viewer's own hidden cards, after looking ahead, are the last that it drew.
        surely = dealer.most_fresh[seat] if seat == viewer else held - view.kept[seat]
        dealer.least_fresh[seat] = max(surely, 0)


@inline_kernel
def _refusal(dealer: Dealer, view: State, hands: Array) -> int:
    """What is wrong with proposed hands, before any thought of reshuffles."""
    for card in range(CARDS):
        if hands[view.viewer, card] != view.hand[view.viewer, card]:
            return OWN_HAND
    for seat in range(view.players):
        size = 0
        for card in range(CARDS):
            size += hands[seat, card]
        if size != view.hand_size[seat]:
            return WRONG_SIZE
    for card in range(CARDS):
        held = 0
        for seat in range(view.players):
            held += hands[seat, card] if seat != view.viewer else 0
        if held > dealer.unseen[card]:
            return TOO_MANY
    return FITS


@inline_kernel
def _give_hand(dealer: Dealer, view: State, seat: int, hands: Array) -> bool:
    """Take a proposed hand out of the deal. Return whether the seat can have come by it."""
    viewer, least, most = view.viewer, dealer.least_fresh[seat], dealer.most_fresh[seat]
    size, old, fresh = view.hand_size[seat], 0, 0
    for card in range(CARDS):
        count = view.hand[seat, card] = hands[seat, card]
        dealer.unseen[card] -= count
        old_pool, fresh_pool = pools(view, viewer, card)
        surely_old = count if most == 0 else max(count - fresh_pool, 0)
        surely_fresh = count if least == size else max(count - old_pool, 0)
        old, fresh = old + surely_old, fresh + surely_fresh
        dealer.old_pool[card] -= surely_old
        dealer.fresh_pool[card] -= surely_fresh
        dealer.more_old[seat, card] -= surely_old
        dealer.more_fresh[seat, card] -= surely_fresh
    view.hand[seat, UNKNOWN] = dealer.least_fresh[seat] = 0
    dealer.most_fresh[seat] = min(most - max(least, fresh), dealer.buried[seat])
    return old <= size - least and fresh <= most


@inline_kernel
def _stocks_can_be_filled(dealer: Dealer, view: State) -> bool:
    room = 0
    for card in range(CARDS):
        room += min(dealer.unseen[card], view.stock_pool[view.viewer, card])
    return room >= dealer.face_down


@inline_kernel
def _give_hands(dealer: Dealer, view: State, hands: Array, aged: bool) -> bool:
    """Fix the other seats' hands. Return False if the reshuffles rule them out."""
    had_room, possible = view.recycled and _stocks_can_be_filled(dealer, view), True
    for seat in range(view.players):
        if seat != view.viewer:
            possible &= _give_hand(dealer, view, seat, hands)
    if not aged:
        return not had_room or _stocks_can_be_filled(dealer, view)
    return possible and choose_ages(dealer, view)


@inline_kernel
def _lay(cards: Array, at: int, card: int, count: int) -> int:
    store(cards, at, card)
    if count > WIDTH:
        store(cards, at + WIDTH, card)
    return at + count


@inline_kernel
def _shuffle_unseen(dealer: Dealer, view: State) -> tuple[int, int]:
    """Order the cards: the stocks', other old ones, fresh ones. Return where the last two end."""
    cards, pool, end = dealer.cards, view.stock_pool[view.viewer], 0
    if not view.recycled:
        for card in range(CARDS):
            end = _lay(cards, end, card, dealer.unseen[card])
        quick_shuffle(cards, 0, end, next_word(dealer))
        return end, end
    for card in range(CARDS):
        end = _lay(cards, end, card, min(dealer.old[card], pool[card]))
    pooled = end
    for card in range(CARDS):
        end = _lay(cards, end, card, max(dealer.old[card] - pool[card], 0))
    olds = end
    for card in range(CARDS):
        end = _lay(cards, end, card, dealer.unseen[card] - dealer.old[card])
    quick_shuffle(cards, 0, pooled, next_word(dealer))
    if olds > pooled:
        quick_shuffle(cards, dealer.face_down, olds, next_word(dealer))
    quick_shuffle(cards, olds, end, next_word(dealer))
    return olds, end


@inline_kernel
def _deal_stocks(dealer: Dealer, state: State) -> None:
    dealt = 0
    for seat in range(state.players):
        count = max(state.stock_left[seat] - 1, 0)
        copy_bytes(state.card_at, stock_place(state, seat, 0), dealer.cards, dealt, count)
        dealt += count
        if state.stock_top[seat] == UNKNOWN:
            card = state.stock_top[seat] = dealer.cards[dealt]
            state.off_table[card] -= 1
            note_stock_card(state, card)
            dealt += 1


@inline_kernel
def _deal_seat(dealer: Dealer, state: State, seat: int) -> None:
    """Lay `seat_cards`, which begin with the fresh ones, in the hand and under the discards."""
    cards, held = dealer.seat_cards, state.hand[seat, UNKNOWN]
    if dealer.buried[seat] > 0 and dealer.fresh[seat] > 0:
        quick_shuffle(
            cards, dealer.least_fresh[seat], held + dealer.buried[seat], next_word(dealer)
        )
    for index in range(held):
        state.hand[unsigned(seat), unsigned(cards[index])] += 1
    state.hand[seat, UNKNOWN] = 0
    for pile in range(MAX_DISCARDS if dealer.buried[seat] > 0 else 0):
        place = top_place(state, seat, pile)
        while place != BOTTOM:
            if state.card_at[place] == UNKNOWN:
                replace_discard(state, seat, pile, place, cards[held])
                held += 1
            place = place_below(state, place)


@inline_kernel
def _hide_viewers_cards(dealer: Dealer, state: State, seat: int) -> None:
    """Another seat starts from the viewer's knowledge, but doesn't see the viewer's cards."""
    viewer, tops_only = state.viewer, state.tops_only
    hand, stock_pool = state.hand[viewer], state.stock_pool[seat]
    more_old, more_fresh = dealer.more_old[seat], dealer.more_fresh[seat]
    old_left = max(state.hand_size[viewer] - np.int64(state.drawn[viewer]), 0)
    for card in range(CARDS):
        old = min(hand[card], old_left)
        old_left -= old
        more_fresh[card] += hand[card] - old
        old += discarded(state, viewer, card) if tops_only else 0
        more_old[card] += old
        stock_pool[card] += old


@inline_kernel
def _settle_knowledge(dealer: Dealer, state: State, seat: int) -> None:
    stock_pool, wilds, copies = state.stock_pool[seat], state.wilds, state.copies
    more_old, more_fresh = dealer.more_old[seat], dealer.more_fresh[seat]
    for card in range(CARDS):
        most, (old, fresh) = wilds if card == WILD else copies, pools(state, seat, card)
        old = max(min(old + more_old[card], most), 0)
        set_pools(state, seat, card, old, max(min(fresh + more_fresh[card], most - old), 0))
        stock_pool[card] = min(stock_pool[card], old)


@inline_kernel
def _deal(dealer: Dealer, state: State, aged: bool) -> None:
    viewer, old = state.viewer, dealer.face_down
    fresh, end = _shuffle_unseen(dealer, state)
    _deal_stocks(dealer, state)
    for seat in range(state.players):
        if aged and seat != viewer:
            _hide_viewers_cards(dealer, state, seat)
    for seat in range(state.players):
        count = state.hand[seat, UNKNOWN] + dealer.buried[seat]
        for index in range(count):
            is_fresh = index < dealer.fresh[seat]
            card = dealer.seat_cards[index] = dealer.cards[unsigned(fresh if is_fresh else old)]
            dealer.more_fresh[unsigned(seat), unsigned(card)] -= is_fresh
            dealer.more_old[unsigned(seat), unsigned(card)] -= not is_fresh
            fresh, old = fresh + is_fresh, old + (not is_fresh)
        _deal_seat(dealer, state, seat)
        if aged and (seat != viewer or count > 0):
            _settle_knowledge(dealer, state, seat)
    copy_bytes(state.pack, 0, dealer.cards, end - state.draw_size, state.draw_size)


@kernel
def deal_hidden(dealer: Dealer, view: State, seed: Word, hands: Array) -> int:
    """Make a view into a true state. Return FITS, or why `hands` is refused.

    `hands` has counts by seat and card, or no rows.
    """
    dealer.generator = derive(seed, 1)
    if view.unnamed:
        name_cards(view, derive(seed, 2))
    _count_hidden(dealer, view)
    aged = view.recycled and choose_ages(dealer, view)
    if len(hands) > 0:
        refusal = _refusal(dealer, view, hands)
        if refusal != FITS:
            return refusal
        if not _give_hands(dealer, view, hands, aged):
            return RESHUFFLE
    if not aged:  # without both pools, take all that can be in a stock for old
        dealer.fresh.fill(0)
        for card in range(CARDS):
            dealer.old[card] = min(dealer.unseen[card], view.stock_pool[view.viewer, card])
    _deal(dealer, view, aged)
    view.viewer, view.off_table[UNKNOWN] = NOBODY, 0
    view.seed, view.generator = derive(seed, 0), next_word(dealer)
    return FITS


@kernel
def sample_many(
    dealers: Array, states: States, seats: Array, seed: Word, hands: Array, out: States
) -> tuple[int, int]:
    """Fill `out` with equally many samples of each state. Return FITS or a refusal, and its row.

    `hands` has an entry for each row of `out`, with or without seats.
    """
    row = 0
    for game in range(len(states)):
        for _ in range(len(out) // len(states)):
            redact(out[row], states[game], seats[game])
            refusal = deal_hidden(dealers[0], out[row], derive(seed, row), hands[row])
            if refusal != FITS:
                return refusal, row
            row += 1
    return FITS, row
