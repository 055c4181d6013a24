"""What each seat knows of the hidden cards once there has been a reshuffle. No rule reads it.

Everyone saw which cards were shuffled. They are the *fresh* cards: only they are in the draw pile,
and they reach a hand only by a draw. The cards that were hidden already are the *old* ones: only
they are in the stocks.

A seat has two counts for each card: the old copies, less the stock cards shown since, and the fresh
copies, less its own draws.
"""

import numpy as np

from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    CARDS,
    MAX_CARDS,
    UNKNOWN,
    State,
    completed_place,
    counts_place,
    sees_buried,
    unseen,
    unsigned,
)
from skipbo_env.rules import MAX_DISCARDS

MOST_COPIES = 18
# The two counts share a byte, which numbers the pairs that can be. That keeps large batches small.
_COUNTS = range(MOST_COPIES + 1)
POOLS = np.array([(old, fresh) for old in _COUNTS for fresh in _COUNTS[: len(_COUNTS) - old]])
FIRST_PAIR = np.searchsorted(POOLS[:, 0], _COUNTS)  # by old count


@inline_kernel
def pools(state: State, seat: int, card: int) -> tuple[int, int]:
    """A seat's old count and fresh count."""
    pair = state.pools[unsigned(seat), unsigned(card)]
    return POOLS[pair, 0], POOLS[pair, 1]


@inline_kernel
def set_pools(state: State, seat: int, card: int, old: int, fresh: int) -> None:
    state.pools[unsigned(seat), unsigned(card)] = FIRST_PAIR[unsigned(old)] + fresh


@inline_kernel
def clear_knowledge(state: State) -> None:
    state.recycled = False
    state.stock_pool.fill(0)
    state.pools.fill(0)
    state.drawn.fill(0)
    state.kept.fill(0)


@inline_kernel
def discarded(state: State, seat: int, card: int) -> int:
    """How many of a card are in a seat's discard piles."""
    count = 0
    for pile in range(MAX_DISCARDS):
        count += state.discard_counts[unsigned(counts_place(seat, pile) + card)]
    return count


@kernel
def note_reshuffle(state: State) -> None:
    """Call it while the completed cards are still set aside."""
    for seat in range(state.players):
        state.drawn[seat], state.kept[seat] = 0, state.hand_size[seat]
        for card in range(CARDS):
            known = state.stock_pool[seat, card] if state.recycled else MAX_CARDS
            state.stock_pool[seat, card] = min(known, unseen(state, seat, card))
            old = state.off_table[card] - state.hand[seat, card]
            for other in range(state.players):
                if not sees_buried(state, seat, other):  # a top card too, as it may get buried
                    old += discarded(state, other, card)
            set_pools(state, seat, card, old, 0)
        for index in range(state.completed_size):
            card = state.pack[completed_place(index)]
            if card != UNKNOWN:
                old, fresh = pools(state, seat, card)
                set_pools(state, seat, card, old, fresh + 1)
    state.recycled = True


@inline_kernel
def note_draw(state: State, seat: int, card: int) -> None:
    """Call it before the card is in the hand."""
    if state.recycled:
        state.drawn[seat] += 1
        state.kept[seat] = min(state.kept[seat], state.hand_size[seat])
        if card != UNKNOWN:
            old, fresh = pools(state, seat, card)
            set_pools(state, seat, card, old, max(fresh - 1, 0))


@inline_kernel
def note_stock_card(state: State, card: int) -> None:
    if state.recycled and card != UNKNOWN:
        for seat in range(state.players):
            state.stock_pool[seat, card] = max(state.stock_pool[seat, card] - 1, 0)
            old, fresh = pools(state, seat, card)
            set_pools(state, seat, card, max(old - 1, 0), fresh)
