"""The ways to end a turn, and the simple one that `greedy` picks and a search tries first."""

from skipbo_agents.search.turn import NONE
from skipbo_env.kernels.actions import PASS, discard_action, forced_play, house_forbids
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    NO_CARD,
    Array,
    State,
    discard_card,
    discard_depth,
    discard_piles,
    unsigned,
)
from skipbo_env.rules import MAX_DISCARDS, WILD


@kernel
def discard_score(card: int, covered: int) -> int:
    if covered == NO_CARD:
        return 12
    rise = covered - card
    if rise == 0:
        return 20
    if rise == 1:
        return 18
    return 8 - rise if rise > 0 else rise


@kernel
def best_discard(view: State) -> int:
    best, best_score = NONE, -100
    for card in range(view.top, WILD, -1):
        for pile in range(MAX_DISCARDS if view.hand[view.mover, card] > 0 else 0):
            score = discard_score(card, discard_card(view, view.mover, pile, 0))
            if score > best_score and pile < view.discard_piles:
                best, best_score = discard_action(card, pile), score
    return best


@kernel
def simple_ending(view: State) -> int:
    """The discard that `greedy` would make; with no number in hand, a wild or a pass.

    It is NONE where a house rule makes the mover play on.
    """
    action = PASS if view.hand_size[view.mover] == 0 else best_discard(view)
    action = action if action != NONE else discard_action(WILD, 0)
    return NONE if view.restricted and house_forbids(view, action) else action


@inline_kernel
def list_endings(view: State, out: Array) -> int:
    """Write each distinct discard, or the pass. Return their count."""
    seat, count, tried_empty = view.mover, 0, False
    if view.forced_ones and forced_play(view) != NONE:
        return 0
    if view.hand_size[seat] == 0:
        out[0] = PASS
        return 1
    for pile in discard_piles(view):
        empty = discard_depth(view, seat, pile) == 0
        for card in range(int(view.no_wild_discards), 0 if empty and tried_empty else view.top + 1):
            out[unsigned(count)] = discard_action(card, pile)
            count += view.hand[unsigned(seat), unsigned(card)] > 0
        tried_empty |= empty
    return count
