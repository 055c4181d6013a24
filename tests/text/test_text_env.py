import runpy
import socket
import threading
from pathlib import Path

import gymnasium
import pytest
import uvicorn
from gymnasium.utils.env_checker import check_env
from mock_model import plan_for

from skipbo_env import IllegalMoveError, Rules, SkipBoError
from skipbo_env.text import describe, parse_reply


def make(**options):
    return gymnasium.make("SkipBoText-v0", **options)


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    check_env(make().unwrapped)


@pytest.mark.parametrize(
    "options",
    [{}, {"players": 3, "reward": "progress", "opponents": "random"}, {"match": True, "target": 9}],
)
def test_it_has_the_deals_and_rewards_of_the_plain_environment(options):
    options |= {"stock_size": 6}
    text, plain = make(**options), gymnasium.make("SkipBo-v0", **options)
    for seed in (3, None):
        (table, info), _ = text.reset(seed=seed), plain.reset(seed=seed)
        rules, over = table.rpartition("\n\n")[0], False
        while not over:
            assert table.endswith(describe(plain.game.view(plain.seat)))
            assert table in text.observation_space
            reply = plan_for(f"{rules}\n{table}")
            table, reward, over, _, info = text.step(reply)
            steps = [plain.step(move) for move in parse_reply(reply)]
            assert (reward, over) == (pytest.approx(sum(s[1] for s in steps)), steps[-1][2])
        assert info["is_success"] == steps[-1][4]["is_success"]


@pytest.mark.filterwarnings("ignore:.*forfeits this game")
@pytest.mark.parametrize("options", [{}, {"match": True}, {"players": 4, "reward": "progress"}])
@pytest.mark.parametrize("retries", [0, 1, 2])
def test_a_bad_reply_gets_its_reason_and_then_forfeits(retries, options):
    env, plain = make(retries=retries, **options), gymnasium.make("SkipBo-v0", **options)
    table = env.reset(seed=0)[0].rpartition("\n\n")[2]
    for _ in range(retries):
        said, *outcome, info = env.step("MOVES: 你好")
        assert (*outcome, info["bad_reply"]) == (0, False, False, True)
        assert "is not one move" in said
        assert said.endswith(table)
        assert said in env.observation_space
    plain.reset(seed=0)
    said, *outcome, _ = env.step("")
    assert tuple(outcome) == plain.step(104)[1:4]
    assert outcome[0] < 0
    assert said.startswith("You forfeit: the reply is empty")


def test_each_question_has_its_own_retry():
    env = make(illegal="raise")
    prompt, _ = env.reset(seed=0)
    for reply in ("?", plan_for(prompt), "?"):
        assert not env.step(reply)[2]
    with pytest.raises(IllegalMoveError, match="no MOVES: line"):
        env.step("?")


def test_options_take_effect_or_are_refused():
    assert "Legal now" not in make(legal_moves=False).reset()[0]
    with pytest.raises(SkipBoError, match="leave out observation"):
        make(observation="planes")


@pytest.mark.examples
def test_openenvs_own_client_plays_the_seeds_game():
    from openenv import GenericEnvClient

    example = runpy.run_path(str(Path(__file__).parents[2] / "train/examples/openenv_server.py"))
    server = uvicorn.Server(uvicorn.Config(example["app"], log_level="error"))
    listening, local = socket.create_server(("127.0.0.1", 0)), make(rules=Rules.preset("mini"))
    threading.Thread(target=server.run, args=[[listening]], daemon=True).start()
    with GenericEnvClient(base_url=f"http://127.0.0.1:{listening.getsockname()[1]}").sync() as env:
        result = env.reset(seed=5)
        table, _ = local.reset(seed=5)
        assert result.observation["text"] == table
        rules = table.rpartition("\n\n")[0]
        while not result.done:
            reply = plan_for(f"{rules}\n{table}")
            result, (table, reward, *_) = env.step({"reply": reply}), local.step(reply)
            assert (result.observation["text"], result.reward) == (table, reward)
        assert abs(reward) == 1
    server.should_exit = True
