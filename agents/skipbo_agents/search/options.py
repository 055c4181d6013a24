"""The kernels of `turns`. An option is a line of plays, and the discard or pass that ends it."""

from typing import Any

import numpy as np

from skipbo_agents.search.endings import list_endings, simple_ending
from skipbo_agents.search.turn import MAX_NODES, NONE, Tree, explore_widely, write_line
from skipbo_env.kernels.actions import FIRST_DISCARD, split_discard
from skipbo_env.kernels.jit import copy_record, inline_kernel, kernel
from skipbo_env.kernels.match import advance, finish_round
from skipbo_env.kernels.rewards import earned
from skipbo_env.kernels.round import act
from skipbo_env.kernels.state import (
    MAX_CARDS,
    PLAYING,
    Array,
    State,
    States,
    seat_after,
    side_stock,
)
from skipbo_env.kernels.views import redact
from skipbo_env.observations import features
from skipbo_env.observations.features.first import describe_pile
from skipbo_env.rules import MAX_DISCARDS, MAX_HAND

Option = Any  # one OPTION record
OPTION = np.dtype(
    [
        ("start", "i8"),  # of its plays, in an array that all options share
        ("row", "i4"),
        ("plays", "u1"),
        ("ending", "i1"),  # a discard, a pass or NONE
        ("stock_cards", "i1"),
        ("ends_round", "?"),
        ("to_simple", "i1"),  # from here to the option with the same plays and the simple ending
    ],
    align=True,
)
# The most that one row can have.
MAX_OPTIONS, MAX_PLAYS = MAX_NODES * MAX_HAND * MAX_DISCARDS, MAX_NODES * MAX_CARDS


@kernel
def _act_without_drawing(view: State, action: int) -> None:
    """The seat that would draw next seems to have a full hand meanwhile."""
    seat = view.mover if action < FIRST_DISCARD else seat_after(view, view.mover, 1)
    view.hand_size[seat] += MAX_HAND
    act(view, action)
    view.hand_size[seat] -= MAX_HAND


@inline_kernel
def _rank(tree: Tree, views: States, node: int) -> int:
    """Which options a row keeps at its limit: wins, stock cards, other finals, then the rest."""
    view, seat = views[node], views[0].mover
    if not tree.final[node]:
        return 3
    if view.status != PLAYING:
        return 0
    return 1 if side_stock(view, seat) < side_stock(views[0], seat) else 2


@kernel
def list_options(
    states: States,
    first: int,
    limit: int,
    trees: Array,
    views: States,
    options: Array,
    plays: Array,
    complete: Array,
) -> tuple[int, int, int]:
    """List the options of the rows from `first` on, while there is surely room for a row.

    Return the next row, and how much of `options` and `plays` is used. `views` has one to spare.
    """
    tree, spare, count, used = trees[0], views[-1], 0, 0
    for row in range(first, len(states)):
        if count + limit > len(options) or used + MAX_PLAYS + MAX_CARDS > len(plays):
            return row, count, used
        if states[row].status != PLAYING:
            continue
        seat, end = states[row].mover, count + limit
        redact(spare, states[row], seat)
        explore_widely(tree, views[:-1], spare)
        complete[row] = tree.size < MAX_NODES
        for rank in range(4):
            for node in range(tree.size):
                if _rank(tree, views, node) != rank:
                    continue
                if count == end:
                    complete[row] = False
                    break
                view, length = views[node], write_line(tree, node, NONE, plays[used:])
                stock_cards = side_stock(views[0], seat) - side_stock(view, seat)
                endings, ways = plays[used + length :], 1  # room that is not used yet
                endings[0], simple = NONE, 0
                if not tree.final[node]:
                    ways = list_endings(view, endings)
                    if ways == 0:
                        continue
                    ending = simple_ending(view)
                    for way in range(min(ways, end - count)):
                        simple = way if endings[way] == ending else simple
                    _act_without_drawing(view, endings[0])  # if one ends the round, all do
                complete[row] &= ways <= end - count
                for way in range(min(ways, end - count)):
                    option, count = options[count], count + 1
                    option.start, option.row, option.plays = used, row, length
                    option.ending, option.stock_cards = endings[way], stock_cards
                    option.ends_round, option.to_simple = view.status != PLAYING, simple - way
                used += length
    return len(states), count, used


@inline_kernel
def _same_plays(one: Option, other: Option) -> bool:
    return one.row == other.row and one.start == other.start and one.plays == other.plays


@kernel
def _make_plays(view: State, states: States, option: Option, plays: Array) -> None:
    redact(view, states[option.row], states[option.row].mover)
    for action in plays[option.start : option.start + option.plays]:
        _act_without_drawing(view, action)


@kernel
def write_views(states: States, options: Array, plays: Array, out: States, viewers: Array) -> None:
    """The mover's view after each option. `out` has one to spare."""
    played = out[-1]
    for i in range(len(options)):
        option, view = options[i], out[i]
        if i == 0 or not _same_plays(option, options[i - 1]):
            _make_plays(played, states, option, plays)
        copy_record(view, played)
        if option.ending != NONE:
            _act_without_drawing(view, option.ending)
        if view.tops_only:  # its history now starts anew
            redact(view, view, view.viewer)
        viewers[i] = view.viewer


@kernel
def write_features(views: States, options: Array, descriptions: Array, out: Array) -> None:
    """After `write_views`. Where only the discard differs, most features stay as they are."""
    description = descriptions[0]
    for i in range(len(options)):
        view = views[i]
        shares_piles = view.sides != view.players  # then a discard also changes the partner's reach
        afresh = i == 0 or shares_piles or options[i].ends_round
        if afresh or not _same_plays(options[i], options[i - 1]):
            features.write_view(view, description, out[i])
            continue
        before, pile = split_discard(options[i - 1].ending)[1], split_discard(options[i].ending)[1]
        describe_pile(view, view.viewer, pile, description.features)
        if before != pile:
            describe_pile(view, view.viewer, before, description.features)
        features.describe_hand(view, description)
        features.copy_out(description, out[i])


@kernel
def write_returns(
    states: States, options: Array, plays: Array, reward: int, spare: States, out: Array
) -> None:
    view = spare[0]
    for i in range(len(options)):
        option = options[i]
        if i == 0 or not _same_plays(option, options[i - 1]):  # no reward tells discards apart
            _make_plays(view, states, option, plays)
            if option.ending != NONE:
                _act_without_drawing(view, option.ending)
            if view.is_match and view.status != PLAYING:
                finish_round(view)
        for seat in range(view.players):
            out[i, seat] = earned(view, seat, reward)


@kernel
def write_best(rows: Array, values: Array, out: Array) -> None:
    for option in range(len(rows)):
        best = out[rows[option]]
        if best == NONE or values[option] > values[best]:
            out[rows[option]] = option


@kernel
def play_options(states: States, options: Array, plays: Array) -> None:
    for option in options:
        state = states[option.row]
        for action in plays[option.start : option.start + option.plays]:
            advance(state, action)
        if option.ending != NONE:
            advance(state, option.ending)
