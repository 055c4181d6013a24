"""Each example runs briefly, and must end far closer to greedy than it does with no training."""

import re
import runpy
import sys

import pytest
from training_helpers import ROOT

EXAMPLES = ROOT / "train" / "examples"


@pytest.mark.parametrize(
    ("name", "steps"), [("maskable_ppo", 200_000), ("self_play", 70_000), ("own_loop", 120_000)]
)
def test_an_example_learns(name, steps, tmp_path, monkeypatch, capsys):
    def stock_margin(steps):
        (tmp_path / str(steps)).mkdir()
        monkeypatch.chdir(tmp_path / str(steps))
        monkeypatch.setattr(sys, "argv", [name, str(steps)])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return float(re.search(r"Stock margin.*\n\S+ +(\S+)", capsys.readouterr().out)[1])

    assert stock_margin(steps) > stock_margin(1) + 4


def test_the_first_example_is_short_and_is_the_first_in_the_manual():
    code = (EXAMPLES / "maskable_ppo.py").read_text(encoding="utf-8")
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert len(code.splitlines()) <= 20
    shown = re.search(r"```py\n(.*?)```", page, re.DOTALL)
    assert shown.start() == page.index("```")
    assert shown[1] == code
