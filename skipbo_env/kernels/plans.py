"""The loops in which a compiled bot plans, and moves."""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from skipbo_env._numba.pointers import compile_for, function_pointer, signature
from skipbo_env.kernels.actions import FIRST_DISCARD, is_legal
from skipbo_env.kernels.generator import Word, derive
from skipbo_env.kernels.jit import allocating_kernel, kernel
from skipbo_env.kernels.many import MAX_PLAN, NO_ACTION, advance_and_log
from skipbo_env.kernels.state import PLAYING, STATE, Array, State, States
from skipbo_env.kernels.views import redact

# A compiled bot is `plan(view, parameters, seed, out) -> count`. It writes one or more actions of
# its turn, and stops where a hidden card would show. `seed` is new for each call.
Plan = Callable[[State, Array, Word, Array], int]
PLAN_SIGNATURE = signature("i8", STATE, ("f4", 1), "u8", ("i1", 1))
ALL_LEGAL = -1

_compiling = threading.Lock()  # a second thread must not compile a loop that the first has closed


@kernel
def decision_seed(view: State, seed: Word) -> Word:
    """An agent's seed for one decision. It follows from its own seed and public counters."""
    return derive(derive(seed, view.round), view.turn << 8 | view.history_end)


@kernel
def write_decision_seeds(states: States, games: Array, seeds: Array, out: Array) -> None:
    """For the mover of each game. `seeds` is by game and seat."""
    for i in range(len(games)):
        state = states[games[i]]
        out[i] = decision_seed(state, seeds[games[i], state.mover])


@allocating_kernel
def _play(
    plan: Plan,
    parameters: Array,
    states: States,
    games: Array,
    seated: Array,
    seeds: Array,
    lengths: Array,
    log: Array,
) -> int:
    view, planned = np.empty(1, STATE), np.full(MAX_PLAN, NO_ACTION, np.int8)
    for i in range(len(games)):
        game = games[i]
        state = states[game]
        while state.status == PLAYING and seated[game, state.mover]:
            if log.shape[1] > 0 and lengths[game] + MAX_PLAN > log.shape[1]:
                break
            redact(view[0], state, state.mover)
            seed, played = decision_seed(state, seeds[game, state.mover]), state.round
            count = plan(view[0], parameters, seed, planned)
            for place in range(max(count, 1)):
                if not (1 <= count <= MAX_PLAN and is_legal(state, planned[place])):
                    return i
                advance_and_log(state, planned[place], game, lengths, log)
                turn_ended = planned[place] >= FIRST_DISCARD
                if turn_ended or state.status != PLAYING or state.round != played:
                    break
    return ALL_LEGAL


@allocating_kernel
def _advise(plan: Plan, parameters: Array, states: States, seeds: Array, out: Array) -> None:
    view = np.empty(1, STATE)
    for game in range(len(states)):
        state, count = states[game], 0
        if state.status == PLAYING:
            redact(view[0], state, state.mover)
            count = plan(view[0], parameters, decision_seed(state, seeds[game]), out[game])
        out[game, count:] = NO_ACTION


@cache
def plan_pointer(plan: Plan) -> Any:
    """A plan as the loops take it. Given the kernel itself, each call would look this up again."""
    return function_pointer(plan, PLAN_SIGNATURE)


@cache
def _taking_a_bot(loop: Any, *others: Any) -> Callable[..., Any]:
    """Compile a loop for any bot. Typed by the bot itself, it would miss the cache every time."""
    return compile_for(loop, PLAN_SIGNATURE, ("f4", 1), (STATE, 1), *others)


@cache
def play_loop() -> Callable[..., int]:
    """A bot plays the seats where `seated[game, seat]`, until it is another's move or the end.

    If `log` has columns it adds the actions there, and leaves a game whose row is nearly full.
    What a plan holds beyond the end of the turn is dropped. At an illegal action the loop returns
    that game's place in `games`; else it returns ALL_LEGAL.
    """
    with _compiling:
        return _taking_a_bot(_play, ("i8", 1), ("?", 2), ("u8", 2), ("i8", 1), ("i1", 2))


@cache
def advise_loop() -> Callable[..., None]:
    """A bot's plan for each game or view, in a row of MAX_PLAN that is filled up with NO_ACTION."""
    with _compiling:
        return _taking_a_bot(_advise, ("u8", 1), ("i1", 2))
