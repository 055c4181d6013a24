"""A tournament for a class: many entrants, some broken and some late."""

import json
import re
import shutil
import sys

import pytest
from test_programs import PROGRAM

from skipbo_agents import benchmark, evaluate, load, tournament
from skipbo_agents.arena.entrants import entrants
from skipbo_agents.shipped import PPO
from skipbo_env import Rules, SkipBoError

pytestmark = pytest.mark.usefixtures("few_pictures")

SHORT = Rules(stock_size=3)
BOT = "def act(view):\n    return view.moves[0]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"ada": BOT, "bo=b": "raise KeyboardInterrupt", "cy": "import no_such", "di": "x = 1"}
    for student, text in texts.items():
        (tmp_path / "class" / student).mkdir(parents=True)
        (tmp_path / "class" / student / "bot.py").write_text(text)
    for run in ("a-1", "a-2"):
        (tmp_path / "runs" / run).mkdir(parents=True)
        shutil.copy(PPO, tmp_path / "runs" / run / "best.safetensors")
    return tmp_path


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("class/*/bot.py:act", ["ada", "bo=b", "cy", "di"]),
        ("class/a*/bot.py:act(n='*')", ["ada"]),
        ("class/ada/*.py:act", ["bot"]),
        ("**/ada/bot.py:act", ["class"]),
        ("2b=class/[ac]*/bot.py:act", ["2b/ada", "2b/cy"]),
        ("runs/a-*(sample=True)", ["runs/a-1(sample=True)", "runs/a-2(sample=True)"]),
        (" mine = champion(level=2)", ["mine"]),
        ("champion(level=2)", [None]),
        ("class/bo=b/bot.py:act", [None]),
    ],
)
def test_entrants_are_named_by_the_user_or_by_what_the_pattern_leaves_open(text, names):
    assert [name for name, _ in entrants([text])] == names


def test_broken_entrants_are_listed_and_the_others_play(skipbo, folder):
    command = ["tournament", "class/*/bot.py:act", "mine=runs/a-1", "lost=runs/none"]
    command += ["--games", 2, "--stock-size", 2, "--json"]
    assert skipbo(*command).status == 1
    result = json.loads(skipbo(*command, "--skip-broken").stdout)
    assert {rating["name"] for rating in result["ratings"]} == {"ada", "mine", "greedy"}
    errors = {one["name"]: one["error"] for one in result["skipped"]}
    causes = {"bo=b": "Interrupt", "cy": "no_such", "di": "no class", "lost": "no file"}
    assert list(errors) == list(causes)
    assert all(cause in errors[name] for name, cause in causes.items())


def test_a_late_entrant_plays_only_its_own_pairings(folder):
    def play(agents, **options):
        reports = []
        result = tournament(
            agents, 8, rules=SHORT, progress=lambda *r: reports.append(r), **options
        )
        return result, reports[0]

    play(["blocker", "random"], out="out")
    written = {file: file.stat().st_mtime_ns for file in folder.glob("out/pairings/*/games.bin")}
    late, (kept, total) = play(["planner", "blocker", "random"], out="out", resume=True)
    assert (kept, total) == (3 * 8, 6 * 8)
    assert all(file.stat().st_mtime_ns == when for file, when in written.items())
    assert late == play(["planner", "blocker", "random"])[0]
    for line in (folder / "out/pairings.csv").read_text().splitlines()[1:]:
        number, *names = line.split(",")[:3]
        saved = json.loads((folder / "out/pairings" / number / "result.json").read_bytes())
        assert [agent["name"] for agent in saved["agents"]] == names
    reordered, (kept, total) = play(["random", "b=blocker", "planner"], out="out", resume=True)
    assert kept == total
    assert [r.elo for r in reordered.ratings] == pytest.approx([r.elo for r in late.ratings])


def test_a_late_entrant_under_other_rules_is_refused_before_anything_is_written(folder):
    tournament(["blocker"], 2, rules=SHORT, out="out")
    before = sorted(folder.glob("out/**/*")), (folder / "out/settings.json").read_bytes()
    with pytest.raises(SkipBoError, match="stock_size was 3"):
        tournament(["random", "blocker"], 2, rules=Rules(stock_size=4), out="out", resume=True)
    assert (sorted(folder.glob("out/**/*")), (folder / "out/settings.json").read_bytes()) == before


def test_the_rules_and_games_of_an_entrant_that_broke_are_not_forgotten(folder):
    def play(rules):
        return tournament([f"cmd:{sys.executable} -S class/[ad]*/bot.py"], 2, 0, rules, **options)

    options = {"skip_broken": True, "out": "out", "resume": True}
    (folder / "class/ada/bot.py").write_text(PROGRAM)
    assert "earlier games" not in str(play(SHORT))
    (folder / "class/ada/bot.py").write_text("raise ValueError")
    (folder / "class/di/bot.py").write_text(PROGRAM)
    with pytest.raises(SkipBoError, match="stock_size was 3"):
        play(Rules(stock_size=4))
    (ada,) = play(SHORT).skipped
    assert "earlier games are kept" in ada.error


def test_an_entrant_may_be_called_greedy():
    result = tournament(["greedy=random"], 20, rules=SHORT)
    assert [(one.name, one.elo == 0) for one in result.ratings] == [
        ("greedy (shipped)", True),
        ("greedy", False),
    ]


@pytest.mark.parametrize(("late", "total"), [("random", 3 * 2), ("runs/none", 2)])
def test_a_late_entrant_may_be_called_greedy(late, total):
    reports, options = [], {"rules": SHORT, "out": "out", "resume": True, "skip_broken": True}
    tournament(["blocker"], 2, **options)
    agents = ["blocker", f"greedy={late}"]
    result = tournament(agents, 2, progress=lambda *done: reports.append(done), **options)
    assert reports[0] == (2, total)
    assert "earlier games" not in str(result)


def test_a_renamed_entrant_has_its_new_name_in_all_its_games_and_may_break(skipbo):
    def play(*agents):
        return tournament(agents, 2, 0, SHORT, records=True, skip_broken=True, **options)

    options = {"out": "out", "resume": True}
    play("old=runs/a-1", "first=blocker")
    play("new=runs/a-1", "first=blocker", "random")
    shutil.rmtree("runs/a-1")
    (broken,) = play("new=runs/a-1", "second=blocker", "random").skipped
    assert "earlier games are kept" in broken.error
    analysed = re.findall(r"(\S+) gave away", skipbo("analyse", "out").stdout)
    assert sorted(analysed) == ["greedy", "new", "random", "second"]


def test_a_renamed_agent_has_its_new_name_in_an_evaluation_too(skipbo):
    def play(name):
        agents = {name: lambda view: view.moves[0] if view.turn < 2 else None, "greedy": "greedy"}
        return evaluate(agents, 2, records=True, out="out", resume=True)

    play("old")
    assert play("new").forfeit_records[0].players == ("new", "greedy")
    assert "new gave away" in skipbo("analyse", "out").stdout


@pytest.mark.parametrize(
    ("play", "agent", "advice"),
    [
        (tournament, "class/*/bot.py", r"class/\*/bot.py:act"),
        (evaluate, "class/*/bot.py:act", "only a tournament and the benchmark take patterns"),
        (evaluate, "runs/a-[12]", "only a tournament and the benchmark take patterns"),
        (evaluate, "mine=planner", "only a tournament"),
        (lambda agents, _: load(agents[0]), "blind.py:act", r"write def act\(view\)"),
    ],
)
def test_an_agent_that_is_nearly_right_gets_the_way_out(folder, play, agent, advice):
    (folder / "blind.py").write_text("def act(): pass")
    with pytest.raises(SkipBoError, match=advice):
        play([agent, "greedy"], 2)


@pytest.mark.parametrize("given", [str, load])
def test_a_score_against_an_opponent_from_training_is_marked(given):
    met = evaluate([given("runs/a-1"), given("planner")], 2, rules=SHORT)
    assert [agent.trained_against for agent in met.agents] == [("planner",), ()]
    assert "* runs/a-1 trained against planner" in str(met)
    assert "*" not in str(evaluate([given("runs/a-1"), given("blocker")], 2, rules=SHORT))


def test_the_benchmark_marks_those_tests():
    result = benchmark("runs/a-1", games=1)
    for row in result.rows():
        assert row["trained_against"] == (row["opponent"] in ("greedy", "planner"))
    lines = {line.split()[0]: line for line in str(result).splitlines() if line}
    assert "*" in lines["duel-greedy"]
    assert "*" not in lines["duel-blocker"]


def test_a_folder_in_place_of_a_file_is_not_taken_for_a_pattern(tmp_path):
    (tmp_path / "bot.py").mkdir()
    with pytest.raises(SkipBoError, match="check the agent's path"):
        evaluate([f"{tmp_path / 'bot.py'}:act", "greedy"])
