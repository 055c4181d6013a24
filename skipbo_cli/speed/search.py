"""What a search pays for 1,024 games, beside one step of a `BatchEnv` of that size."""

from collections.abc import Callable
from functools import cache

import numpy as np

import skipbo_agents
from skipbo_agents.bots.greedy import Greedy
from skipbo_cli.speed.stepping import GAMES, replaying_batch, script_for
from skipbo_cli.speed.timing import Reading, Work, rates
from skipbo_env import BatchEnv, GameBatch

_CALLS = 20  # in one piece of work


@cache
def _games_in_play() -> GameBatch:
    """Rounds at every stage, as a batch that restarts holds them after a while."""
    batch = BatchEnv(GAMES, seed=0)
    batch.reset()
    for actions in script_for(GAMES):
        batch.step(actions)
    return batch.games()


def _microseconds_a_call(work: Work, seconds: float) -> Reading:
    calls, steps = rates(seconds, work, replaying_batch(GAMES))
    return Reading(1e6 / calls, 1e6 * GAMES / steps)


def _repeating(call: Callable[[], GameBatch]) -> Work:
    def work() -> int:
        for _ in range(_CALLS):
            _held = call()  # until the next one is made, as in a user's loop
        return _CALLS

    return work


def copy(seconds: float) -> Reading:
    games, rows = _games_in_play(), np.random.default_rng(0).integers(GAMES, size=GAMES)
    return _microseconds_a_call(_repeating(lambda: games[rows]), seconds)


def sample(seconds: float) -> Reading:
    games = _games_in_play()
    return _microseconds_a_call(_repeating(lambda: games.sample(seed=0)), seconds)


def step(seconds: float) -> Reading:
    """From the deal until the first round ends, so that every row moves in every step."""
    dealt, greedy, script = GameBatch.deal(GAMES, seed=0), Greedy(), []
    recorder = dealt.copy()
    while not recorder.is_over.any():
        script.append(greedy.advise(recorder))
        recorder.step(script[-1])

    def work() -> int:
        games = dealt.copy()
        for actions in script:
            games.step(actions)
            _held = games.observe(), games.action_mask
        return len(script)

    return _microseconds_a_call(work, seconds)


def turns(seconds: float) -> Reading:
    """Options listed and observed, beside the games that a `BatchEnv` steps in that time."""
    games = _games_in_play()
    options, steps = rates(
        seconds, lambda: len(skipbo_agents.turns(games).observe()), replaying_batch(GAMES)
    )
    return Reading(options, steps)
