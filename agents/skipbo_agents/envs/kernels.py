"""The learner's side of a batch. `seats` holds the learner's seat in each game."""

from typing import Any

import numpy as np

from skipbo_env.kernels.actions import is_legal, write_mask
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.match import advance, episode_status
from skipbo_env.kernels.rewards import earned
from skipbo_env.kernels.state import CUT_OFF, PLAYING, Array, State, States
from skipbo_env.observations import planes

LEARNER = -1  # in a lineup, in place of an opponent's number
NO_MOVE = -1  # in place of the learner's action
GOES_ON, TERMINATED, TRUNCATED, REFUSED = range(-4, 0)  # a step's outcomes, which no seat equals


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
def _settle(state: State, seat: int, reward: int, paid: Array, game: int) -> tuple[Any, int]:
    """Pay the learner all that it has earned since its last pay, on anybody's move."""
    total = earned(state, seat, reward)
    pay, paid[game] = np.float32(total - paid[game]), total
    if episode_status(state) == CUT_OFF:
        return pay, TRUNCATED
    return pay, GOES_ON if state.status == PLAYING else TERMINATED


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
        rewards[game], outcome = _settle(states[game], seats[game], reward, paid, game)
        terminated[game], truncated[game] = outcome == TERMINATED, outcome == TRUNCATED


@kernel
def step_one(
    states: States, seat: int, action: int, reward: int, paid: Array, seen: Array, mask: Array
) -> tuple[Any, int]:
    """Move. Return the seat of an opponent who is then to move, or else the pay and the outcome,
    with the mask and any `planes` written."""
    state = states[0]
    if action != NO_MOVE:
        if not is_legal(state, action):
            return np.float32(0), REFUSED
        advance(state, action)
    if state.status == PLAYING and state.mover != seat:
        return np.float32(0), int(state.mover)
    write_mask(state, seat, mask)
    if len(seen):
        planes.write(state, seat, seen)
    return _settle(state, seat, reward, paid, 0)
