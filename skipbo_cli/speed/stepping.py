"""Steps a second. Actions are recorded first and then replayed, so choosing them is not timed."""

from collections.abc import Callable
from functools import cache
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

import skipbo_agents
from skipbo_agents.bots.greedy import Greedy
from skipbo_cli.speed.timing import Reading, Work, rates
from skipbo_env import BatchEnv, SkipBoError, env
from skipbo_env.base.extras import require
from skipbo_env.kernels.state import Array

GAMES = 1024
BATCH_STEPS = 600  # about two rounds in each game, so that deals take their true share


def beside_connect_four(work: Work, seconds: float) -> Reading:
    try:
        require("bench")
    except SkipBoError as error:
        return Reading(rates(seconds, work)[0], note=f"for connect_four, {error}")
    ours, peer = rates(seconds, work, _connect_four())
    return Reading(ours, peer)


@cache
def _connect_four() -> Work:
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


def aec(seconds: float) -> Reading:
    ours, greedy = env(), Greedy()
    work = _replaying(ours, lambda _: greedy.act(ours.game.view(ours.game.current_player)), 20)
    return beside_connect_four(work, seconds)


def single(seconds: float) -> Reading:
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

    return beside_connect_four(work, seconds)


@cache
def script_for(games: int) -> list[Array]:
    """What `greedy` plays at each step of a batch with seed 0."""
    recorder, greedy, script = BatchEnv(games, seed=0), Greedy(), []
    recorder.reset()
    for _ in range(BATCH_STEPS):
        script.append(greedy.advise(recorder))
        recorder.step(script[-1])
    return script


def replaying_batch(games: int, **options: Any) -> Work:
    batch, script = BatchEnv(games, **options), script_for(games)

    def work() -> int:
        step = batch.reset(seed=0)
        for actions in script:
            step = batch.step(actions)  # held until the next one is made, as in a user's loop
        return len(step.player) * len(script)

    return work


def batch(observation: str, seconds: float) -> Reading:
    return beside_connect_four(replaying_batch(GAMES, observation=observation), seconds)


def threads(seconds: float) -> Reading:
    two, one = rates(seconds, *(replaying_batch(8192, threads=count) for count in (2, 1)))
    return Reading(two, one)


def arena(seconds: float) -> Reading:
    return beside_connect_four(
        lambda: skipbo_agents.evaluate(["greedy", "greedy"], games=10_000).actions, seconds
    )
