"""The `history` observation: `cards`, then a token for each move of `view.history`."""

import numpy as np
from gymnasium.spaces import Box

from skipbo_env.kernels.actions import PASS, TARGETS
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import HISTORY, Array, State, States, recall
from skipbo_env.kernels.views import moves_shown
from skipbo_env.observations import cards
from skipbo_env.observations.cards import KINDS, write_cards, write_token

MOVE = len(KINDS)


def space(seats: int) -> Box:
    high = cards.space(seats).high
    high = np.concatenate([high, np.tile(high[0], (HISTORY, 1))])
    high[:, 0] = MOVE
    return Box(0, high, dtype=np.int16)


@inline_kernel
def _write_moves(state: State, viewer: int, out: Array) -> None:
    row = 0
    for ago in range(moves_shown(state, viewer) - 1, -1, -1):
        seat, action, card = recall(state, ago)
        after = seat - viewer + (state.players if seat < viewer else 0)
        pile = action % TARGETS if action != PASS else 0
        row = write_token(out, row, MOVE, after, pile, ago, card, action)
    while row < len(out):
        row = write_token(out, row, 0, 0, 0, 0, 0, 0)


@kernel
def write_many(states: States, games: Array, viewers: Array, out: Array) -> None:
    first_move = out.shape[1] - HISTORY
    for i in range(len(games)):
        write_cards(states[games[i]], viewers[i], out[i, :first_move])
        _write_moves(states[games[i]], viewers[i], out[i, first_move:])
