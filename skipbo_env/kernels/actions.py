"""How actions are numbered, and which are legal."""

from skipbo_env._numba.lanes import Lanes, cycle, repeat, spread, store
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    CARDS,
    NO_CARD,
    PLAYING,
    Array,
    State,
    build_piles,
    discard_card,
    partner,
    unsigned,
)
from skipbo_env.rules import MAX_BUILDS, WILD

# Where a played card comes from. Each DISCARDS is the first of four.
STOCK, HAND, HAND_WILD, DISCARDS, PARTNER_STOCK, PARTNER_DISCARDS = 0, 1, 2, 3, 7, 8
SOURCES = 12
TARGETS = 4  # an action's last two bits are the pile that its card goes to
FIRST_DISCARD = SOURCES * TARGETS
PASS = FIRST_DISCARD + CARDS * TARGETS
ACTIONS = PASS + 1
NO_ACTION = -1


@inline_kernel
def play_action(source: int, build: int) -> int:
    return TARGETS * source + build


@inline_kernel
def discard_action(card: int, pile: int) -> int:
    return FIRST_DISCARD + TARGETS * card + pile


@inline_kernel
def split_play(action: int) -> tuple[int, int]:
    """The source and the build pile."""
    return action >> 2, action & 3


@inline_kernel
def split_discard(action: int) -> tuple[int, int]:
    """The card and the discard pile."""
    return (action - FIRST_DISCARD) >> 2, action & 3


@inline_kernel
def fits(card: int, height: int) -> bool:
    return (card == WILD) | (card == height + 1)


@inline_kernel
def offered_card(state: State, source: int, build: int) -> int:
    """The card that the mover would play from a source, or NO_CARD."""
    seat = state.mover
    if source in (HAND, HAND_WILD):
        card = state.height[build] + 1 if source == HAND else WILD
        return card if state.hand[seat, card] > 0 else NO_CARD
    if source >= PARTNER_STOCK:
        if state.sides == state.players:
            return NO_CARD
        seat = partner(state, seat)
    if source in (STOCK, PARTNER_STOCK):
        return state.stock_top[seat]
    return discard_card(
        state, seat, source - (DISCARDS if source < PARTNER_STOCK else PARTNER_DISCARDS), 0
    )


@kernel
def forced_play(state: State) -> int:
    """Under `forced_ones`, a play of a numbered 1 if the mover has one. Otherwise NO_ACTION."""
    for build in build_piles(state):
        if state.forced_ones and state.height[build] == 0:
            for source in range(SOURCES):
                if offered_card(state, source, build) == 1:
                    return play_action(source, build)
    return NO_ACTION


@kernel
def house_forbids(state: State, action: int) -> bool:
    if action < FIRST_DISCARD:
        return split_play(action)[1] >= state.build_piles
    card, pile = split_discard(action)
    if action != PASS and (
        pile >= state.discard_piles or (card == WILD and state.no_wild_discards)
    ):
        return True
    return state.forced_ones and forced_play(state) != NO_ACTION


@inline_kernel
def is_legal(state: State, action: int) -> bool:
    if state.status != PLAYING or action < 0 or action > PASS:
        return False
    if state.restricted and house_forbids(state, action):
        return False
    if action == PASS:
        return state.hand_size[state.mover] == 0
    if action >= FIRST_DISCARD:
        return state.hand[state.mover, split_discard(action)[0]] > 0
    source, build = split_play(action)
    return fits(offered_card(state, source, build), state.height[build])


@inline_kernel
def _fitting(cards: Lanes, needs: Lanes) -> Lanes:
    """`fits` for four cards on each of the four build piles."""
    cards = spread(cards)
    return (cards == needs) | (cards == WILD)


@inline_kernel
def _discard_tops(state: State, seat: int) -> Lanes:
    a, b = discard_card(state, seat, 0, 0), discard_card(state, seat, 1, 0)
    return cycle(a, b, discard_card(state, seat, 2, 0), discard_card(state, seat, 3, 0))


@inline_kernel
def write_mask(state: State, seat: int, mask: Array) -> None:
    """`is_legal` for all actions, sixteen at a time. Only the mover has any."""
    if state.status != PLAYING or seat != state.mover:
        for action in range(ACTIONS):
            mask[action] = 0
        return
    hand, height = state.hand[unsigned(seat)], state.height
    needs = cycle(height[0] + 1, height[1] + 1, height[2] + 1, height[3] + 1)
    wild = WILD if hand[WILD] > 0 else NO_CARD
    store(mask, 0, _fitting(cycle(state.stock_top[seat], NO_CARD, wild, NO_CARD), needs))
    for build in range(MAX_BUILDS):
        mask[play_action(HAND, build)] = hand[unsigned(height[build] + 1)] > 0
    store(mask, play_action(DISCARDS, 0), _fitting(_discard_tops(state, seat), needs))
    stock_plays = discard_plays = repeat(0)
    if state.sides != state.players:
        mate = partner(state, seat)
        stock_plays = _fitting(cycle(state.stock_top[mate], NO_CARD, NO_CARD, NO_CARD), needs)
        discard_plays = _fitting(_discard_tops(state, mate), needs)
    store(mask, play_action(PARTNER_STOCK, 0), stock_plays)
    store(mask, play_action(PARTNER_DISCARDS, 0), discard_plays)
    for card in (0, 4, 8, CARDS - 4):
        held = cycle(hand[card], hand[card + 1], hand[card + 2], hand[card + 3])
        store(mask, discard_action(card, 0), spread(held) > 0)
    mask[PASS] = state.hand_size[seat] == 0
    if state.restricted:
        _apply_house_rules(state, mask)


@kernel
def _apply_house_rules(state: State, mask: Array) -> None:
    for action in range(ACTIONS):
        if mask[action] and house_forbids(state, action):
            mask[action] = 0
