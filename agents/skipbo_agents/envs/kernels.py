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
