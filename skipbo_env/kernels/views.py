"""From a state to one seat's view of it.

A view is a state in which hidden cards are UNKNOWN. The rules run on it as on any state, so a
search can look ahead in a view and has nothing to cheat with.
"""

import numpy as np

from skipbo_env._numba.lanes import load, store
from skipbo_env._numba.memory import copy_bytes, copy_record
from skipbo_env.kernels.generator import Word, derive, shuffle
from skipbo_env.kernels.jit import allocating_kernel, inline_kernel, kernel
from skipbo_env.kernels.state import (
    BOTTOM,
    CARDS,
    HISTORY,
    MAX_CARDS,
    NOBODY,
    UNKNOWN,
    Array,
    State,
    completed_place,
    counts_place,
    discard_card,
    history_place,
    partner,
    place_below,
    recall,
    stock_place,
    top_place,
    unseen,
    unsigned,
)
from skipbo_env.kernels.unnamed import name_cards
from skipbo_env.rules import MAX_DISCARDS


@kernel
def redact(view: State, state: State, viewer: int) -> None:
    """Write into `view` what the viewer may know. It may be the state itself."""
    copy_record(view, state)
    view.viewer = viewer
    view.generator = view.seed = 0
    pack, places = view.pack, view.card_at
    for place in range(completed_place(view.completed_size - 1)):
        pack[unsigned(place)] = UNKNOWN
    for seat in range(view.players):
        bottom = stock_place(view, seat, 0)
        for height in range(view.stock_left[seat] - 1):
            places[unsigned(bottom + height)] = UNKNOWN
        if seat != viewer:
            store(view.hand[seat], 0, 0)
            view.hand[seat, UNKNOWN] = view.hand_size[seat]
            # Its pools would tell what it held and drew.
            store(view.stock_pool[seat], 0, load(view.stock_pool[viewer], 0))
            copy_bytes(view.pools[seat], 0, view.pools[viewer], 0, CARDS)
    if view.tops_only:
        _hide_buried_discards(view)
        view.history_size = moves_shown(view, viewer)
        for ago in range(view.history_size, HISTORY):
            view.history[history_place(view, ago)] = 0
    view.off_table[UNKNOWN] = 0


@kernel
def replace_discard(state: State, seat: int, pile: int, place: int, card: int) -> None:
    state.discard_counts[counts_place(seat, pile) + state.card_at[place]] -= 1
    state.off_table[state.card_at[place]] += 1
    state.card_at[place] = card
    state.discard_counts[counts_place(seat, pile) + card] += 1
    state.off_table[card] -= 1


@kernel
def _hide_buried_discards(view: State) -> None:
    for seat in range(view.players):
        for pile in range(MAX_DISCARDS if seat != view.viewer else 0):
            place = place_below(view, top_place(view, seat, pile))
            while place != BOTTOM:
                replace_discard(view, seat, pile, place, UNKNOWN)
                place = place_below(view, place)


@inline_kernel
def moves_shown(state: State, viewer: int) -> int:
    """Under `top`, only the moves since the viewer's own: older ones would spell out the piles."""
    for ago in range(state.history_size if state.tops_only else 0):
        if recall(state, ago)[0] == viewer:
            return ago
    return int(state.history_size)


@inline_kernel
def hidden_card_shows(view: State) -> bool:
    """Whether looking ahead has turned up a card that the viewer would now see."""
    seat, mate = view.viewer, partner(view, view.viewer)
    if view.hand[seat, UNKNOWN] > 0:
        return True
    if view.stock_top[seat] == UNKNOWN or view.stock_top[mate] == UNKNOWN:
        return True
    if view.tops_only:
        for pile in range(MAX_DISCARDS):
            if discard_card(view, mate, pile, 0) == UNKNOWN:
                return True
    return False


@kernel
def _lay_out_unseen(view: State, cards: Array) -> tuple[int, int]:
    """List the unseen cards, those that may be in a stock first. Return their count, and all."""
    front, total = 0, 0
    for card in range(CARDS):
        total += unseen(view, view.viewer, card)
    back = total
    for card in range(CARDS):
        for copy in range(unseen(view, view.viewer, card)):
            if not view.recycled or copy < view.stock_pool[view.viewer, card]:
                cards[front] = card
                front += 1
            else:
                back -= 1
                cards[back] = card
    return front, total


@allocating_kernel
def sample_v1(state: State, view: State, seed: Word) -> None:
    """Write into `state` a game that looks like the view, its hidden cards dealt at random.

    It is frozen, since the first champion's moves follow from it. After a reshuffle it may put an
    old card in the draw pile, so new code uses `sampling`.
    """
    cards = np.empty(MAX_CARDS, np.int8)
    copy_record(state, view)
    if state.unnamed:
        name_cards(state, derive(seed, 2))
    candidates, total = _lay_out_unseen(state, cards)
    state.viewer = NOBODY
    state.seed = derive(seed, 0)
    generator = shuffle(cards, candidates, derive(seed, 1))
    dealt = 0
    for seat in range(state.players):
        for height in range(state.stock_left[seat] - 1):
            state.card_at[stock_place(state, seat, height)] = cards[dealt]
            dealt += 1
        if state.stock_top[seat] == UNKNOWN:
            state.stock_top[seat] = cards[dealt]
            state.off_table[cards[dealt]] -= 1
            dealt += 1
    state.generator = shuffle(cards[dealt:], total - dealt, generator)
    for seat in range(state.players):
        for _ in range(state.hand[seat, UNKNOWN]):
            state.hand[seat, cards[dealt]] += 1
            dealt += 1
        state.hand[seat, UNKNOWN] = 0
        for pile in range(MAX_DISCARDS if state.tops_only else 0):
            place = top_place(state, seat, pile)
            while place != BOTTOM:
                if state.card_at[place] == UNKNOWN:
                    replace_discard(state, seat, pile, place, cards[dealt])
                    dealt += 1
                place = place_below(state, place)
    for place in range(state.draw_size):
        state.pack[place] = cards[dealt + place]
    state.off_table[UNKNOWN] = 0
