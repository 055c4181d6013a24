"""Decide at random which of the cards that a seat can't see are old, and which fresh.

The seat knows both pools (see `reshuffles`), and which cards have left them. It doesn't know which
pool a card came from when another seat played it. Each way to split those cards between the pools
gets the chance that it has if the other seats pick their cards blindly.
"""

from math import comb
from typing import Any

import numpy as np

from skipbo_env.kernels.generator import below, fraction, next_word
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.reshuffles import MOST_COPIES
from skipbo_env.kernels.state import CARDS, MAX_CARDS, SLOTS, State, unsigned
from skipbo_env.rules import MAX_HAND, MAX_PLAYERS

Dealer = Any  # one DEALER record: the memory of one deal
DEALER = np.dtype(
    [
        ("generator", "u8"),
        ("face_down", "i8"),  # stock cards to deal
        # By card: the viewer's counts, and the result.
        ("unseen", "i8", (CARDS,)),
        ("old_pool", "i8", (CARDS,)),
        ("fresh_pool", "i8", (CARDS,)),
        ("old", "i8", (CARDS,)),
        # By seat: its buried cards to deal, and how many of all its cards to deal are fresh.
        ("buried", "i8", (MAX_PLAYERS,)),
        ("least_fresh", "i8", (MAX_PLAYERS,)),
        ("most_fresh", "i8", (MAX_PLAYERS,)),
        ("fresh", "i8", (MAX_PLAYERS,)),
        # By seat and card: how its counts in the new world differ from the viewer's.
        ("more_old", "i1", (MAX_PLAYERS, SLOTS)),
        ("more_fresh", "i1", (MAX_PLAYERS, SLOTS)),
        # [c, k]: the ways for k more cards than need be to be fresh, of c and of all below c.
        ("own_ways", "f8", (CARDS, MOST_COPIES + 1)),
        ("ways", "f8", (CARDS + 1, MAX_CARDS + 1)),
        ("cards", "i1", (MAX_CARDS + 2 * SLOTS,)),
        ("seat_cards", "i1", (MAX_CARDS,)),
    ],
    align=True,
)

_COUNTS = range(MOST_COPIES + MAX_HAND + 1)
_CHOOSE = np.array([[comb(count, chosen) for chosen in _COUNTS] for count in _COUNTS], float)


@inline_kernel
def _most_old(dealer: Dealer, card: int) -> int:
    return min(dealer.unseen[unsigned(card)], dealer.old_pool[unsigned(card)])


@inline_kernel
def _least_old(dealer: Dealer, card: int) -> int:
    return max(dealer.unseen[unsigned(card)] - dealer.fresh_pool[unsigned(card)], 0)


@inline_kernel
def _count_ways(dealer: Dealer, most: int, is_narrow: bool) -> None:
    """Fill `own_ways` and `ways`. With few to count, loops of a fixed length are faster."""
    ways, own_ways = dealer.ways, dealer.own_ways
    for more in range(most + 1):
        ways[0, unsigned(more)] = more == 0
    for card in range(CARDS):
        row, above, old = unsigned(card), unsigned(card + 1), _most_old(dealer, card)
        span = most if is_narrow else min(old - _least_old(dealer, card), most)
        olds, freshes = unsigned(dealer.old_pool[row]), unsigned(dealer.fresh_pool[row])
        staying, coming = dealer.old_pool[row] - old, dealer.unseen[row] - old
        for own in range(span + 1):
            own_ways[row, unsigned(own)] = (
                _CHOOSE[olds, unsigned(staying + own)] * _CHOOSE[freshes, unsigned(coming + own)]
            )
        for more in range(most + 1):
            total = 0.0
            for own in range(min(more, span) + 1):
                total += own_ways[row, unsigned(own)] * ways[row, unsigned(more - own)]
            ways[above, unsigned(more)] = total


@inline_kernel
def _pick_total(dealer: Dealer, state: State, old: int, fresh: int, least: int, most: int) -> int:
    """From `least` to `most`: how many of `old` unseen cards become fresh, beside `fresh`."""
    weight, total, picked = 1.0, 0.0, least
    for more in range(least, most + 1):
        chance = weight * dealer.ways[CARDS, more]
        total += chance
        if fraction(next_word(dealer)) * total < chance:
            picked = more
        # The share of old cards that lie outside the stocks, over that of fresh ones once drawn.
        olds, freshes = old - more, fresh + more + 1
        weight *= (olds - dealer.face_down) * freshes / max(olds * (freshes - state.draw_size), 1)
    return picked


@inline_kernel
def _pick_cards(dealer: Dealer, more: int) -> None:
    for card in range(CARDS - 1, -1, -1):
        row, old, own = unsigned(card), _most_old(dealer, card), 0
        if more > 0:
            left = fraction(next_word(dealer)) * dealer.ways[unsigned(card + 1), unsigned(more)]
            span = min(old - _least_old(dealer, card), more)
            while True:
                left -= dealer.own_ways[row, unsigned(own)] * dealer.ways[row, unsigned(more - own)]
                if (left < 0) | (own == span):
                    break
                own += 1
        dealer.old[row], more = old - own, more - own


@inline_kernel
def _fill_stocks(dealer: Dealer, state: State, most_old: int) -> bool:
    """Change ages until the stocks can be filled: not every old card may be in one."""
    pool, short, olds = state.stock_pool[state.viewer], dealer.face_down, 0
    for card in range(CARDS):
        short -= min(dealer.old[card], pool[card])
        olds += dealer.old[card]
    if short <= 0:
        return True
    first = below(next_word(dealer), CARDS)
    for step in range(CARDS):
        card = (first + step) % CARDS
        gain = max(min(min(_most_old(dealer, card), pool[card]) - dealer.old[card], short), 0)
        dealer.old[card] += gain
        short, olds = short - gain, olds + gain
    for step in range(CARDS):
        card = (first + step) % CARDS
        spare = dealer.old[card] - max(_least_old(dealer, card), pool[card])
        loss = max(min(spare, olds - most_old), 0)
        dealer.old[card] -= loss
        olds -= loss
    return short == 0 and olds <= most_old


@inline_kernel
def _share_fresh(dealer: Dealer, state: State) -> None:
    """Give the fresh cards that aren't in the draw pile to the seats that may hold them."""
    extra, room = -state.draw_size, 0
    for card in range(CARDS):
        extra += dealer.unseen[card] - dealer.old[card]
    for seat in range(state.players):
        dealer.fresh[seat] = dealer.least_fresh[seat]
        extra -= dealer.least_fresh[seat]
        room += dealer.most_fresh[seat] - dealer.least_fresh[seat]
    for given in range(extra):
        place, seat = below(next_word(dealer), room - given), 0
        while place >= dealer.most_fresh[seat] - dealer.fresh[seat]:
            place -= dealer.most_fresh[seat] - dealer.fresh[seat]
            seat += 1
        dealer.fresh[seat] += 1


@kernel
def choose_ages(dealer: Dealer, view: State) -> bool:
    """Set the dealer's `old` and `fresh`. Return False if nothing fits the counts."""
    old = fresh = doubtful = 0
    for card in range(CARDS):
        if _least_old(dealer, card) > _most_old(dealer, card) or dealer.fresh_pool[card] < 0:
            return False
        old += _most_old(dealer, card)
        fresh += dealer.unseen[card] - _most_old(dealer, card)
        doubtful += _most_old(dealer, card) - _least_old(dealer, card)
    least = most = view.draw_size - fresh
    for seat in range(view.players):
        if dealer.least_fresh[seat] > dealer.most_fresh[seat]:
            return False
        least += dealer.least_fresh[seat]
        most += dealer.most_fresh[seat]
    least, most = max(least, 0), min(most, doubtful)
    if least > most:
        return False
    if most <= MAX_HAND:
        _count_ways(dealer, MAX_HAND, True)
    else:
        _count_ways(dealer, most, False)
    _pick_cards(dealer, _pick_total(dealer, view, old, fresh, least, most))
    if not _fill_stocks(dealer, view, old - least):
        return False
    _share_fresh(dealer, view)
    return True
