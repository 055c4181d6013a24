import csv
import json
import math

import pytest
from helpers import SAMPLES
from PIL import Image

from skipbo_agents import evaluate, tournament
from skipbo_env import Rules, SkipBoError

SHORT = Rules(stock_size=5)


def test_ratings_follow_strength_and_stay_finite_for_one_who_never_wins():
    result = tournament({"blocker": "blocker", "quitter": lambda view: None}, 400)
    blocker, greedy, quitter = result.ratings
    assert (greedy.name, greedy.elo, greedy.ci95) == ("greedy", 0, (0, 0))
    assert 0 < blocker.ci95[0] < blocker.elo < blocker.ci95[1]
    assert (quitter.score, quitter.forfeits, quitter.games) == (0, 800, 800)
    assert -math.inf < quitter.ci95[0] < quitter.elo < quitter.ci95[1] < -500
    assert result.pairings[1] == evaluate(["blocker", "greedy"], 400)


def test_in_a_gauntlet_only_the_first_agent_meets_the_others():
    result = tournament(["blocker", "greedy", "random"], 20, rules=SHORT, gauntlet=True)
    assert len(result.pairings) == 2
    assert result.score("greedy", "random") is None
    assert result.score("blocker", "random") == 1 - result.score("random", "blocker")


def test_at_a_larger_table_equal_agents_get_equal_ratings():
    result = tournament({"greedy": "greedy", "twin": "greedy"}, 40, rules=Rules(players=4))
    assert len(result.pairings) == 2
    assert [rating.elo for rating in result.ratings] == pytest.approx([0, 0])


def test_names_stay_text_in_every_file(tmp_path):
    name = "=A1|<b>*x*</b> [a](b) $\\frac$\n# 勝"
    result = tournament({name: "blocker"}, 10, rules=SHORT, out=tmp_path)
    assert json.loads((tmp_path / "result.json").read_bytes()) == result.to_dict()
    for file, column in (("ratings.csv", "name"), ("pairings.csv", "agent")):
        with open(tmp_path / file, newline="", encoding="utf-8") as table:
            assert "'" + name.replace("\n", "\\n") in [row[column] for row in csv.DictReader(table)]
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "=A1&#124;&#60;b&#62;&#42;x&#42;" in report
    assert not any(markup in report for markup in ("<b>", "[a]", "$", "\n# 勝"))
    for picture in ("ratings.png", "head_to_head.png"):
        assert f"]({picture})" in report
        with Image.open(tmp_path / picture) as image:
            assert min(image.size) > 200


@pytest.mark.usefixtures("few_pictures")
def test_a_stopped_tournament_resumes_to_the_same_ratings(tmp_path):
    def stop(done, total):
        if done > 100:
            raise KeyboardInterrupt

    def run(agents=("blocker", "random"), **options):
        return tournament(agents, 80, rules=SHORT, **options)

    with pytest.raises(KeyboardInterrupt):
        run(out=tmp_path, progress=stop)
    with pytest.raises(SkipBoError, match="other agents"):
        run(["blocker"], out=tmp_path, resume=True)
    assert run(out=tmp_path, resume=True) == run()


@pytest.mark.parametrize(
    ("agents", "message"), [(["greedy"], "2 to 50 agents"), (["random"] * 2, "named random")]
)
def test_a_mistake_is_named(skipbo, agents, message):
    outcome = skipbo("tournament", *agents)
    assert outcome.status == 1
    assert message in outcome.stderr


def test_the_command_prints_the_json_of_version_1(skipbo):
    outcome = skipbo("tournament", "random", "--games", 10, "--stock-size", 1, "--json")
    values = json.loads(outcome.stdout)
    sample = json.loads((SAMPLES / "tournament_result_v1.json").read_bytes())
    assert sample.keys() <= values.keys()
    for rating, saved in zip(values["ratings"], sample["ratings"], strict=True):
        assert saved.keys() <= rating.keys()
        assert (rating["name"], rating["elo"]) == (saved["name"], pytest.approx(saved["elo"]))
