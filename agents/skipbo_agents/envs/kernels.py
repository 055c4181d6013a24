"""The learner's side of a batch. `seats` holds the learner's seat in each game."""

from skipbo_env.kernels.actions import is_legal
from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.match import advance, episode_status
from skipbo_env.kernels.rewards import earned
from skipbo_env.kernels.state import CUT_OFF, PLAYING, Array, States

LEARNER = -1  # in a lineup, in place of an opponent's number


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
def find_due(states: States, lineup: Array, due: Array) -> int:
    """Write which opponent is to move in each game. Return the lowest of them, or LEARNER."""
    lowest = LEARNER
    for game in range(len(states)):
        state = states[game]
        due[game] = lineup[game, state.mover] if state.status == PLAYING else LEARNER
        if due[game] != LEARNER and (lowest == LEARNER or due[game] < lowest):
            lowest = due[game]
    return lowest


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
    """Pay the learner all that it has earned since its last pay, on anybody's move."""
    for game in range(len(states)):
        state = states[game]
        total = earned(state, seats[game], reward)
        rewards[game], paid[game] = total - paid[game], total
        truncated[game] = episode_status(state) == CUT_OFF
        terminated[game] = state.status != PLAYING and not truncated[game]
