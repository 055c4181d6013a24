"""What each seat knows of the hidden cards once there has been a reshuffle. No rule reads it.

Everyone saw which cards were shuffled. They are the *fresh* cards: only they are in the draw pile,
and they reach a hand only by a draw. The cards that were hidden already are the *old* ones: only
they are in the stocks.
"""

from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    CARDS,
    MAX_CARDS,
    State,
    completed_place,
    counts_place,
    sees_buried,
    unseen,
    unsigned,
)
from skipbo_env.rules import PILES


@inline_kernel
def clear_knowledge(state: State) -> None:
    state.recycled = False
    state.stock_pool.fill(0)
    state.old_pool.fill(0)
    state.fresh_pool.fill(0)
    state.drawn.fill(0)
    state.kept.fill(0)


@inline_kernel
def discarded(state: State, seat: int, card: int) -> int:
    """How many of a card are in a seat's discard piles."""
    count = 0
    for pile in range(PILES):
        count += state.discard_counts[unsigned(counts_place(seat, pile) + card)]
    return count


@kernel
def note_reshuffle(state: State) -> None:
    """Call it while the completed cards are still set aside."""
    for seat in range(state.players):
        for card in range(CARDS):
            known = state.stock_pool[seat, card] if state.recycled else MAX_CARDS
            state.stock_pool[seat, card] = min(known, unseen(state, seat, card))
            old = state.off_table[card] - state.hand[seat, card]
            for other in range(state.players):
                if not sees_buried(state, seat, other):  # a top card too, as it may get buried
                    old += discarded(state, other, card)
            state.old_pool[seat, card], state.fresh_pool[seat, card] = old, 0
        for index in range(state.completed_size):
            state.fresh_pool[seat, state.pack[completed_place(index)]] += 1
        state.drawn[seat], state.kept[seat] = 0, state.hand_size[seat]
    state.recycled = True


@inline_kernel
def note_draw(state: State, seat: int, card: int) -> None:
    """Call it before the card is in the hand."""
    if state.recycled:
        at, kind = unsigned(seat), unsigned(card)
        state.fresh_pool[at, kind] = max(state.fresh_pool[at, kind] - 1, 0)
        state.drawn[at] += 1
        state.kept[at] = min(state.kept[at], state.hand_size[at])


@inline_kernel
def note_stock_card(state: State, card: int) -> None:
    if state.recycled:
        for seat in range(state.players):
            state.stock_pool[seat, card] = max(state.stock_pool[seat, card] - 1, 0)
            state.old_pool[seat, card] = max(state.old_pool[seat, card] - 1, 0)
