"""Replays a game, and lists each chance event: the position that came, and those that could have.

What could have come must have its true chances, given every card that anyone has seen so far.
Until the first reshuffle, each card that nobody has seen is as likely to lie in any face-down
place as in another. From then on the stocks and the draw pile are separate pools: the stocks hold
what is left unseen of the deal, and the draw pile what is left of the reshuffled cards.
"""

import numpy as np

from skipbo_env.kernels.actions import FIRST_DISCARD, HAND, HAND_WILD, PASS, split_play
from skipbo_env.kernels.generator import Word, below, derive, shuffle
from skipbo_env.kernels.jit import allocating_kernel, copy_record, inline_kernel, kernel
from skipbo_env.kernels.match import advance
from skipbo_env.kernels.round import deal
from skipbo_env.kernels.state import CARDS, NOBODY, PLAYING, Array, State, States, stock_place
from skipbo_env.rules import MAX_HAND

SAMPLES = 12  # of an event that shows several cards. One card has each of its values tried
MOST = 1 + max(SAMPLES, CARDS)  # positions of one event
DEALING = -1  # the step before a game's first action
_CARDS_SHOWN = 1 + MAX_HAND  # at once: a stock card, and a hand
_FINE = 2**24  # a pick is a point on a scale this long, along which the pool's cards lie in order
_STOCKS = 0  # the pool of the stocks. The draw pile's is `recycled`: the same one at first


@kernel
def _count_pools(state: State, pools: Array) -> None:
    pools.fill(0)
    for seat in range(state.players):
        for height in range(state.stock_left[seat] - 1):
            pools[_STOCKS, state.card_at[stock_place(state, seat, height)]] += 1
    for place in range(state.draw_size):
        pools[int(state.recycled), state.pack[place]] += 1


@kernel
def _take(pool: Array, pick: int) -> int:
    place, card = pick * pool.sum() // _FINE, 0
    while place >= pool[card]:
        place -= pool[card]
        card += 1
    pool[card] -= 1
    return card


@kernel
def _lay_out(state: State, stock: int, drawn: int, picks: Array, pools: Array) -> None:
    """Put the picked cards where they are about to show, and the others anywhere in their pool."""
    _count_pools(state, pools)
    pile, rest = pools[int(state.recycled)], state.draw_size - drawn
    if stock != NOBODY:
        next_up = stock_place(state, stock, state.stock_left[stock] - 2)
        state.card_at[next_up] = _take(pools[_STOCKS], picks[0])
    for card in range(drawn):
        state.pack[rest + card] = _take(pile, picks[1 + card])
    for seat in range(state.players):
        for height in range(state.stock_left[seat] - 1 - (seat == stock)):
            state.card_at[stock_place(state, seat, height)] = _take(pools[_STOCKS], 0)
    for place in range(rest):
        state.pack[place] = _take(pile, 0)


@inline_kernel
def _cards_drawn(before: State, after: State, action: int) -> int:
    from_hand = action != PASS
    if action < FIRST_DISCARD:
        from_hand = split_play(action)[0] in (HAND, HAND_WILD)
    return int(after.hand_size.sum() - before.hand_size.sum() + from_hand)


@inline_kernel
def _stock_turned_up(before: State, after: State) -> int:
    for seat in range(before.players):
        if 0 < after.stock_left[seat] < before.stock_left[seat]:
            return seat
    return NOBODY


@allocating_kernel
def _spread_picks(seed: Word) -> Array:
    """By sample and card. Each pick is uniform, and a card's picks cover the scale evenly."""
    picks, order = np.empty((SAMPLES, _CARDS_SHOWN), np.int64), np.arange(SAMPLES)
    for card in range(_CARDS_SHOWN):
        offset = below(derive(shuffle(order, SAMPLES, derive(seed, card)), 0), _FINE)
        for sample in range(SAMPLES):
            picks[sample, card] = (order[sample] * _FINE + offset) // SAMPLES
    return picks


@allocating_kernel
def _other_cards(
    before: State, after: State, action: int, seed: Word, out: States, chances: Array
) -> int:
    """Write what could have come of an action within a round. Return how many positions."""
    stock, drawn = _stock_turned_up(before, after), _cards_drawn(before, after, action)
    shown = drawn + (stock != NOBODY)
    if shown == 0:
        return 0
    pools, count = np.empty((2, CARDS), np.int64), 0
    if shown == 1 and drawn <= before.draw_size:
        _count_pools(before, pools)
        pool = pools[int(before.recycled) if drawn else _STOCKS].copy()
        picks = np.empty((CARDS, _CARDS_SHOWN), np.int64)
        for card in range(CARDS):
            if pool[card]:
                picks[count] = (pool[: card + 1].sum() * _FINE - _FINE // 2) // pool.sum()
                chances[count] = pool[card] / pool.sum()
                count += 1
    else:
        picks, count = _spread_picks(seed), SAMPLES
        chances[:count] = 1 / SAMPLES
    for sample in range(count):
        copy_record(out[sample], before)
        _lay_out(out[sample], stock, min(drawn, before.draw_size), picks[sample], pools)
        out[sample].generator = derive(seed, _CARDS_SHOWN + sample)  # should it reshuffle
        advance(out[sample], action)
    return count


@kernel
def _other_deals(dealt: State, seed: Word, out: States, chances: Array) -> int:
    for sample in range(SAMPLES):
        copy_record(out[sample], dealt)
        out[sample].seed = derive(seed, sample)
        deal(out[sample])
        chances[sample] = 1 / SAMPLES
    return SAMPLES


@allocating_kernel
def list_outcomes(
    table: States, actions: Array, step: int, seed: Word, out: States, weights: Array
) -> tuple[int, int]:
    """Go on from `step` until `out` is full. Return how many positions it holds, and the next step.

    `table` holds the game as it stands, and a spare state. What came has the weight 1, and what
    could have come minus its chance. So a weighted sum of any values of the positions has mean 0,
    provided that the values ignore the cards which are still face down.
    """
    state, before, count = table[0], table[1], 0
    while step < len(actions) and count + MOST <= len(out):
        own_seed, others, chances = derive(seed, step + 1), out[count + 1 :], weights[count + 1 :]
        copy_record(before, state)
        if step != DEALING:
            advance(state, actions[step])
        if state.status != PLAYING:
            written = 0
        elif step == DEALING or state.round != before.round:
            written = _other_deals(state, own_seed, others, chances)
        else:
            written = _other_cards(before, state, actions[step], own_seed, others, chances)
        if written:
            copy_record(out[count], state)
            weights[count] = 1
            for other in range(written):
                chances[other] = -chances[other]
            count += 1 + written
        step += 1
    return count, step
