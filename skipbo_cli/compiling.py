"""Compiles every kernel, by using each part of the library briefly.

Processes share the parts. Where two need the same kernel, the cache lets one wait for the other.
"""

import io
from collections.abc import Callable
from contextlib import redirect_stderr, suppress
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium
import numpy as np

import skipbo_agents
from skipbo_agents.execution import in_worker, open_pool
from skipbo_agents.execution.pool import as_they_end
from skipbo_agents.plane_network.inputs import arrange
from skipbo_agents.shipped import SHIPPED
from skipbo_env import (
    BatchEnv,
    Game,
    GameBatch,
    IllegalMoveError,
    Match,
    Record,
    Rules,
    SkipBoError,
    View,
    env,
)
from skipbo_env.base.extras import require
from skipbo_env.kernels.actions import PASS
from skipbo_env.kernels.jit import save_failures
from skipbo_env.observations import OBSERVATIONS

_RULES = Rules(stock_size=2, target=2)


def _played() -> Record:
    game, bot, actions = Game(_RULES, 0), skipbo_agents.load("planner"), []
    while not game.is_over:
        actions.append(int(bot.act(game.view(game.current_player))))
        game.step(actions[-1])
    return Record(_RULES, actions, seed=0)


def _game() -> None:
    match = Match(_RULES, 0)
    match.step(match.legal_actions()[-1])
    view = Match.from_dict(match.to_dict()).view(1)
    view.after(view.moves[-1]).sample_game(0)
    View.from_dict(view.to_dict()).sample_games(1, seed=0)
    _ = str(view), view.key, hash(view), view.unseen_counts, view.history
    match.forfeit(0)
    match.to_dict()


def _environments() -> None:
    table, batch = env(_RULES, reward="progress"), BatchEnv(2, 0, rules=_RULES)
    table.reset(seed=0)
    table.step(table.last()[0]["action_mask"].argmax())
    table.state()
    batch.step(batch.reset().action_mask.argmax(axis=1))
    single = gymnasium.make("SkipBo-v0", rules=_RULES)
    single.step(single.reset(seed=0)[1]["action_mask"].argmax())
    single.step(PASS)  # a forfeit
    vector = gymnasium.make_vec("SkipBo-v0", 2, rules=_RULES)
    vector.step(vector.reset(seed=0)[1]["action_mask"].argmax(axis=1))


def _observation(name: str) -> None:
    batch = BatchEnv(2, 0, rules=_RULES, observation=name)
    batch.step(batch.reset().action_mask.argmax(axis=1))
    batch.games().observe(name)


def _search() -> None:
    games = GameBatch.deal(2, seed=0, rules=_RULES)
    games[[0]] = games[[1]]
    games.sample(seed=0, hands=games.hands).view_keys()
    games.sample(seed=0).returns()
    arrange(games.observe(), games.action_mask)
    with suppress(IllegalMoveError):
        games.step([PASS, PASS])
    games.step(games.action_mask.argmax(axis=1))
    list(skipbo_agents.dataset([_played()]))
    turns = skipbo_agents.turns(games)
    _ = turns.observe(), turns.observe("features"), turns.returns(), turns.moves(0)
    turns.play(turns.best(np.zeros(len(turns.row))))


def _agent(name: str) -> None:
    agent, games = skipbo_agents.load(name), GameBatch.deal(1, seed=0, rules=_RULES)
    agent.act(games.view(0, 0))
    for method in ("advise", "rollout", "value"):
        if hasattr(agent, method):
            getattr(agent, method)(games)
    skipbo_agents.evaluate([name, lambda view: view.moves[0]], 2, rules=_RULES)


def _coach() -> None:
    skipbo_agents.analyse(_played())
    skipbo_agents.analyse(Match(_RULES, 0).view(1))


def _programs() -> None:
    skipbo_agents.evaluate([_Batched(), "greedy"], 2, rules=_RULES, move_time=600)


class _Batched:
    observation = "planes"

    def act_batch(self, observations: Any, masks: Any) -> Any:
        return masks.argmax(axis=1)


def _luck() -> None:
    for match in (False, True):
        skipbo_agents.evaluate(["greedy", "greedy"], 2, rules=_RULES, match=match, luck=True)


def _training(recipe: str, **changes: Any) -> None:
    from skipbo_train import train

    brief = {"steps": 1, "threads": 1, "rules.stock_size": 2, "evaluation.games": 1}
    with TemporaryDirectory() as folder:
        train(recipe, folder, brief | changes, quiet=True)


def _ppo() -> None:
    try:
        require("train")
    except SkipBoError:
        return  # without the extra, nothing can use these kernels
    _training("quick", n_envs=2, n_steps=2)


# The longest come first, so that no core is left waiting at the end.
PARTS: dict[str, Callable[[], None]] = {
    "champion, level 2": partial(_agent, "champion(level=2)"),
    **{f"the {name} observation": partial(_observation, name) for name in OBSERVATIONS},
    "the game": _game,
    "the environments": _environments,
    "search": _search,
    **{name: partial(_agent, name) for name in reversed(SHIPPED)},
    "the value learner": partial(_training, "value"),
    "the coach": _coach,
    "luck": _luck,
    "programs": _programs,
    "PPO": _ppo,
}


def compile_parts(workers: int, report: Callable[..., None]) -> None:
    with open_pool(min(workers, len(PARTS))) as pool:
        futures = {pool.submit(in_worker, {}, compile_part, name): name for name in PARTS}
        for done, future in enumerate(as_they_end(futures), 1):
            future.result()
            report(done, note=f"{futures[future]} is done")


def compile_part(name: str) -> None:
    with redirect_stderr(io.StringIO()):  # each process would say that it compiles
        PARTS[name]()
    for problem in save_failures:
        raise SkipBoError(problem)
