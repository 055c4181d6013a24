"""The `features` observation: the champions' inputs, as the numbers of one-hot features.

A view is described in steps, so that a search can repeat only those that its next position needs.
"""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from skipbo_env.kernels.jit import allocating_kernel, inline_kernel, kernel
from skipbo_env.kernels.reach import gaps, needed_cards, next_opponent
from skipbo_env.kernels.state import SLOTS, STATE, Array, State, States, side_stock
from skipbo_env.kernels.views import redact
from skipbo_env.observations.features import first, second
from skipbo_env.rules import MAX_DISCARDS

Description = Any  # one DESCRIPTION record
DESCRIPTION = np.dtype(
    [
        ("features", "i2", (second.FEATURE_SLOTS,)),
        ("extended", "?"),  # whether the second encoding's are wanted
        # What one step works out for the later ones:
        ("notes", "i2", (SLOTS,)),
        ("missed", "i8"),
        ("now", "i8"),
        ("gap_to", "i8"),
        ("they_lack", "i8"),
    ],
    align=True,
)


def space(seats: int) -> Box:
    return Box(0, second.FEATURES - 1, (second.FEATURE_SLOTS,), np.int32)


@kernel
def describe_past(view: State, into: Description) -> None:
    """The first step, which a search takes only once a turn."""
    for pile in range(MAX_DISCARDS):
        first.describe_pile(view, next_opponent(view, view.viewer), pile, into.features)
    into.missed = first.last_lacked(view)
    if into.extended:
        second.describe_past(view, into.notes, into.features)


@kernel
def describe_table(view: State, now: int, into: Description) -> None:
    """The second, for each line of plays."""
    out, gap_to = into.features, gaps(view.top, needed_cards(view))
    for pile in range(MAX_DISCARDS):
        first.describe_pile(view, view.viewer, pile, out)
    into.now, into.gap_to = now, gap_to
    into.they_lack = first.describe_table(view, now, into.missed, gap_to, out)
    if into.extended:
        second.describe_table(view, now, into.they_lack, gap_to, into.notes, out)


@kernel
def describe_hand(view: State, into: Description) -> None:
    """The last, for each discard. The pile that took the card must be described again too."""
    now, they_lack, gap_to, out = into.now, into.they_lack, into.gap_to, into.features
    lacks, missing = first.describe_hand(view, now, they_lack, gap_to, out)
    if into.extended:
        second.describe_hand(view, now, they_lack, gap_to, lacks, missing, into.notes, out)


@inline_kernel
def describe(view: State, into: Description) -> None:
    describe_past(view, into)
    describe_table(view, first.phase(view), into)
    describe_hand(view, into)


@inline_kernel
def copy_out(description: Description, out: Array) -> None:
    for slot in range(second.FEATURE_SLOTS):
        out[slot] = description.features[slot]


@kernel
def write_view(view: State, description: Description, out: Array) -> None:
    """Once a side has gone out, there are no features."""
    description.extended = True
    if side_stock(view, view.viewer) and first.rival_stock(view):
        describe(view, description)
    else:
        description.features.fill(0)
    copy_out(description, out)


@allocating_kernel
def write_many(states: States, games: Array, viewers: Array, out: Array) -> None:
    views, descriptions = np.empty(1, STATE), np.empty(1, DESCRIPTION)
    for i in range(len(games)):
        redact(views[0], states[games[i]], viewers[i])
        write_view(views[0], descriptions[0], out[i])
