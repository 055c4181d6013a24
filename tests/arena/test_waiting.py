"""Agents that wait play side by side, and any agent may leave notes."""

import asyncio
import random

import gymnasium
import numpy as np
import pytest
from arena_bots import Waiting, first_move, spec

from skipbo_agents import evaluate, tournament
from skipbo_agents.errors import ServerError
from skipbo_env import Game, Rules, SkipBoError, read_records

pytestmark = pytest.mark.usefixtures("few_pictures")

SHORT = Rules(stock_size=2)


def test_the_games_and_their_order_do_not_depend_on_the_concurrency(tmp_path):
    for agent, count in ((Waiting(), 1), (Waiting(), 3), (spec("Waiting"), 5)):
        out = tmp_path / str(count)
        evaluate({"it": agent, "ppo": "ppo"}, 8, rules=SHORT, concurrency=count, out=out)
        for name in ("games.csv", "records.jsonl"):
            assert (out / name).read_bytes() == (tmp_path / "1" / name).read_bytes()
    record = next(read_records(tmp_path / "5/records.jsonl"))
    assert (record.forfeit, record.notes["moves"]["0"]) == (None, {"turn": 0, "worth": [0.5]})


def test_nor_do_those_of_a_rival_that_uses_the_global_generator():
    def rival(view):
        return random.choice(view.moves[:2])

    one, several = (evaluate([Waiting(), rival], 4, rules=SHORT, concurrency=n) for n in (1, 2))
    assert list(one.rows()) == list(several.rows())


def test_so_many_games_wait_at_once_and_no_more():
    waiting, most = set(), []

    async def act(view):
        waiting.add(view)
        most.append(len(waiting))
        await asyncio.sleep(0.001)
        while max(most) < 6:
            await asyncio.sleep(0.001)
        waiting.discard(view)
        return view.moves[0]

    assert evaluate([act, "greedy"], 20, rules=SHORT, concurrency=6).agents[0].forfeits == 0
    assert max(most) == 6


def test_one_game_that_waits_too_long_costs_no_other():
    result = tournament([spec("Waiting(0)")], 4, rules=SHORT, concurrency=4, move_time=0.5)
    assert result.pairings[0].agents[0].forfeit_causes == {"timeout": 2}


def test_a_failing_server_stops_the_run_and_no_finished_game_is_played_twice(tmp_path):
    async def act(view):
        asked.append(view)
        if broken and view == opening:  # the first game waits until the other five are over
            while not spool.exists() or spool.read_text().count("\n") < 5:
                await asyncio.sleep(0.01)
            raise ServerError("the server is down")
        return view.moves[0]

    whole = evaluate({"a": first_move, "b": "greedy"}, 6, rules=SHORT)
    opening, spool = Game(SHORT, next(whole.rows())["seed"]).view(0), tmp_path / "unsaved.jsonl"
    options = {"rules": SHORT, "concurrency": 6, "out": tmp_path, "resume": True}
    asked, broken = [], True
    with pytest.raises(ServerError, match="is down"):
        evaluate({"a": act, "b": "greedy"}, 6, **options)
    broken = False
    assert evaluate({"a": act, "b": "greedy"}, 6, **options) == whole
    assert len(asked) == whole.agents[0].actions + 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"concurrency": 4}, "needs an agent that takes several games"),
        ({"concurrency": 4, "workers": 2}, "give one of them"),
        ({"launcher": "nice"}, "none of these agents is one"),
        ({"replay": False}, "add --resume"),
    ],
)
def test_an_option_that_can_have_no_effect_is_refused(options, message):
    with pytest.raises(SkipBoError, match=message):
        evaluate(["greedy", "greedy"], 2, **options)


def test_such_an_agent_is_an_opponent_in_an_environment_even_within_a_running_loop():
    async def observed(opponent):
        env = gymnasium.make("SkipBo-v0", opponents=opponent)
        info = env.reset(seed=0)[1]
        for _ in range(10):
            observation, *_, info = env.step(info["action_mask"].argmax())
        return observation

    async def act(view):
        return view.moves[0], "a note"

    assert np.array_equal(asyncio.run(observed(act)), asyncio.run(observed(first_move)))
