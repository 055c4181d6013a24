"""Score the lines of a turn with the value network.

Scores are log-odds of winning the round, or the match for a champion that plays for it.
"""

from typing import Any, NamedTuple

import numpy as np

from skipbo_agents.champion.aim import CERTAIN, aimed, aimed_at_end, explore_for, plays_for_match
from skipbo_agents.champion.arithmetic import log
from skipbo_agents.champion.network import (
    ACTIVATIONS,
    WINDOW,
    Activations,
    correction,
    forget,
    head_of,
    is_extended,
    race,
    sigmoid,
)
from skipbo_agents.search.endings import simple_ending
from skipbo_agents.search.turn import MAX_NODES, NONE, TREE, Tree, write_line
from skipbo_env.kernels.actions import FIRST_DISCARD, PASS, discard_action, split_discard
from skipbo_env.kernels.jit import allocating_kernel, inline_kernel, kernel
from skipbo_env.kernels.round import act, discard, take_from_hand
from skipbo_env.kernels.state import (
    PLAYING,
    STATE,
    UNKNOWN,
    Array,
    State,
    States,
    discard_depth,
    discard_piles,
    pop_discard,
    push_discard,
    remember,
    seat_after,
)
from skipbo_env.observations.features import describe, describe_hand, describe_past, describe_table
from skipbo_env.observations.features.first import WAITING, describe_pile, phase
from skipbo_env.rules import MAX_DISCARDS, MAX_HAND, WILD

MAX_REFINED = 32
_DISCARD_GAIN = 0.5  # in stock cards: the most that the best discard gains on the simple one
_PLAY_COST, _WILD_COST = 0.1, 0.5  # in stock cards: how the hope for a line fades as it goes on

Lines = Any  # one LINES record
_MAX_LINES = MAX_NODES + MAX_REFINED * MAX_HAND * MAX_DISCARDS
LINES = np.dtype(
    [
        ("count", "i8"),
        ("score", "f8", (_MAX_LINES,)),
        ("node", "i2", (_MAX_LINES,)),
        ("ending", "i1", (_MAX_LINES,)),  # a discard, a pass or NONE
        ("refined", "u1", (_MAX_LINES,)),
        ("hope", "f8", (MAX_NODES,)),  # by node: the best score on the way there, less its costs
    ],
    align=True,
)


class SearchMemory(NamedTuple):
    """The memory of one search. Pass it on whole: a record alone doesn't keep its array alive."""

    trees: Array
    views: States
    lines: Array
    activations: Array


@allocating_kernel
def new_memory(nodes: int, weights: Array) -> SearchMemory:
    activations = np.zeros(1, ACTIVATIONS)
    activations[0].description.extended = is_extended(weights)
    return SearchMemory(np.empty(1, TREE), np.empty(nodes, STATE), np.empty(1, LINES), activations)


@kernel
def result(view: State, seat: int) -> float:
    """A finished round as a chance of winning. A draw is split evenly."""
    return float(view.winners >> seat & 1) if view.winners else 1.0 / view.sides


@kernel
def _score(view: State, activations: Activations, weights: Array) -> float:
    """The score of the view that has just been described."""
    odds, card = race(view, view.viewer)
    head = head_of(view, activations.description.now, weights)
    odds += card * correction(activations, weights, head)
    return aimed(view, activations, weights, head, odds)


@kernel
def judge(view: State, memory: SearchMemory, weights: Array) -> float:
    """The score of a view in which the viewer waits for a hidden card or for others."""
    describe(view, memory.activations[0].description)
    forget(memory.activations[0])
    return _score(view, memory.activations[0], weights)


@kernel
def chance_at_end(state: State, seat: int, memory: SearchMemory, weights: Array) -> float:
    """The chance of what the champion plays for, once the round is over."""
    if plays_for_match(state, weights):
        return sigmoid(aimed_at_end(state, seat, memory.activations[0], weights, 0.0))
    return result(state, seat)


@inline_kernel
def _add(lines: Lines, node: int, ending: int, score: float, refined: bool) -> None:
    line = lines.count
    lines.node[line], lines.ending[line], lines.score[line] = node, ending, score
    lines.refined[line], lines.count = refined, line + 1


@kernel
def _after_ending(view: State, ending: int, activations: Activations, weights: Array) -> float:
    """The score after a discard or a pass, which is then taken back."""
    seat, (card, pile) = view.viewer, split_discard(ending)
    if ending != PASS:
        push_discard(view, seat, pile, take_from_hand(view, card))
        describe_pile(view, seat, pile, activations.description.features)
    describe_hand(view, activations.description)
    view.passes += ending == PASS
    score = _score(view, activations, weights)
    view.passes -= ending == PASS
    if ending != PASS:
        view.hand[seat, pop_discard(view, seat, pile)] += 1
        view.hand_size[seat] += 1
        view.off_table[card] += 1
    return score


@inline_kernel
def _score_node(
    view: State, node: int, final: bool, lines: Lines, activations: Activations, weights: Array
) -> None:
    if view.status != PLAYING:
        odds = CERTAIN if view.winners else -log(view.sides - 1.0)  # or cut off, as good as a draw
        _add(lines, node, NONE, aimed_at_end(view, view.viewer, activations, weights, odds), True)
        return
    describe_table(view, phase(view) if final else WAITING, activations.description)
    if final:
        describe_hand(view, activations.description)
        _add(lines, node, NONE, _score(view, activations, weights), True)
        return
    ending = simple_ending(view)
    if ending != NONE:
        score = _after_ending(view, ending, activations, weights)
        _add(lines, node, ending, score, ending == PASS)


@inline_kernel
def _try_other_discards(
    view: State, line: int, lines: Lines, activations: Activations, weights: Array
) -> None:
    describe_table(view, WAITING, activations.description)
    seat, tried_empty = view.viewer, False
    for pile in discard_piles(view):
        empty = discard_depth(view, seat, pile) == 0
        if empty and tried_empty:
            continue
        tried_empty |= empty
        for card in range(int(view.no_wild_discards), view.top + 1):
            ending = discard_action(card, pile)
            if view.hand[seat, card] > 0 and ending != lines.ending[line]:
                score = _after_ending(view, ending, activations, weights)
                _add(lines, lines.node[line], ending, score, True)
        describe_pile(view, seat, pile, activations.description.features)
    lines.refined[line] = True


@inline_kernel
def _best(lines: Lines, unrefined: bool) -> int:
    best = NONE
    for line in range(lines.count):
        eligible = not (unrefined and lines.refined[line])
        if eligible and (best == NONE or lines.score[line] > lines.score[best]):
            best = line
    return best


@inline_kernel
def _hope(tree: Tree, views: States, lines: Lines, node: int, card: float) -> float:
    """What a node's forerunners lead one to expect of it."""
    parent, seat = tree.parent[node], views[0].viewer
    wilds = views[parent].hand[seat, WILD] - views[node].hand[seat, WILD]
    return float(lines.hope[parent] - card * (_PLAY_COST + _WILD_COST * wilds))


@kernel
def choose(view: State, memory: SearchMemory, weights: Array, refined: int) -> int:
    """Score the mover's lines, and return the best.

    Every position is scored with one simple discard, and the best `refined` with all the others.
    With a window, which is for cheap self-play, the final positions go first, and another is left
    out if the hope for it is that many stock cards below the best score.
    """
    tree, views, lines = memory.trees[0], memory.views, memory.lines[0]
    explore_for(tree, views, view, weights)
    activations, lines.count = memory.activations[0], 0
    forget(activations)
    describe_past(view, activations.description)
    card, window, highest = race(view, view.viewer)[1], weights[WINDOW], -np.inf
    if view.forced_ones or view.no_wild_discards:
        window = np.float32(0)  # a node where the turn can't end has no score to hope by
    for sweep in range(2 if window else 1):
        for node in range(tree.size):
            final = tree.final[node]
            if window and final == sweep:
                continue
            lines.hope[node] = _hope(tree, views, lines, node, card) if sweep and node else -np.inf
            if sweep and node and lines.hope[node] + window * card < highest:
                continue
            _score_node(views[node], node, final, lines, activations, weights)
            lines.hope[node] = max(lines.hope[node], lines.score[lines.count - 1])
            highest = max(highest, lines.hope[node])
    if lines.count == 0:  # the tree was too small to reach an end of the turn
        _add(lines, tree.size - 1, NONE, race(view, view.viewer)[0], True)
    best, margin = _best(lines, False), _DISCARD_GAIN * card
    for _ in range(refined):
        line = _best(lines, True)
        if line == NONE or lines.score[line] + margin < lines.score[best]:
            break
        _try_other_discards(views[lines.node[line]], line, lines, activations, weights)
        best = _best(lines, False)
    return best


@kernel
def write_actions(memory: SearchMemory, line: int, out: Array) -> int:
    return write_line(
        memory.trees[0], memory.lines[0].node[line], memory.lines[0].ending[line], out
    )


@kernel
def follow(view: State, action: int) -> None:
    """Make an action in a view, as the search does: the next player has yet to draw."""
    if action < FIRST_DISCARD:
        act(view, action)
        return
    card, pile = split_discard(action)
    if action == PASS:
        view.passes += 1
    else:
        discard(view, card, pile)
    remember(view, view.mover, action, card)
    view.mover = seat_after(view, view.mover, 1)


@inline_kernel
def hide_draw(view: State, kept: Array) -> None:
    """Turn the cards that the viewer has just drawn face down. `kept` is the hand before."""
    hand, drawn = view.hand[view.viewer], 0
    for card in range(view.top + 1):
        drawn += hand[card] - kept[card]
        hand[card] = kept[card]
    hand[UNKNOWN] = drawn
