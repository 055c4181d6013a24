import csv
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys

import pytest
from arena_bots import Faulty, first_move
from fixtures.cluster import wait_until
from helpers import SAMPLES

from skipbo_agents import evaluate
from skipbo_env import Rules, SkipBoError

pytestmark = pytest.mark.usefixtures("few_pictures")

RULES = Rules(stock_size=5)
SAME_BYTES = (
    "games.csv",
    "games.bin",
    "moves.bin",
    "forfeits.jsonl",
    "records.jsonl",
    "settings.json",
)
BOT = """
import time
from pathlib import Path
from bot_settings import PICK

class Bot:
    def __init__(self, weights=None):
        Path(__file__).with_name("diary.txt").write_text(str(time.time()))

    def reset(self, seed):
        import late
        Path(__file__).with_name("table.txt").read_text()

    def act(self, view):
        return view.moves[PICK]
"""
PROGRAM = """
import json, os, sys, time

for message in map(json.loads, sys.stdin):
    if message["type"] == "hello":
        print('{"protocol": 1}', flush=True)
    if message["type"] == "act":
        while "HOLD" in os.environ and os.path.exists("out/progress.json"):
            open("held", "w").close()
            time.sleep(0.01)
        action = message["legal"][-("SHIFT" in os.environ)]["action"]
        print(json.dumps({"game": message["game"], "action": action}), flush=True)
"""


def stop_after(games):
    def progress(done, total):
        if done >= games:
            raise KeyboardInterrupt

    return progress


def play(out, **options):
    agents = {"=1+1": Faulty("raise"), 'b,"c"': "random"}
    options = {"games": 30, "seed": 1, "rules": RULES, "records": True, **options}
    return evaluate(agents, out=out, **options)


@pytest.fixture
def stopped(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        play(tmp_path / "stopped", progress=stop_after(10))
    return tmp_path / "stopped"


@pytest.fixture
def bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bot.py").write_text(BOT)
    (tmp_path / "bot_settings.py").write_text("PICK = 0")
    for name in ("weights.txt", "late.py", "table.txt", "unused.py"):
        (tmp_path / name).write_text("1")
    return "bot.py:Bot(weights='weights.txt')"


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "program.py").write_text(PROGRAM)
    return "cmd:" + shlex.join([sys.executable, "-S", "program.py"])


def test_the_folder_holds_the_settings_the_result_and_a_row_for_each_game(tmp_path):
    result = play(tmp_path)
    settings = json.loads((tmp_path / "settings.json").read_bytes())
    assert (settings["rules"], settings["seed"], settings["version"]) == (RULES.to_dict(), 1, 1)
    assert [agent["hash"] for agent in settings["agents"]] == [None, "random"]
    assert json.loads((tmp_path / "result.json").read_bytes()) == result.to_dict()
    with open(tmp_path / "games.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["score_0"]) for row in rows] == [row["score_0"] for row in result.rows()]
    assert (rows[0]["seat_0"], rows[0]["seat_1"]) == ("'=1+1", 'b,"c"')
    assert len((tmp_path / "forfeits.jsonl").read_bytes().splitlines()) == result.agents[0].forfeits


def test_a_resumed_run_ends_as_an_unbroken_one_whatever_was_half_written(stopped, tmp_path):
    for name in SAME_BYTES[:-1]:
        with open(stopped / name, "ab") as file:
            file.write(b"half a li")
    seen = []
    resumed = play(stopped, resume=True, progress=lambda done, total: seen.append(done))
    whole = play(tmp_path / "whole")
    assert seen[0] == 10
    assert (resumed, resumed.forfeit_records) == (whole, whole.forfeit_records)
    for name in SAME_BYTES:
        assert (stopped / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert play(stopped, resume=True) == whole


def test_a_sequential_test_resumes_and_stays_decided(tmp_path):
    def run(**options):
        return evaluate(["blocker", "greedy"], sprt=(0.5, 0.55), **options)

    with pytest.raises(KeyboardInterrupt):
        run(out=tmp_path, progress=stop_after(1))
    assert run(out=tmp_path, resume=True) == run(out=tmp_path, resume=True) == run()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resume": False}, "add --resume"),
        ({"seed": 2}, "seed was 1, and is now 2"),
        ({"games": 40}, "games was 30, and is now 40"),
        ({"rules": Rules(stock_size=6)}, "stock_size was 5, and is now 6"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_lost(stopped, options, message):
    before = {file.name: file.read_bytes() for file in stopped.iterdir()}
    with pytest.raises(SkipBoError, match=message):
        play(stopped, **{"resume": True, **options})
    assert {file.name: file.read_bytes() for file in stopped.iterdir()} == before


@pytest.mark.parametrize("damage", [lambda old: old[:-1], lambda old: old[::-1]])
def test_damaged_games_are_refused(stopped, damage):
    (stopped / "games.bin").write_bytes(damage((stopped / "games.bin").read_bytes()))
    with pytest.raises(SkipBoError, match="no longer match"):
        play(stopped, resume=True)


def test_a_users_own_file_is_not_overwritten(tmp_path):
    (tmp_path / "games.csv").write_text("mine")
    with pytest.raises(SkipBoError, match="would be overwritten"):
        play(tmp_path)


def test_a_changed_live_agent_is_refused(tmp_path):
    def picking(place):
        return lambda view: view.moves[place]

    def run(agent):
        return evaluate([agent, "greedy"], 2, rules=RULES, out=tmp_path, resume=True)

    assert run(picking(0)) == run(picking(0))
    with pytest.raises(SkipBoError, match="<lambda> has changed"):
        run(picking(-1))


def test_a_change_to_a_file_that_the_agent_names_or_has_loaded_is_refused(bot, tmp_path):
    def run(agent=bot):
        return evaluate({"mine": agent, "greedy": "greedy"}, 2, rules=RULES, out="out", resume=True)

    first = run()
    for names in (("bot.py", "weights.txt"), ("bot_settings.py", "late.py", "table.txt")):
        before = {tmp_path / name: (tmp_path / name).read_text() for name in names}
        for file, text in before.items():
            file.write_text(text + "\n0\n")
        with pytest.raises(SkipBoError, match=rf"mine has changed \(.*{', '.join(names)}\)"):
            run()
        for file, text in before.items():
            file.write_text(text)
    # Moving it is no change. Nor are other line ends, a file that it writes, or one it ignores.
    shutil.copytree(tmp_path, "moved", ignore=shutil.ignore_patterns("out", "moved"))
    (tmp_path / "moved/bot.py").write_bytes(BOT.replace("\n", "\r\n").encode())
    (tmp_path / "moved/unused.py").write_text("changed")
    (tmp_path / "moved/diary.txt").write_text("changed")
    assert run("moved/bot.py:Bot(weights='moved/weights.txt')") == first


def test_a_change_that_no_file_shows_is_found_by_its_move(program, monkeypatch, skipbo):
    command = ("eval", program, "greedy", "--games", 4, "--out", "out", "--resume")
    assert skipbo(*command).status == 0
    monkeypatch.setenv("SHIFT", "1")
    refused = skipbo(*command)
    said = " ".join(refused.stderr.split())
    assert re.search(r"in game 0, at move 1, it played \S+ before, and played \S+ now", said)
    assert (refused.status, skipbo(*command, "--no-replay").status) == (1, 0)


def test_a_second_run_is_kept_out_of_a_folder_in_use(tmp_path):
    def intrude(done, total):
        with pytest.raises(SkipBoError, match="another run is using"):
            play(tmp_path, resume=True)

    assert play(tmp_path, progress=intrude) == play(tmp_path, resume=True)


def test_every_game_can_be_replayed_by_its_number(tmp_path, skipbo):
    rows = list(play(tmp_path / "out", records=False).rows())
    for game in (0, 29):  # a forfeit, and one with no record
        text = tmp_path / f"{game}.txt"
        assert skipbo("replay", tmp_path / "out", "--game", game, "--out", text).status == 0
        assert re.findall(r"Move (\d+)", text.read_text())[-1] == str(rows[game]["actions"])
    assert "has no game 30" in skipbo("replay", tmp_path / "out", "--game", 30).stderr
    (tmp_path / "out/moves.bin").unlink()
    assert skipbo("replay", tmp_path / "out", "--game", 29).stderr.startswith("error: the files in")


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
def test_the_command_resumes_after_ctrl_c_and_after_a_kill(program, tmp_path, skipbo):
    command = ["eval", program, "random", "--games", "20", "--stock-size", "5"]
    saving = [*command, "--move-time", "600", "--out", "out", "--resume"]
    for sent, status in ((signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)):
        process = subprocess.Popen(
            [sys.executable, "-m", "skipbo_cli", *saving],
            stderr=subprocess.PIPE,
            env={**os.environ, "HOLD": "1"},
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        try:
            wait_until((tmp_path / "held").exists)
        finally:
            os.killpg(process.pid, sent)
        said = process.communicate(timeout=60)[1].decode()  # ends once the worker is gone too
        assert process.returncode == status
        assert ("--resume" in said) == (sent == signal.SIGINT)
        assert "Traceback" not in said
        (tmp_path / "held").unlink()
    assert skipbo(*saving).status == 0
    evaluate({program: first_move, "random": "random"}, 20, rules=RULES, out="whole")
    assert (tmp_path / "out/games.csv").read_bytes() == (tmp_path / "whole/games.csv").read_bytes()


def test_a_folder_of_version_1_resumes_to_the_result_of_version_1(tmp_path):
    def run(out, **options):
        return evaluate(["greedy", "random"], 64, 1, Rules(stock_size=1), out=out, **options)

    folder = shutil.copytree(SAMPLES / "evaluation_v1", tmp_path / "sample")
    run(tmp_path / "today")
    result = run(folder, resume=True).to_dict()
    saved = json.loads((SAMPLES / "evaluation_result_v1.json").read_bytes())
    for agent, expected in zip(result["agents"], saved.pop("agents"), strict=True):
        del expected["seconds_per_move"]
        assert all(agent[key] == pytest.approx(expected[key]) for key in expected)
    del saved["skipbo_version"]
    assert saved.items() <= result.items()
    assert (folder / "games.csv").read_bytes() == (tmp_path / "today/games.csv").read_bytes()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_names_the_file_and_the_run_resumes(tmp_path):
    def fill(done, total):
        if done == 10:
            (tmp_path / "games.csv").unlink()
            (tmp_path / "games.csv").symlink_to("/dev/full")

    with pytest.raises(SkipBoError, match=r"games\.csv can't be written: No space.*--resume"):
        play(tmp_path, progress=fill)
    (tmp_path / "games.csv").unlink()
    assert play(tmp_path, resume=True) == play(tmp_path / "whole")
