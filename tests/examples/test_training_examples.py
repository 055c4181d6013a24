"""Each example runs. With `make test-examples`, each must also learn."""

import re
import runpy
import sys
from pathlib import Path

import pytest

import skipbo_agents

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "train" / "examples"
STEPS = {"maskable_ppo": 200_000, "self_play": 120_000, "own_loop": 120_000, "imitation": 100}


@pytest.fixture
def margin_after(tmp_path, monkeypatch, capsys):
    """How many stock cards an example's agent ends ahead of greedy."""

    def evaluate(agents, games, seed, evaluate=skipbo_agents.evaluate):
        return evaluate(agents, games=60, seed=seed, debug=True)

    def run(name, steps):
        monkeypatch.setattr(skipbo_agents, "evaluate", evaluate)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, str(steps)])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return float(re.search(r"Stock margin.*\n\S+ +(\S+)", capsys.readouterr().out)[1])

    return run


@pytest.mark.parametrize("name", STEPS)
def test_after_one_update_an_example_is_far_behind(name, margin_after):
    assert margin_after(name, 1) < -18


@pytest.mark.examples
@pytest.mark.parametrize(("name", "steps"), STEPS.items())
def test_an_example_learns(name, steps, margin_after):
    assert margin_after(name, steps) > -18


def test_the_first_example_is_short_and_is_the_first_in_the_manual():
    code = (EXAMPLES / "maskable_ppo.py").read_text(encoding="utf-8")
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert len(code.splitlines()) <= 20
    shown = re.search(r"```py\n(.*?)```", page, re.DOTALL)
    assert shown[1] == code


@pytest.mark.usefixtures("few_pictures")
def test_the_small_game_example_trains_through_its_stage_and_scores_both_runs(capsys):
    runpy.run_path(str(EXAMPLES / "small_game_first.py"))["main"](steps=20_000, games=20)
    assert capsys.readouterr().out.count("in 20 full games against greedy") == 2
