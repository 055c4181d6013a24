"""`greedy`, the baseline. All strength figures are quoted against it, so it never changes."""

from skipbo_agents.compiled import CompiledAgent
from skipbo_agents.search.endings import best_discard
from skipbo_env.kernels.actions import (
    DISCARDS,
    HAND,
    HAND_WILD,
    PARTNER_DISCARDS,
    PARTNER_STOCK,
    PASS,
    STOCK,
    fits,
    offered_card,
    play_action,
)
from skipbo_env.kernels.generator import Word
from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.reach import nearest_build
from skipbo_env.kernels.state import Array, State, build_piles
from skipbo_env.rules import MAX_DISCARDS, WILD

NONE = -1
# Where numbered cards are played from, in the order of preference.
NUMBER_SOURCES = (
    *range(DISCARDS, DISCARDS + MAX_DISCARDS),
    *range(PARTNER_DISCARDS, PARTNER_DISCARDS + MAX_DISCARDS),
    HAND,
)


@kernel
def stock_play(view: State) -> int:
    for source in (STOCK, PARTNER_STOCK):
        for build in build_piles(view):
            if fits(offered_card(view, source, build), view.height[build]):
                return play_action(source, build)
    return NONE


@kernel
def plays_number(view: State, source: int, build: int) -> bool:
    return offered_card(view, source, build) == view.height[build] + 1


@kernel
def wild_play(view: State) -> int:
    """A wild from the hand, if the wilds alone reach the stock card or nothing else is left."""
    wilds = view.hand[view.mover, WILD]
    nearest, smallest = nearest_build(view)
    if wilds > 0 and (wilds >= smallest or wilds == view.hand_size[view.mover]):
        return play_action(HAND_WILD, nearest)
    return NONE


@kernel
def choose(view: State) -> int:
    action = stock_play(view)
    if action != NONE:
        return action
    for source in NUMBER_SOURCES:
        for build in build_piles(view):
            if plays_number(view, source, build):
                return play_action(source, build)
    if view.hand_size[view.mover] == 0:
        return PASS
    action = wild_play(view)
    return action if action != NONE else best_discard(view)


@kernel
def plan(view: State, parameters: Array, seed: Word, out: Array) -> int:
    out[0] = choose(view)
    return 1


class Greedy(CompiledAgent):
    """Plays every numbered card that fits, and wilds only to reach its stock card."""

    name = "greedy"
    _plan = staticmethod(plan)
