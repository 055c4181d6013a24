"""The rules of a round."""

from skipbo_env._numba.memory import copy_bytes
from skipbo_env.kernels.actions import (
    DISCARDS,
    FIRST_DISCARD,
    HAND,
    HAND_WILD,
    PARTNER_DISCARDS,
    PARTNER_STOCK,
    PASS,
    STOCK,
    split_discard,
    split_play,
)
from skipbo_env.kernels.generator import derive, shuffle
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.reshuffles import (
    clear_knowledge,
    note_draw,
    note_reshuffle,
    note_stock_card,
)
from skipbo_env.kernels.state import (
    BLOCKED,
    CUT_OFF,
    MAX_CARDS,
    MAX_IDLE_PLAYS,
    NO_CARD,
    NOBODY,
    PLAYING,
    UNKNOWN,
    WON,
    State,
    build_card,
    clear_places,
    completed_place,
    partner,
    pop_discard,
    push_discard,
    release,
    remember,
    seat_after,
    side_stock,
    stock_place,
)
from skipbo_env.rules import MAX_PLAYERS, WILD


@kernel
def clear_table(state: State) -> None:
    state.status = PLAYING
    state.winners = state.turn = state.passes = state.history_size = state.history_end = 0
    state.draw_size = state.completed_size = state.idle_plays = 0
    state.height.fill(0)
    state.build_wilds.fill(0)
    state.hand.fill(0)
    state.hand_size.fill(0)
    for seat in range(MAX_PLAYERS):
        state.stock_left[seat] = state.stock_size - state.head_start[seat]
    clear_places(state)
    state.history.fill(0)
    state.off_table.fill(0)
    clear_knowledge(state)


@kernel
def deal(state: State) -> None:
    """Start the round. The start moves up one seat with each round of a match."""
    clear_table(state)
    size = 0
    for card in range(state.top + 1):
        state.off_table[card] = state.wilds if card == WILD else state.copies
        for _ in range(state.off_table[card]):
            state.pack[size] = card
            size += 1
    state.generator = shuffle(state.pack, size, derive(state.seed, state.round))
    for seat in range(state.players):
        stock = state.stock_left[seat]
        size -= stock
        copy_bytes(state.card_at, stock_place(state, seat, 0), state.pack, size, stock)
        turn_up_stock(state, seat)
    state.draw_size = size
    state.mover = state.round % state.players
    refill_hand(state)


@kernel
def turn_up_stock(state: State, seat: int) -> None:
    if state.stock_left[seat] == 0:
        state.stock_top[seat] = NO_CARD
        return
    card = release(state, stock_place(state, seat, state.stock_left[seat] - 1))
    state.stock_top[seat] = card
    state.off_table[card] -= 1
    note_stock_card(state, card)


@kernel
def recycle(state: State) -> None:
    """Shuffle the completed cards into a new draw pile."""
    note_reshuffle(state)
    size = state.completed_size
    copy_bytes(state.pack, 0, state.pack, completed_place(size - 1), size)
    state.draw_size, state.completed_size = size, 0
    for place in range(size):
        state.off_table[state.pack[place]] += 1
        state.unnamed -= state.pack[place] == UNKNOWN
        if state.viewer != NOBODY:  # looking ahead in a view must not invent the new order
            state.pack[place] = UNKNOWN
    state.generator = shuffle(state.pack, size, state.generator)


@kernel
def refill_hand(state: State) -> None:
    """Draw up to a full hand. With nothing left to draw, the mover keeps the short hand."""
    seat = state.mover
    while state.hand_size[seat] < state.full_hand:
        if state.draw_size == 0:
            if state.completed_size == 0:
                return
            recycle(state)
        state.draw_size -= 1
        card = state.pack[state.draw_size]
        note_draw(state, seat, card)
        state.hand[seat, card] += 1
        state.hand_size[seat] += 1


@inline_kernel
def take_from_hand(state: State, card: int) -> int:
    state.hand[state.mover, card] -= 1
    state.hand_size[state.mover] -= 1
    state.off_table[card] -= 1
    return card


@inline_kernel
def take_card(state: State, source: int, build: int) -> int:
    if source in (HAND, HAND_WILD):
        return take_from_hand(state, state.height[build] + 1 if source == HAND else WILD)
    own = source < PARTNER_STOCK
    seat = state.mover if own else partner(state, state.mover)
    if source in (STOCK, PARTNER_STOCK):
        card = state.stock_top[seat]
        state.stock_left[seat] -= 1
        turn_up_stock(state, seat)
        return card
    return pop_discard(state, seat, source - (DISCARDS if own else PARTNER_DISCARDS))


@inline_kernel
def add_to_build(state: State, build: int, card: int) -> None:
    state.build_wilds[build] |= (card == WILD) << state.height[build]
    state.height[build] += 1
    if state.height[build] == state.top:
        for height in range(state.top):
            state.pack[completed_place(state.completed_size)] = build_card(state, build, height)
            state.completed_size += 1
        state.height[build] = state.build_wilds[build] = state.build_unnamed[build] = 0


@inline_kernel
def side_bits(state: State, seat: int) -> int:
    return 1 << seat | 1 << partner(state, seat)


@inline_kernel
def play(state: State, source: int, build: int) -> int:
    """Play a card onto a build pile, and return it."""
    card = take_card(state, source, build)
    add_to_build(state, build, card)
    state.passes = 0
    state.idle_plays = 0 if source in (STOCK, PARTNER_STOCK) else state.idle_plays + 1
    if side_stock(state, state.mover) == 0:
        state.status, state.winners = WON, side_bits(state, state.mover)
        state.turn += 1
    elif state.idle_plays == MAX_IDLE_PLAYS:
        state.status = CUT_OFF
    elif state.hand_size[state.mover] == 0:
        refill_hand(state)
    return card


@inline_kernel
def discard(state: State, card: int, pile: int) -> None:
    push_discard(state, state.mover, pile, take_from_hand(state, card))
    state.passes = 0


@kernel
def block(state: State) -> None:
    """Every seat has passed. The one side with the fewest stock cards wins."""
    state.status, state.winners = BLOCKED, 0
    fewest = MAX_CARDS
    for side in range(0 if state.blocked_draws else state.sides):
        left = side_stock(state, side)
        if left <= fewest:
            state.winners = side_bits(state, side) if left < fewest else 0
            fewest = left


@inline_kernel
def end_turn(state: State) -> None:
    state.turn += 1
    state.idle_plays = 0
    if state.passes == state.players:
        block(state)
    elif state.turn == state.max_turns:
        state.status = CUT_OFF
    else:
        state.mover = seat_after(state, state.mover, 1)
        refill_hand(state)


@kernel
def act(state: State, action: int) -> None:
    """Make a legal action."""
    seat = state.mover
    if action < FIRST_DISCARD:
        source, build = split_play(action)
        remember(state, seat, action, play(state, source, build))
        return
    if action == PASS:
        card = NO_CARD
        state.passes += 1
    else:
        card, pile = split_discard(action)
        discard(state, card, pile)
    remember(state, seat, action, card)
    end_turn(state)
