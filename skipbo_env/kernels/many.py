"""Loops over chosen games of an array of states. `games` holds their indices."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from skipbo_env._numba.memory import copy_record
from skipbo_env._numba.pointers import compile_for, function_pointer, signature
from skipbo_env.kernels import actions, match, rewards, views
from skipbo_env.kernels.generator import Word, derive
from skipbo_env.kernels.jit import allocating_kernel, kernel
from skipbo_env.kernels.state import MAX_CARDS, PLAYING, STATE, Array, State, States
from skipbo_env.kernels.views import redact

NO_ACTION = -1  # for a game that is to be left alone

# A compiled bot is `plan(view, parameters, seed, out) -> count`. It writes one or more actions of
# its turn, and stops where a hidden card would show. `seed` is new for each call.
Plan = Callable[[State, Array, Word, Array], int]
MAX_PLAN = MAX_CARDS + 1
PLAN_SIGNATURE = signature("i8", STATE, ("f4", 1), "u8", ("i1", 1))


@kernel
def start(states: States, games: Array, seeds: Array) -> None:
    for i in range(len(games)):
        match.start(states[games[i]], seeds[i])


@kernel
def gather(states: States, games: Array, out: States) -> None:
    for i in range(len(games)):
        copy_record(out[i], states[games[i]])


@kernel
def scatter(states: States, games: Array, given: States) -> None:
    """`given` has a state for each game, or one for all."""
    for i in range(len(games)):
        copy_record(states[games[i]], given[min(i, len(given) - 1)])


@allocating_kernel
def sample(states: States, seats: Array, repeats: int, seed: Word, out: States) -> None:
    view = np.empty(1, STATE)
    for game in range(len(states)):
        redact(view[0], states[game], seats[game])
        for row in range(game * repeats, (game + 1) * repeats):
            views.sample(out[row], view[0], derive(seed, row))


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


@kernel
def first_illegal(states: States, games: Array, chosen: Array) -> int:
    for i in range(len(games)):
        if not actions.is_legal(states[games[i]], chosen[i]):
            return i
    return -1


@kernel
def advance(states: States, games: Array, chosen: Array) -> None:
    for i in range(len(games)):
        match.advance(states[games[i]], chosen[i])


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


@kernel
def decision_seed(view: State, seed: Word) -> Word:
    """A bot's seed for one decision. It follows from the bot's own seed and public counters."""
    return derive(derive(seed, view.round), view.turn << 8 | view.history_end)


@allocating_kernel
def _play(
    plan: Plan,
    parameters: Array,
    states: States,
    seated: Array,
    seeds: Array,
    counts: Array,
    log: Array,
) -> None:
    view, planned = np.empty(1, STATE), np.empty(MAX_PLAN, np.int8)
    for game in range(len(states)):
        state = states[game]
        while state.status == PLAYING and seated[game, state.mover]:
            if log.shape[1] > 0 and counts[game].sum() + MAX_PLAN > log.shape[1]:
                break
            seat = state.mover
            redact(view[0], state, seat)
            seed = decision_seed(view[0], seeds[game, seat])
            for i in range(plan(view[0], parameters, seed, planned)):
                if log.shape[1] > 0:
                    log[game, counts[game].sum()] = planned[i]
                counts[game, seat] += 1
                match.advance(state, planned[i])


@allocating_kernel
def _advise(plan: Plan, parameters: Array, states: States, seeds: Array, out: Array) -> None:
    view, planned = np.empty(1, STATE), np.empty(MAX_PLAN, np.int8)
    for game in range(len(states)):
        out[game] = -1
        if states[game].status == PLAYING:
            redact(view[0], states[game], states[game].mover)
            plan(view[0], parameters, decision_seed(view[0], seeds[game]), planned)
            out[game] = planned[0]


@cache
def plan_pointer(plan: Plan) -> Any:
    """A plan as the loops take it. Given the kernel itself, each call would look this up again."""
    return function_pointer(plan, PLAN_SIGNATURE)


def _taking_a_bot(loop: Any, *others: Any) -> Callable[..., Any]:
    """Compile a loop for any bot. Typed by the bot itself, it would miss the cache every time."""
    return compile_for(loop, PLAN_SIGNATURE, ("f4", 1), (STATE, 1), *others)


@cache
def play_loop() -> Callable[..., None]:
    """A bot plays the seats where `seated[game, seat]`, until it is another's move or the end.

    It adds its actions to `counts[game, seat]`. If `log` has columns it writes them there too, and
    leaves a game whose row is nearly full.
    """
    return _taking_a_bot(_play, ("?", 2), ("u8", 2), ("i8", 2), ("i1", 2))


@cache
def advise_loop() -> Callable[..., None]:
    """A bot's next action in each game, or -1 in one that is over."""
    return _taking_a_bot(_advise, ("u8", 1), ("i8", 1))
