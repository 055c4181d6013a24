"""Each example runs briefly, and must end far closer to greedy than it does untrained."""

import re
import runpy
import sys

import pytest
from training_helpers import ROOT

EXAMPLES = ROOT / "train" / "examples"


@pytest.mark.parametrize(
    ("name", "steps"),
    {
        "maskable_ppo": 200_000,
        "self_play": 70_000,
        "own_loop": 130_000,
        "plane_policy": 330_000,
    }.items(),
)
def test_an_example_learns(name, steps, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, str(steps)])
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    margin = re.search(r"Stock margin.*\n\S+ +(\S+)", capsys.readouterr().out)[1]
    assert float(margin) > -18  # after a single update, each ends 21 to 24 cards behind


def test_the_first_example_is_short_and_is_the_first_in_the_manual():
    code = (EXAMPLES / "maskable_ppo.py").read_text(encoding="utf-8")
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert len(code.splitlines()) <= 20
    shown = re.search(r"```py\n(.*?)```", page, re.DOTALL)
    assert shown.start() == page.index("```")
    assert shown[1] == code


def test_the_small_game_example_trains_through_its_stage_and_scores_both_runs(capsys):
    runpy.run_path(str(EXAMPLES / "small_game_first.py"))["main"](steps=20_000, games=20)
    assert capsys.readouterr().out.count("in 20 full games against greedy") == 2
