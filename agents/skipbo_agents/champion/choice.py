"""Score the lines of a turn with the value network.

Scores are log-odds of winning the round, or the match for a champion that plays for it.
"""

from typing import Any, NamedTuple

import numpy as np

from skipbo_agents.bots.planner import simple_ending
from skipbo_agents.champion.arithmetic import log
from skipbo_agents.champion.extension import (
    CERTAIN,
    Extended,
    add_hand,
    add_past,
    add_table,
    aimed,
    aimed_at_end,
    explore_for,
    plays_for_match,
)
from skipbo_agents.champion.features import (
    OWN_AT,
    WAITING,
    describe_hand,
    describe_pile,
    describe_table,
    last_lacked,
    phase,
)
from skipbo_agents.champion.network import (
    ACTIVATIONS,
    WINDOW,
    correction,
    forget,
    head_of,
    race,
    sigmoid,
)
from skipbo_agents.search.reach import gaps, needed_cards, next_opponent
from skipbo_agents.search.turn import MAX_NODES, NONE, TREE, Tree, write_line
from skipbo_env.kernels.actions import FIRST_DISCARD, PASS, discard_action, split_discard
from skipbo_env.kernels.jit import allocating_kernel, inline_kernel, kernel, spliced_kernel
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
    extended: Extended


@allocating_kernel
def new_memory(nodes: int, extended: Extended) -> SearchMemory:
    """`extended` must be what `extended_for` says of the weights."""
    trees, views = np.empty(1, TREE), np.empty(nodes, STATE)
    return SearchMemory(trees, views, np.empty(1, LINES), np.empty(1, ACTIVATIONS), extended)


@spliced_kernel
def describe(view: State, memory: SearchMemory) -> None:
    """All the features of a view in which the viewer waits for a hidden card or for others."""
    now, gap_to = phase(view), gaps(view.top, needed_cards(view))
    _describe_opponent(view, memory)
    they_lack = _describe_node(view, now, last_lacked(view), gap_to, memory)
    _describe_hand(view, now, they_lack, gap_to, memory)


@spliced_kernel
def _describe_opponent(view: State, memory: SearchMemory) -> None:
    activations = memory.activations[0]
    for pile in range(MAX_DISCARDS):
        describe_pile(view, next_opponent(view, view.viewer), pile, activations.features)
    add_past(memory.extended, view, activations)


@spliced_kernel
def _describe_node(view: State, now: int, missed: int, gap_to: int, memory: SearchMemory) -> int:
    activations = memory.activations[0]
    for pile in range(MAX_DISCARDS):
        describe_pile(view, view.viewer, pile, activations.features)
    they_lack = describe_table(view, now, missed, gap_to, activations.features)
    add_table(memory.extended, view, now, they_lack, gap_to, activations)
    return they_lack


@spliced_kernel
def _describe_hand(
    view: State, now: int, they_lack: int, gap_to: int, memory: SearchMemory
) -> None:
    activations = memory.activations[0]
    reach = describe_hand(view, now, they_lack, gap_to, activations.features)
    add_hand(memory.extended, view, now, they_lack, gap_to, reach, activations)


@kernel
def result(view: State, seat: int) -> float:
    """A finished round as a chance of winning. A draw is split evenly."""
    return float(view.winners >> seat & 1) if view.winners else 1.0 / view.sides


@spliced_kernel
def _score(view: State, now: int, memory: SearchMemory, weights: Array, first: int) -> float:
    """The score of the view that has just been described. Slots before `first` are as they were."""
    (odds, card), head = race(view, view.viewer), head_of(view, now, weights)
    odds += card * correction(memory.activations[0], weights, head, first)
    return aimed(memory.extended, view, memory.activations[0], weights, head, odds)


@kernel
def judge(view: State, memory: SearchMemory, weights: Array) -> float:
    """The score of a view that `describe` takes."""
    describe(view, memory)
    forget(memory.activations[0])
    return _score(view, phase(view), memory, weights, 0)


@kernel
def chance_at_end(state: State, seat: int, memory: SearchMemory, weights: Array) -> float:
    """The chance of what the champion plays for, once the round is over."""
    if plays_for_match(state, weights):
        return sigmoid(
            aimed_at_end(memory.extended, state, seat, memory.activations[0], weights, 0.0)
        )
    return result(state, seat)


@inline_kernel
def _add(lines: Lines, node: int, ending: int, score: float, refined: bool) -> None:
    line = lines.count
    lines.node[line], lines.ending[line], lines.score[line] = node, ending, score
    lines.refined[line], lines.count = refined, line + 1


@spliced_kernel
def _after_ending(
    view: State,
    ending: int,
    they_lack: int,
    gap_to: int,
    memory: SearchMemory,
    weights: Array,
    first: int,
) -> float:
    """The score after a discard or a pass, which is then taken back."""
    seat, (card, pile) = view.viewer, split_discard(ending)
    if ending != PASS:
        push_discard(view, seat, pile, take_from_hand(view, card))
        describe_pile(view, seat, pile, memory.activations[0].features)
    _describe_hand(view, WAITING, they_lack, gap_to, memory)
    view.passes += ending == PASS
    score = _score(view, WAITING, memory, weights, first)
    view.passes -= ending == PASS
    if ending != PASS:
        view.hand[seat, pop_discard(view, seat, pile)] += 1
        view.hand_size[seat] += 1
        view.off_table[card] += 1
    return score


@spliced_kernel
def _score_node(
    view: State,
    node: int,
    final: bool,
    missed: int,
    memory: SearchMemory,
    weights: Array,
) -> None:
    lines, activations = memory.lines[0], memory.activations[0]
    if view.status != PLAYING:
        odds = CERTAIN if view.winners else -log(view.sides - 1.0)  # or cut off, as good as a draw
        score = aimed_at_end(memory.extended, view, view.viewer, activations, weights, odds)
        _add(lines, node, NONE, score, True)
        return
    now, gap_to = phase(view) if final else WAITING, gaps(view.top, needed_cards(view))
    they_lack = _describe_node(view, now, missed, gap_to, memory)
    if final:
        _describe_hand(view, now, they_lack, gap_to, memory)
        ending, score = NONE, _score(view, now, memory, weights, 0)
    else:
        ending = simple_ending(view)
        if ending == NONE:
            return
        score = _after_ending(view, ending, they_lack, gap_to, memory, weights, 0)
    _add(lines, node, ending, score, ending in (NONE, PASS))


@spliced_kernel
def _try_other_discards(
    view: State, line: int, missed: int, memory: SearchMemory, weights: Array
) -> None:
    seat, gap_to = view.viewer, gaps(view.top, needed_cards(view))
    they_lack = _describe_node(view, WAITING, missed, gap_to, memory)
    lines, first, tried_empty = memory.lines[0], 0, False
    for pile in discard_piles(view):
        empty = discard_depth(view, seat, pile) == 0
        if empty and tried_empty:
            continue
        tried_empty |= empty
        for card in range(int(view.no_wild_discards), view.top + 1):
            ending = discard_action(card, pile)
            if view.hand[seat, card] > 0 and ending != lines.ending[line]:
                score = _after_ending(view, ending, they_lack, gap_to, memory, weights, first)
                _add(lines, lines.node[line], ending, score, True)
                first = OWN_AT
        describe_pile(view, seat, pile, memory.activations[0].features)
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
    explore_for(memory.extended, tree, views, view, weights)
    forget(memory.activations[0])
    _describe_opponent(view, memory)
    missed, lines.count = last_lacked(view), 0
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
            _score_node(views[node], node, final, missed, memory, weights)
            lines.hope[node] = max(lines.hope[node], lines.score[lines.count - 1])
            highest = max(highest, lines.hope[node])
    if lines.count == 0:  # the tree was too small to reach an end of the turn
        _add(lines, tree.size - 1, NONE, race(view, view.viewer)[0], True)
    best, margin = _best(lines, False), _DISCARD_GAIN * card
    for _ in range(refined):
        line = _best(lines, True)
        if line == NONE or lines.score[line] + margin < lines.score[best]:
            break
        _try_other_discards(views[lines.node[line]], line, missed, memory, weights)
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
