import runpy
import sys
from pathlib import Path

import pytest

from skipbo_agents import evaluate, load
from skipbo_env import Rules

EXAMPLES = Path(__file__).parents[2] / "train" / "examples"


@pytest.mark.parametrize("bot", ["simple_bot.py:SimpleBot", "ismcts_bot.py:Ismcts(iterations=6)"])
@pytest.mark.parametrize(
    "rules",
    [Rules(stock_size=5), Rules(4, "three_decks", 2, partners=True, visible_discards="top")],
)
def test_an_example_bot_beats_random(bot, rules):
    result = evaluate([load(f"{EXAMPLES / bot}"), "random"], 6, rules=rules, debug=True)
    assert result.agents[0].score > 0.5


def test_the_script_compares_agents(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", ["compare_agents.py", "2"])
    runpy.run_path(str(EXAMPLES / "compare_agents.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("SimpleBot", "SPRT", "Round robin", "first move"))
    assert (tmp_path / "duel.png").stat().st_size > 0
