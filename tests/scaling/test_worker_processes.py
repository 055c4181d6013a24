"""What a bot does to the process that it plays in, and what that process leaves behind."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from fixtures.cluster import wait_until

from skipbo_agents import evaluate
from skipbo_agents.execution import check_workers, usable_cores
from skipbo_env import Rules, SkipBoError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they use POSIX signals")

RULES = Rules(stock_size=3)
BOTS = """
import ctypes, multiprocessing, os, subprocess, sys
from pathlib import Path

SESSIONS = (0, 1) if 'DETACH' in os.environ else (0, 0)

def start_children():
    "A plain child, one that has left the group, and one whose parent has gone."
    children = [subprocess.Popen(["sleep", "600"], start_new_session=own).pid for own in SESSIONS]
    orphan = subprocess.check_output("sleep 600 >/dev/null & echo $!", shell=True)
    with Path(__file__).with_name("pids").open("a") as pids:
        print(os.getpid(), *children, int(orphan), file=pids)

class Parent:
    def __init__(self, *endings):
        self.endings = endings

    def act(self, view):
        if view.turn == view.seat and len(view.hand) == 5:
            start_children()
            if self.endings[view.seat] == "crash":
                os.abort()
            if self.endings[view.seat] == "hang":
                ctypes.PyDLL(None).sleep(600)  # which holds the GIL
        return view.moves[0]

class Forking:
    def __init__(self):
        with multiprocessing.Pool(1) as pool:
            assert pool.map(double, [2]) == [4]

    def act(self, view):
        return view.moves[0]

def double(number):
    return 2 * number
"""
# It has no guard for __main__, and its folder has a module named as one of Python's.
SCRIPT = """
import sys, skipbo_agents
print("started", flush=True)
try:
    skipbo_agents.evaluate(["bots.py:Parent('hang', 'hang')", "greedy"], 2, move_time=600)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.fixture
def bots(tmp_path):
    (tmp_path / "bots.py").write_text(BOTS)
    return tmp_path / "bots.py"


def assert_all_have_ended(bots):
    pids = list(map(int, bots.with_name("pids").read_text().split()))
    assert len(pids) >= 4
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            wait_until(lambda pid=pid: psutil.Process(pid).status() == "zombie", 10)


def test_a_bots_processes_end_with_its_crash_and_with_the_run(bots):
    result = evaluate([f"{bots}:Parent('crash', 'play')", "greedy"], 2, rules=RULES)
    assert result.agents[0].forfeit_causes == {"crash": 1}
    assert result.forfeit_records[0].notes["detail"] == f"signal {signal.SIGABRT.value}"
    assert_all_have_ended(bots)


def test_a_bots_processes_end_with_its_timeout(bots, monkeypatch):
    monkeypatch.setenv("DETACH", "1")
    result = evaluate([f"{bots}:Parent('play', 'hang')", "greedy"], 2, rules=RULES, move_time=1)
    assert result.agents[0].forfeit_causes == {"timeout": 1}
    assert_all_have_ended(bots)


@pytest.mark.parametrize(
    ("ending", "said"), [("SIGINT", "started\ninterrupted\n"), ("SIGKILL", "started\n")]
)
def test_nothing_outlives_a_script_that_is_stopped(bots, tmp_path_factory, ending, said):
    script, temporary = tmp_path_factory.mktemp("s") / "script.py", tmp_path_factory.mktemp("t")
    script.write_text(SCRIPT)
    bots.with_name("random.py").write_text("raise SystemExit('taken for the real one')")
    with subprocess.Popen(
        [sys.executable, script],
        cwd=bots.parent,
        env={**os.environ, "TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as run:
        pids = bots.with_name("pids")
        wait_until(lambda: run.poll() is not None or (pids.exists() and pids.read_text()))
        if ending == "SIGINT":
            os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        else:
            run.kill()
        assert run.communicate(timeout=60)[0].decode() == said
    assert_all_have_ended(bots)
    assert os.listdir(temporary) == []


def test_a_bot_may_use_a_pool_even_under_a_daemon(bots, capfd, monkeypatch):
    if multiprocessing.get_all_start_methods()[0] != "fork":
        bots.write_text(BOTS.replace("multiprocessing.", "multiprocessing.get_context('fork')."))
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)  # as a Dask worker is
    forking = evaluate([f"{bots}:Forking", "greedy"], 4, rules=RULES)
    plain = evaluate([lambda view: view.moves[0], "greedy"], 4, rules=RULES)
    assert [row["actions"] for row in forking.rows()] == [row["actions"] for row in plain.rows()]
    assert (forking.agents[0].forfeits, capfd.readouterr().err) == (0, "")
    assert multiprocessing.current_process().daemon


def test_a_live_agent_takes_the_callers_hash_seed_along(monkeypatch):
    def checking(view):
        return view.moves[0] if os.environ["PYTHONHASHSEED"] == "123" else None

    monkeypatch.setenv("PYTHONHASHSEED", "123")
    assert evaluate([checking, "greedy"], 2, rules=RULES, move_time=60).agents[0].forfeits == 0


def test_cores_follow_the_affinity_and_workers_follow_the_cores(caplog):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert (usable_cores(), check_workers(4, None), caplog.text) == (1, 4, "")
        assert check_workers(64, None) == 64
        assert "64 workers would share 1 core," in caplog.text
        with pytest.raises(SkipBoError, match="use --workers 1, or --scheduler"):
            check_workers(1000, None)
    finally:
        os.sched_setaffinity(0, allowed)
