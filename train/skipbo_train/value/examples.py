"""A round's examples, and their targets by TD(lambda)."""

import numpy as np

from skipbo_agents.champion.choice import result
from skipbo_agents.champion.network import (
    MAX_SLOTS,
    Activations,
    correction,
    foresee,
    head_of,
    is_extended,
    race,
    sigmoid,
)
from skipbo_env.kernels.jit import allocating_kernel, kernel
from skipbo_env.kernels.state import Array, State, seat_after, side_stock
from skipbo_env.observations.features.first import phase
from skipbo_env.rules import MAX_PLAYERS

_BY_SIDE = (MAX_PLAYERS,)  # from the viewer's side on
EXAMPLE = np.dtype(
    [
        ("features", "i2", (MAX_SLOTS,)),
        ("head", "i1"),
        ("seat", "i1"),
        ("sides", "i1"),
        ("odds", "f4", _BY_SIDE),  # the race's estimate, and its worth of a stock card
        ("card", "f4", _BY_SIDE),
        ("chance", "f4"),  # as the network saw it
        ("explored", "?"),  # the line that led here was picked at random
        ("best", "f4"),  # the chance after the best line
        ("left", "f4", _BY_SIDE),  # likewise, the stock that each side will lose with
        ("luck", "f4", _BY_SIDE),  # in stock cards, until the seat's next example
        ("target", "f4"),
        ("left_target", "f4", _BY_SIDE),
    ],
    align=True,
)
MOST_EXAMPLES = 2000  # of one round; a round that has more is played no further


@kernel
def note(
    example: State, view: State, activations: Activations, weights: Array, score: float
) -> None:
    """Write an example from a view that has just been described."""
    for slot in range(MAX_SLOTS):
        example.features[slot] = activations.description.features[slot]
    example.head, example.seat = head_of(view, phase(view), weights), view.viewer
    example.sides, example.chance = view.sides, sigmoid(score)
    example.explored, example.best = False, example.chance
    if is_extended(weights):
        correction(activations, weights, example.head)
        foresee(view, activations, weights, example.head, example.odds, example.left)
    for side in range(view.sides):
        example.odds[side], example.card[side] = race(view, seat_after(view, view.viewer, side))
        example.left[side] = example.left[side] if is_extended(weights) else 0
        example.luck[side] = 0


@allocating_kernel
def set_targets(examples: Array, state: State, trace: float) -> None:
    """Each seat learns from its own later views: another's would not know its hand."""
    ahead, left = np.empty(MAX_PLAYERS), np.empty((MAX_PLAYERS, MAX_PLAYERS))
    for seat in range(state.players):
        ahead[seat] = result(state, seat)
        for side in range(state.sides):
            other = seat_after(state, seat, side)
            lost = state.winners != 0 and not state.winners >> other & 1
            left[seat, side] = side_stock(state, other) * lost
    for index in range(len(examples) - 1, -1, -1):
        example = examples[index]
        seat, slope = example.seat, example.card[0] * example.chance * (1 - example.chance)
        example.target = ahead[seat] - slope * example.luck[0]
        share = 0.0 if example.explored else trace  # what came before is valued by best play
        ahead[seat] = share * example.target + (1 - share) * example.best
        for side in range(state.sides):
            loses = 1 - np.exp(-example.card[side] * example.left[side])
            example.left_target[side] = left[seat, side] + loses * example.luck[side]
            left[seat, side] = share * example.left_target[side] + (1 - share) * example.left[side]
