"""The tutorial shows what its reader will see."""

import re
from pathlib import Path

import pytest

import skipbo_agents

PAGE = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")
CODE = re.findall(r"^```python\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
SHOWN = re.findall(r"^```text\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)


def test_the_first_view_is_as_shown(capsys):
    exec(CODE[0], {})
    assert capsys.readouterr().out == SHOWN[0]


@pytest.mark.parametrize(("bot", "shown"), [("act", SHOWN[1]), ("tidy", SHOWN[2])], ids=["1", "2"])
def test_the_bots_score_as_shown(bot, shown):
    exec("\n".join(CODE[1:]), file := {})
    agents = {f"my_bot.py:{bot}": file[bot], "greedy": "greedy"}
    assert shown in str(skipbo_agents.evaluate(agents, games=100))
