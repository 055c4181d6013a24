"""The learner's side of a batch. `seats` holds the learner's seat in each game."""

from typing import Any

import numpy as np

from skipbo_env.kernels.actions import is_legal
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.match import advance, episode_status
from skipbo_env.kernels.rewards import earned
from skipbo_env.kernels.state import CUT_OFF, PLAYING, Array, State, States

LEARNER = -1  # in a lineup, in place of an opponent's number
REFUSED, OTHERS_TO_MOVE, MADE = range(3)


@kernel
def mark_illegal(states: States, actions: Array, illegal: Array) -> int:
    """Flag and count the illegal actions. A game that is over ignores its action."""
    count = 0
    for game in range(len(states)):
        illegal[game] = states[game].status == PLAYING and not is_legal(states[game], actions[game])
        count += illegal[game]
    return count


@kernel
def move(states: States, actions: Array) -> None:
    for game in range(len(states)):
        if states[game].status == PLAYING:
            advance(states[game], actions[game])


@kernel
def move_one(states: States, seat: int, action: int) -> int:
    state = states[0]
    if not is_legal(state, action):
        return REFUSED
    advance(state, action)
    return OTHERS_TO_MOVE if state.status == PLAYING and state.mover != seat else MADE


@kernel
def list_next(states: States, lineup: Array, due: Array) -> tuple[int, int]:
    """List the games of the lowest opponent who is to move. Return it, or LEARNER, and a count."""
    lowest, count = LEARNER, 0
    for game in range(len(states)):
        state = states[game]
        mover = lineup[game, state.mover] if state.status == PLAYING else LEARNER
        if mover != LEARNER and (lowest == LEARNER or mover <= lowest):
            count = count + 1 if mover == lowest else 1
            lowest, due[count - 1] = mover, game
    return lowest, count


@inline_kernel
def _settle(state: State, seat: int, reward: int, paid: Array, game: int) -> tuple[Any, bool, bool]:
    """Pay the learner all that it has earned since its last pay, on anybody's move."""
    total, truncated = earned(state, seat, reward), episode_status(state) == CUT_OFF
    pay, paid[game] = np.float32(total - paid[game]), total
    return pay, state.status != PLAYING and not truncated, truncated


@kernel
def settle_one(states: States, seat: int, reward: int, paid: Array) -> tuple[float, bool, bool]:
    return _settle(states[0], seat, reward, paid, 0)


@kernel
def settle(
    states: States,
    seats: Array,
    reward: int,
    paid: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
) -> None:
    for game in range(len(states)):
        settled = _settle(states[game], seats[game], reward, paid, game)
        rewards[game], terminated[game], truncated[game] = settled
