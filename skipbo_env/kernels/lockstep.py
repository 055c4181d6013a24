"""The batch's step: one action in every game, shared between any number of threads."""

import numpy as np

from skipbo_env._numba.memory import atomic_add, copy_record
from skipbo_env.kernels.actions import is_legal, write_mask
from skipbo_env.kernels.generator import Word, derive
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.match import advance, episode_status, start
from skipbo_env.kernels.rewards import WIN, earned
from skipbo_env.kernels.state import (
    CUT_OFF,
    PLAYING,
    Array,
    State,
    States,
    prefetch_counters,
    prefetch_table,
)
from skipbo_env.observations import planes

CHUNK = 64  # games that a thread takes at a time
# The counters that the threads of one step share, a cache line apart.
TO_CHECK, CHECKED, TO_STEP, STEPPED, ILLEGAL, ENDED, COUNTERS = range(0, 56, 8)


@inline_kernel
def episode_seed(batch_seed: Word, game: int, episode: int) -> Word:
    """The very first is the batch's own seed, so a batch of one deals as `Game` does."""
    if game == 0 and episode == 0:
        return np.uint64(batch_seed)
    return derive(derive(batch_seed, game), episode) >> np.uint64(1)


@inline_kernel
def _step_game(state: State, action: int, reward: int, rewards: Array) -> None:
    if reward == WIN:  # nothing is earned before the end
        advance(state, action)
        for seat in range(len(rewards)):
            rewards[seat] = 0.0 if state.status == PLAYING else earned(state, seat, reward)
        return
    for seat in range(len(rewards)):
        rewards[seat] = earned(state, seat, reward)
    advance(state, action)
    for seat in range(len(rewards)):
        rewards[seat] = np.float32(earned(state, seat, reward)) - rewards[seat]


@kernel
def _wait(counters: Array, counter: int, count: int) -> None:
    while atomic_add(counters, counter, 0) < count:
        pass


@inline_kernel
def _all_legal(counters: Array, states: States, actions: Array) -> bool:
    count = len(states)
    first = atomic_add(counters, TO_CHECK, CHUNK)
    while first < count:
        for game in range(first, min(first + CHUNK, count)):
            prefetch_counters(states[min(game + 8, count - 1)])
            if not is_legal(states[game], actions[game]):
                atomic_add(counters, ILLEGAL, 1)
        atomic_add(counters, CHECKED, CHUNK)
        first = atomic_add(counters, TO_CHECK, CHUNK)
    _wait(counters, CHECKED, count)
    return atomic_add(counters, ILLEGAL, 0) == 0


@inline_kernel
def _next_chunk(counters: Array, count: int, is_caller: bool) -> int:
    """Helpers leave the last chunks, and so have let go of the GIL when the caller needs it."""
    if not is_caller and atomic_add(counters, TO_STEP, 0) >= count - 2 * CHUNK:
        return count
    return atomic_add(counters, TO_STEP, CHUNK)


@kernel
def step(
    is_caller: bool,
    counters: Array,
    states: States,
    actions: Array,
    reward: int,
    seed: Array,
    episodes: Array,
    ended_states: States,
    ended_games: Array,
    observations: Array,
    masks: Array,
    players: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
) -> None:
    """Check every action, and if all are legal, step every game and restart those that end.

    Each thread calls this with the same arrays and takes chunks until none is left. So the
    caller never waits for a thread to wake, which can take as long as the step. The `planes` are
    written here, while a game is in the cache, unless `observations` has no columns.
    """
    if not _all_legal(counters, states, actions):
        return
    count = len(states)
    first = _next_chunk(counters, count, is_caller)
    while first < count:
        end = min(first + CHUNK, count)
        for game in range(first, end):
            prefetch_counters(states[min(game + 8, count - 1)])
            prefetch_table(states[min(game + 4, count - 1)])
            state = states[game]
            _step_game(state, actions[game], reward, rewards[game])
            terminated[game] = truncated[game] = False
            if state.status != PLAYING:
                truncated[game] = episode_status(state) == CUT_OFF
                terminated[game] = not truncated[game]
                place = atomic_add(counters, ENDED, 1)
                copy_record(ended_states[place], state)
                ended_games[place] = game
                episodes[game] += 1
                start(state, episode_seed(seed[0], game, episodes[game]))
        for game in range(first, end):
            state = states[game]
            players[game] = state.mover
            write_mask(state, state.mover, masks[game])
            if observations.shape[1] > 0:
                planes.write(state, state.mover, observations[game])
        atomic_add(counters, STEPPED, CHUNK)
        first = _next_chunk(counters, count, is_caller)
    if is_caller:
        _wait(counters, STEPPED, count)


@kernel
def restart(states: States, games: Array, seed: Array, episodes: Array) -> None:
    for game in games:
        episodes[game] += 1
        start(states[game], episode_seed(seed[0], game, episodes[game]))
