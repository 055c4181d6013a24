"""A tournament with programs in it is fair by default, and leaves something to publish."""

import csv
import json
import re
import shutil
import socket
import sys
from pathlib import Path

import pytest
from test_programs import PROGRAM, needs

from skipbo_agents import tournament
from skipbo_env import Rules, SkipBoError

SHORT = Rules(stock_size=2)
ENTRANTS = f"cmd:{sys.executable} -S class/*/bot.py"
SNOOP = """
import json, os, socket
def act(view):
    found = [os.path.exists("results/settings.json"), os.path.exists("class/bo/bot.py")]
    found.append(socket.socket().connect_ex(("127.0.0.1", {port})) == 0)
    assert found == [False] * 3, found
    return view.moves[0]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    enter("ada", "bo")


def enter(*students):
    for student in students:
        Path("class", student).mkdir(parents=True)
        Path("class", student, "bot.py").write_text(
            PROGRAM.replace('f"heard-{os.getpid()}"', "os.devnull")
        )


def deals(result):
    return [row["seed"] for pairing in result.pairings for row in pairing.rows()]


@pytest.mark.usefixtures("few_pictures")
def test_every_game_has_a_fresh_deal_from_a_secret_seed_that_resuming_keeps():
    def play(**options):
        return tournament([ENTRANTS], 4, rules=SHORT, **options)

    first = play(out="out")
    assert {rating.name for rating in first.ratings} == {"ada", "bo", "greedy"}
    assert len({*deals(first), *deals(play())}) == 2 * 3 * 4
    rows = list(csv.DictReader(Path("out/pairings/1/games.csv").read_text().splitlines()))
    assert [(row["deal"], row["seat_0"]) for row in rows][:2] == [("0", "ada"), ("1", "bo")]
    enter("cy")
    assert set(deals(first)) < set(late := deals(play(out="out", resume=True)))
    assert len(set(late)) == 6 * 4
    with pytest.raises(SkipBoError, match="paired was False"):
        play(out="out", resume=True, paired=True)
    Path("class/bo/bot.py").write_text(PROGRAM)
    with pytest.raises(SkipBoError, match=r"bo has changed \(class/bo/bot.py\)"):
        play(out="out", resume=True)


def test_a_seed_repeats_a_contest_and_paired_gives_the_deals_of_any_tournament():
    def play(agents, **options):
        return deals(tournament(agents, 4, 7, SHORT, **options))

    assert play([ENTRANTS]) == play([ENTRANTS])
    assert play([ENTRANTS], paired=True) == play(["random", "blocker"])


@pytest.mark.usefixtures("few_pictures")
def test_a_program_that_joins_a_tournament_with_a_known_seed_brings_a_warning(caplog):
    tournament([ENTRANTS], 2, rules=SHORT)
    tournament(["random"], 2, rules=SHORT, out="out")
    assert "guess" not in caplog.text
    late = tournament(["random", ENTRANTS], 2, rules=SHORT, out="out", resume=True)
    assert ("short enough to guess" in caplog.text, "secret" in str(late)) == (True, False)


@pytest.mark.usefixtures("few_pictures")
def test_an_edit_to_a_module_of_a_commands_script_is_refused():
    Path("class/bo/tricks.py").write_text("")
    Path("class/bo/bot.py").write_text("import tricks\n" + Path("class/bo/bot.py").read_text())
    tournament([ENTRANTS], 2, rules=SHORT, out="out")
    Path("class/bo/tricks.py").write_text("NEW = 1")
    with pytest.raises(SkipBoError, match=r"bo has changed \(tricks.py\)"):
        tournament([ENTRANTS], 2, rules=SHORT, out="out", resume=True)


def test_no_report_holds_a_seed(skipbo):
    agents = (ENTRANTS, f"bad={ENTRANTS} error")
    flags = ("--games", 2, "--stock-size", 3, "--seed", 918273645, "--out", "out")
    outcome = skipbo("tournament", *agents, *flags)
    secrets = {"918273645"}
    for file in Path("out").glob("pairings/*/games.csv"):
        secrets |= {row["seed"] for row in csv.DictReader(file.read_text().splitlines())}
    for file in Path("out").glob("pairings/*/forfeits.jsonl"):
        secrets |= set(
            map(str, json.loads(file.read_text().split("\n")[0])["notes"]["agent_seeds"])
        )
    public = [*Path("out").glob("*.*"), *Path("out/replays").iterdir(), *Path("out/logs").iterdir()]
    texts = [outcome.stdout, outcome.stderr, *(file.read_text("latin-1") for file in public)]
    assert len(secrets) > 20
    assert outcome.stdout.count("bad/ada raised an error") == 1
    assert not secrets & {number for text in texts for number in re.findall(r"\d{7,}", text)}


@needs("bwrap")
@pytest.mark.usefixtures("few_pictures")
def test_the_manuals_sandbox_hides_the_results_the_other_entrants_and_the_network(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/contests.md").read_text()
    line = (
        re.search(r'"(bwrap [^"]*)"', manual)[1].replace("\\\n", "").replace("$PWD", str(tmp_path))
    )
    shutil.rmtree("class/ada")
    with socket.create_server(("127.0.0.1", 0)) as server:
        Path("snoop").mkdir()
        Path("snoop/bot.py").write_text(SNOOP.format(port=server.getsockname()[1]))
        shutil.move("snoop", "class/snoop")
        agents = ["snoop=class/snoop/bot.py:act", ENTRANTS.replace("*", "b*")]
        free = tournament(agents, 2, rules=SHORT, out="results")
        assert "[True, True, True]" in str(free)
        shutil.rmtree("results")
        boxed = tournament(agents, 2, rules=SHORT, out="results", launcher=line)
    assert [rating.forfeits for rating in boxed.ratings] == [0, 0, 0]
