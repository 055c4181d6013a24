"""Loops over chosen games of an array of states. `games` holds their indices."""

from skipbo_env._numba.memory import copy_record
from skipbo_env.kernels import actions, match, rewards
from skipbo_env.kernels.actions import NO_ACTION as NO_ACTION  # leaves a game alone
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import MAX_CARDS, PLAYING, Array, State, States

MAX_PLAN = MAX_CARDS + 1  # actions that one game may add to a log at once


@kernel
def start(states: States, games: Array, seeds: Array) -> None:
    for i in range(len(games)):
        match.start(states[games[i]], seeds[i])


@kernel
def scatter(states: States, games: Array, given: States) -> None:
    """`given` has a state for each game, or one for all."""
    for i in range(len(games)):
        copy_record(states[games[i]], given[min(i, len(given) - 1)])


@kernel
def step(states: States, chosen: Array) -> int:
    """Make every game's action and return -1, or return the first game with an illegal one."""
    for game in range(len(states)):
        if chosen[game] != NO_ACTION and not actions.is_legal(states[game], chosen[game]):
            return game
    for game in range(len(states)):
        if chosen[game] != NO_ACTION:
            match.advance(states[game], chosen[game])
    return -1


@inline_kernel
def advance_and_log(state: State, action: int, game: int, lengths: Array, log: Array) -> None:
    """A log without columns keeps nothing. One with them must have room."""
    if log.shape[1] > 0:
        log[game, lengths[game]] = action
        lengths[game] += 1
    match.advance(state, action)


@kernel
def advance_if_legal(states: States, game: int, action: int, lengths: Array, log: Array) -> bool:
    legal = actions.is_legal(states[game], action)
    if legal:
        advance_and_log(states[game], action, game, lengths, log)
    return legal


@kernel
def advance_legal(
    states: States, games: Array, chosen: Array, lengths: Array, log: Array, refused: Array
) -> int:
    """Make the legal actions. List the places of the others in `refused`, and count them."""
    count = 0
    for i in range(len(games)):
        if not advance_if_legal(states, games[i], chosen[i], lengths, log):
            refused[count] = i
            count += 1
    return count


@kernel
def list_due(states: States, seated: Array, out: Array) -> int:
    """List the games whose mover is `seated[game, seat]`, and count them."""
    count = 0
    for game in range(len(states)):
        if states[game].status == PLAYING and seated[game, states[game].mover]:
            out[count] = game
            count += 1
    return count


@kernel
def forfeit(states: States, games: Array) -> None:
    for game in games:
        state = states[game]
        if state.status == PLAYING:
            match.forfeit_round(state, state.mover)
            if state.is_match:
                match.finish_round(state)


@kernel
def write_masks(states: States, games: Array, masks: Array) -> None:
    for i in range(len(games)):
        actions.write_mask(states[games[i]], states[games[i]].mover, masks[i])


@kernel
def write_earned(states: States, games: Array, reward: int, out: Array) -> None:
    for i in range(len(games)):
        for seat in range(out.shape[1]):
            out[i, seat] = rewards.earned(states[games[i]], seat, reward)
