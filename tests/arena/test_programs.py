"""Agents behind pipes, in any language: what they are told, and what their faults cost."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from fixtures.cluster import wait_until

from skipbo_agents import AgentError, evaluate, load, tournament
from skipbo_agents.execution.process import Process
from skipbo_env import Game, Rules, View
from skipbo_env.kernel_access import game_on, states_of
from skipbo_env.kernels import many

pytestmark = pytest.mark.usefixtures("few_pictures")

SHORT = Rules(stock_size=3)
STARTER = Path(__file__).parents[2] / "train/examples/starter_bot.js"
PROGRAM = """
import json, os, sys, time
how, games = (sys.argv[1:] + ["", "1"][len(sys.argv) - 1 :])[:2]
for line in sys.stdin:
    message = json.loads(line)
    with open(f"heard-{os.getpid()}", "a") as heard:
        heard.write(line)
    if message["type"] == "hello":
        print("starting up", json.dumps({"level": "debug"}), sep="\\n")
        print(json.dumps({"protocol": 1, "games": int(games), "author": "me"}), flush=True)
    if message["type"] == "act":
        reply = {"game": message["game"], "action": message["legal"][0]["move"]}
        if message["view"]["seat"] == 0 and message["view"]["turn"] == 2:
            while how == "flood":
                print("y" * 50)
                print("e" * 50, file=sys.stderr)
            while how == "endless":
                sys.stdout.write("x" * 10_000)
            if how == "exit":
                sys.exit(5)
            if how == "slow":
                open("thinking", "w").close()
                for _ in range(10):
                    time.sleep(0.02)
            reply |= {
                "stranger": {"game": 99},
                "error": {"error": "out of ideas"},
                "nonsense": {"action": [1]},
                "deep": {"note": json.loads("[" * 500 + "]" * 500)},
            }.get(how, {})
        print(json.dumps(reply), flush=True)
"""
SPY = """
import os
def act(view):
    if view.turn == view.seat:  # its first turn. The stocks' tops stand for the deal
        with open("seen", "a") as seen:
            print(os.getpid(), view.seat, *view.stock_tops, file=seen)
    return view.moves[-1]  # a discard

class Batched:
    observation = "planes"
    def act_batch(self, observations, masks):
        return masks.argmax(axis=1)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("program.py").write_text(PROGRAM)
    Path("spy.py").write_text(SPY)


def program(*words):
    return "cmd:" + shlex.join([sys.executable, "-S", "program.py", *map(str, words)])


def first_move(view):
    return view.moves[0]


def lengths(result):
    return [row["actions"] for row in result.rows()]


def needs(tool):
    return pytest.mark.skipif(not (shutil.which(tool) or os.environ.get("CI")), reason=f"no {tool}")


@pytest.mark.parametrize("system", ["posix", "windows"])
def test_a_program_plays_as_the_same_function_does_and_is_told_the_protocol(
    system, monkeypatch, capfd
):
    monkeypatch.setattr("skipbo_agents.execution.process._WINDOWS", system == "windows")
    result = evaluate({"mine": program(), "other": "greedy"}, 4, rules=SHORT)
    assert lengths(result) == lengths(evaluate([first_move, "greedy"], 4, rules=SHORT))
    assert 'mine: starting up\nmine: {"level": "debug"}' in capfd.readouterr().err
    told = [list(map(json.loads, f.read_text().splitlines())) for f in Path().glob("heard-*")]
    hello, start, act, *rest, end = next(one for one in told if one[1]["seat"] == 0)
    assert (hello, start.keys()) == ({"type": "hello", "protocol": 1}, {*start, "game", "seed"})
    view = Game(SHORT, next(result.rows())["seed"]).view(0)
    assert View.from_dict(act["view"]) == view
    assert act["legal"] == [{"action": move.action, "move": str(move)} for move in view.moves]
    assert result.agents[0].losses == 4
    seat = [message["seat"] for message in rest if message["type"] == "start"][-1]
    assert end == {"type": "end", "game": 1, "winners": [1 - seat]}


@pytest.mark.parametrize(
    ("how", "cause", "detail"),
    [
        ("flood", "timeout", "no move within 1 s"),
        ("endless", "illegal", "a line of over"),
        ("stranger", "illegal", "game 99"),
        ("exit", "crash", "exit code 5"),
        ("error", "error", "out of ideas"),
        ("nonsense", "illegal", "not [1]"),
    ],
)
def test_a_program_that_misbehaves_loses_only_those_games(how, cause, detail):
    agents = {"bad": program(how), "good": program()}
    bad, good = (result := evaluate(agents, 4, rules=SHORT, move_time=1, out="out")).agents
    assert (bad.forfeit_causes, good.forfeits) == ({cause: 2}, 0)
    assert detail in result.forfeit_records[0].notes["detail"]
    assert Path("out/logs/bad.log").stat().st_size < 501_000
    assert set(Path("out/logs/good.log").read_text().splitlines()) == {
        "starting up",
        '{"level": "debug"}',
    }


def test_the_command_stops_at_the_first_forfeit_with_debug(skipbo):
    outcome = skipbo("eval", program("error"), "greedy", "--debug")
    assert (outcome.status, outcome.stdout, "The position" in outcome.stderr) == (1, "", True)


def test_a_note_that_no_record_can_hold_is_kept_as_text():
    evaluate([program("deep"), "greedy"], 2, rules=SHORT, out="out")
    assert '"[[[[' in Path("out/records.jsonl").read_text()


def test_a_crash_among_many_games_costs_only_the_game_that_caused_it():
    one, several = (
        evaluate([program("exit", 8), program()], 6, rules=SHORT, concurrency=count)
        for count in (1, 6)
    )
    assert (several, several.agents[0].forfeits) == (one, 3)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cmd:no-such-program", "can't start no-such-program"),
        ("cmd:sh -c 'echo a; echo b >&2; exit 2'", r"code 2\), and printed:\n  [ab]\n  [ab]$"),
        ("""cmd:echo '{"protocol": 2}'""", '"protocol" must be 1'),
        ("cmd:node 'bot.js", "quotes"),
    ],
)
def test_a_program_that_cannot_start_is_an_error(command, message):
    for start in (load, lambda agent: evaluate([agent, "greedy"])):
        with pytest.raises(AgentError, match=message):
            start(command)


def test_a_program_is_an_opponent_in_the_environments():
    def returns(opponent):
        vector = gymnasium.make_vec("SkipBo-v0", 3, rules=SHORT, opponents=opponent)
        info, seen = vector.reset(seed=0)[1], []
        for _ in range(60):
            observations, *_, info = vector.step(info["action_mask"].argmax(axis=1))
            seen.append(observations.copy())
        return np.array(seen)

    assert np.array_equal(returns(program("", 100)), returns(first_move))


@pytest.mark.parametrize("agent", [program(), "spy.py:act", "spy.py:Batched"])
def test_the_bytes_sent_are_the_same_for_any_arrangement_of_the_hidden_cards(agent, monkeypatch):
    def sent(shuffle):
        def start(states, rows, seeds):
            real_start(states, rows, seeds)
            view = game_on(Rules(), states[:1]).view(0)
            states[:1] = states_of(view.sample_game(shuffle))
            dealt.append(states[:1].tobytes())

        def send(process, message):
            messages.append(bytes(message))
            if b'"act' in messages[-1][:30]:
                raise KeyboardInterrupt
            real_send(process, message)

        messages = []
        monkeypatch.setattr(many, "start", start)
        monkeypatch.setattr(Process, "send", send)
        with pytest.raises(KeyboardInterrupt):
            tournament([agent], 2, seed=1)  # with fresh deals, one game goes at a time
        return messages

    real_start, real_send, dealt = many.start, Process.send, []
    assert sent(1) == sent(2)
    assert dealt[0] != dealt[1]


def test_no_process_holds_two_entrants_or_two_seats_of_a_deal():
    evaluate(["spy.py:act", "greedy"], 4, rules=Rules(4, partners=True, max_turns=4))
    seen = [tuple(line.split()) for line in Path("seen").read_text().splitlines()]
    assert len(seen) == len({(pid, *deal) for pid, _, *deal in seen}) == 4 * 2
    tournament({"a": program(), "b": program()}, 2, rules=Rules(max_turns=2), paired=True)
    starts = [file.read_text().count('"start"') for file in Path().glob("heard-*")]
    assert starts == [1] * 8


def test_a_large_tournament_keeps_few_processes():
    def count(done, total):
        children = set(psutil.Process().children()) - earlier
        most.append(
            sum(
                child.status() != "zombie" and "program.py" in child.cmdline() for child in children
            )
        )

    most, earlier = [], set(psutil.Process().children())
    agents = {f"p{number}": program() for number in range(12)}
    tournament(agents, 2, rules=Rules(max_turns=2), gauntlet=True, progress=count)
    assert 2 <= max(most) <= 8


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
def test_a_pause_of_the_whole_job_costs_nobody_a_game():
    command = ["eval", program("slow"), "greedy", "--games", "2", "--move-time", "1", "--json"]
    with subprocess.Popen([sys.executable, "-m", "skipbo_cli", *command], stdout=-1) as job:
        wait_until(Path("thinking").exists)
        family = [psutil.Process(job.pid), *psutil.Process(job.pid).children(recursive=True)]
        for process in family:
            process.send_signal(signal.SIGSTOP)
        time.sleep(1.5)
        for process in family:
            process.send_signal(signal.SIGCONT)
        assert json.loads(job.communicate()[0])["agents"][0]["forfeits"] == 0


@needs("node")
def test_check_passes_the_starter_bot_and_says_what_fails_in_another(skipbo):
    passed = skipbo("check", f"cmd:node {STARTER}")
    assert (passed.status, passed.stdout.count(" us\n") + passed.stdout.count(" ms\n")) == (0, 5)
    Path("pairs.py").write_text(
        "def act(view):\n    me, you = view.stock_sizes\n    return view.moves[0]"
    )
    failed = skipbo("check", "pairs.py:act", "--players", 3)
    assert failed.status == 1
    assert all(words in failed.stdout for words in ("With 3 players", "me, you =", "not fit"))
