"""What is timed. Actions are recorded first and then replayed, so choosing them takes no time."""

import itertools
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

import skipbo_agents
from skipbo_agents.bots.greedy import Greedy
from skipbo_cli.speed.timing import Work
from skipbo_env import BatchEnv, GameBatch, env
from skipbo_env.base.extras import require
from skipbo_env.kernels.state import Array

GAMES = 1024
BATCH_STEPS = 600  # about two rounds in each game, so that deals take their true share


def connect_four() -> Work:
    require("bench")
    generator = np.random.default_rng(0)
    peer = pettingzoo.make("aec", "classic/connect_four-v3")
    return _replaying(peer, lambda mask: generator.choice(mask.nonzero()[0]), episodes=50)


def _replaying(aec: Any, choose: Callable[[Any], Any], episodes: int) -> Work:
    """Whole episodes by `last()` and `step()`. Only the actions count as steps."""
    scripts: list[list[Any]] = [[] for _ in range(episodes)]
    for seed, script in enumerate(scripts):
        aec.reset(seed=seed)
        for _ in aec.agent_iter():
            seen, _, terminated, truncated, _ = aec.last()
            script.append(None if terminated or truncated else int(choose(seen["action_mask"])))
            aec.step(script[-1])
    steps = sum(action is not None for script in scripts for action in script)

    def work() -> int:
        for seed, script in enumerate(scripts):
            aec.reset(seed=seed)
            for action in script:
                aec.last()
                aec.step(action)
        return steps

    return work


def aec() -> Work:
    ours, greedy = env(), Greedy()
    return _replaying(ours, lambda _: greedy.act(ours.game.view(ours.game.current_player)), 20)


def single() -> Work:
    ours: Any = gymnasium.make("SkipBo-v0", opponents="greedy")
    greedy, scripts = Greedy(), [list[int]() for _ in range(10)]
    for seed, script in enumerate(scripts):
        ours.reset(seed=seed)
        while not ours.game.is_over:
            script.append(greedy.act(ours.game.view(ours.seat)))
            ours.step(script[-1])

    def work() -> int:
        for seed, script in enumerate(scripts):
            ours.reset(seed=seed)
            for action in script:
                ours.action_masks()
                ours.step(action)
        return sum(map(len, scripts))

    return work


@cache
def _script_for(games: int) -> list[Array]:
    """What `greedy` plays at each step of a batch with seed 0."""
    recorder, greedy, script = BatchEnv(games, seed=0), Greedy(), []
    recorder.reset()
    for _ in range(BATCH_STEPS):
        script.append(greedy.advise(recorder))
        recorder.step(script[-1])
    return script


def batch(games: int = GAMES, **options: Any) -> Work:
    many, script = BatchEnv(games, **options), _script_for(games)

    def work() -> int:
        step = many.reset(seed=0)
        for actions in script:
            step = many.step(actions)  # held until the next one is made, as in a user's loop
        return len(step.player) * len(script)

    return work


def batch_step() -> Work:
    """The same, counted in calls."""
    work = batch()
    return lambda: work() // GAMES


def _games_in_play() -> GameBatch:
    """Rounds at every stage, as a batch that restarts holds them after a while."""
    many = BatchEnv(GAMES, seed=0)
    many.reset()
    for actions in _script_for(GAMES):
        many.step(actions)
    return many.games()


def _repeating(call: Callable[[], GameBatch], times: int = 20) -> Work:
    def work() -> int:
        for _ in range(times):
            _held = call()  # until the next one is made, as in a user's loop
        return times

    return work


def copy() -> Work:
    games, rows = _games_in_play(), np.random.default_rng(0).integers(GAMES, size=GAMES)
    return _repeating(lambda: games[rows])


def sample() -> Work:
    return _repeating(partial(_games_in_play().sample, seed=0))


def step() -> Work:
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

    return work


def turns() -> Work:
    games = _games_in_play()
    return lambda: len(skipbo_agents.turns(games).observe())


def options(observation: str) -> Work:
    found = skipbo_agents.turns(_games_in_play())
    return lambda: len(found.observe(observation))


def dataset() -> Work:
    return lambda: sum(len(chunk.actions) for chunk in skipbo_agents.dataset("greedy", 2000))


def arena() -> Work:
    return lambda: skipbo_agents.evaluate(["greedy", "greedy"], games=10_000).actions


def games_of(name: str, games: int) -> Work:
    """Whole games in the arena against `greedy`, whose own time is included."""
    seeds = itertools.count()
    return lambda: skipbo_agents.evaluate([name, "greedy"], games=games, seed=next(seeds)).games
