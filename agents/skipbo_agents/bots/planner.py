"""`planner` searches its whole turn, and scores where each line ends by a rule of thumb."""

import numpy as np

from skipbo_agents.compiled import CompiledAgent
from skipbo_agents.search.endings import discard_score, simple_ending
from skipbo_agents.search.turn import NONE, TREE, explore, write_line
from skipbo_env.kernels.actions import PASS, split_discard
from skipbo_env.kernels.generator import Word
from skipbo_env.kernels.jit import allocating_kernel, kernel
from skipbo_env.kernels.reach import lacking, next_opponent
from skipbo_env.kernels.state import (
    STATE,
    UNKNOWN,
    Array,
    State,
    States,
    discard_card,
    discard_depth,
    partner,
    side_stock,
)
from skipbo_env.rules import MAX_DISCARDS, WILD

NODES = 512

# What things are worth, in hundredths of a stock card.
STOCK_CARD = 100
WILD_KEPT = 30
CARD_DRAWN = 6  # each card that leaves the hand is replaced
STILL_TO_MOVE = 40
DISCARD_LEFT = -1
OPPONENT_LACKS = (-70, -35, -15, -5, 0)  # by how many cards the next opponent lacks


@kernel
def score(view: State, ending: int) -> int:
    """What a position is worth if the turn ends with `ending`, or goes on if that is NONE."""
    seat = view.mover
    if view.winners:
        return 1_000_000
    total = WILD_KEPT * view.hand[seat, WILD] - STOCK_CARD * side_stock(view, seat)
    total -= CARD_DRAWN * (view.hand_size[seat] - view.hand[seat, UNKNOWN])
    for pile in range(MAX_DISCARDS):
        left = discard_depth(view, seat, pile) + discard_depth(view, partner(view, seat), pile)
        total += DISCARD_LEFT * left
    threat = OPPONENT_LACKS[min(lacking(view, next_opponent(view, seat)), 4)]
    if ending == NONE:
        return total + STILL_TO_MOVE + threat // 2  # there may yet be a way to block
    if ending != PASS:
        card, pile = split_discard(ending)
        total += discard_score(card, discard_card(view, seat, pile, 0)) // 2
    return total + threat


@kernel
def write_best_line(view: State, trees: Array, views: States, out: Array) -> int:
    tree = trees[0]
    explore(tree, views, view)
    best, best_ending, best_score = NONE, NONE, 0
    for node in range(tree.size):
        ending = NONE if tree.final[node] else simple_ending(views[node])
        if ending == NONE and not tree.final[node]:
            continue
        worth = score(views[node], ending)
        if best == NONE or worth > best_score:
            best, best_ending, best_score = node, ending, worth
    return write_line(tree, best, best_ending, out)


@allocating_kernel
def plan(view: State, parameters: Array, seed: Word, out: Array) -> int:
    return write_best_line(view, np.empty(1, TREE), np.empty(NODES, STATE), out)


class Planner(CompiledAgent):
    """Searches the whole turn through hand, wilds and buried discards, with a hand-set score."""

    name = "planner"
    _plan = staticmethod(plan)
