"""The kernel that replays games from their actions, and counts what happened in them."""

from skipbo_env.kernels.jit import kernel, spliced_kernel
from skipbo_env.kernels.match import (
    episode_status,
    episode_winners,
    finish_round,
    forfeit_round,
    lead,
    start,
)
from skipbo_env.kernels.round import act
from skipbo_env.kernels.state import BLOCKED, CUT_OFF, NOBODY, PLAYING, Array, State, States


@spliced_kernel  # rows differ in type with luck, and Numba warns if one compiled kernel takes both
def _end_round(state: State, row: State) -> None:
    row.rounds += 1
    row.turns += state.turn
    row.blocked += state.status == BLOCKED
    row.cut_off += state.status == CUT_OFF
    for seat in range(state.players):
        row.leads[seat] += lead(state, seat)
    if state.is_match:
        finish_round(state)


@kernel
def replay(table: States, actions: Array, lengths: Array, rows: Array) -> None:
    """Fill in rows that hold a `seed` and a `forfeit`. The actions must be legal."""
    state, done = table[0], 0
    for game in range(len(rows)):
        row = rows[game]
        start(state, row.seed)
        for place in range(done, done + lengths[game]):
            row.actions[state.mover] += 1
            act(state, actions[place])
            if state.status != PLAYING:
                _end_round(state, row)
        done += lengths[game]
        if row.forfeit != NOBODY:
            forfeit_round(state, row.forfeit)
            _end_round(state, row)
        row.ending, row.winners = episode_status(state), episode_winners(state)
