"""Write `tests/samples/release` with the first release, commit 286118c.

    git worktree add ../release 286118c
    PYTHONPATH=../release:../release/agents:../release/train python tests/release/write_samples.py

Run it only to add a sample or a pin. If a test of these files fails, mend the code.
"""

import contextlib
import io
import json
import shutil
import sys
import tarfile
import tempfile
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import pins
import stored

import skipbo_agents
import skipbo_train
from skipbo_cli.main import main as skipbo
from skipbo_env import Record, write_records

FOLDER = Path(__file__).resolve().parents[1] / "samples" / "release"
USERS_CODE = {
    "choice.py": "def first(view):\n    return view.moves[0]\n",
    "bot.py": """from choice import first


class Bot:
    def __init__(self, fails_until):
        self.fails_until = fails_until

    def act(self, view):
        if view.turn <= self.fails_until and view.hand[0] == 0:
            raise RuntimeError("a wild")
        return first(view)
""",
    "live.py": """class Patient:
    def __init__(self, turns):
        self.turns = turns

    def act(self, view):
        return view.moves[-1 if view.turn < self.turns else 0]
""",
}


class Stopped(KeyboardInterrupt):
    pass


def stop_halfway(done, total):
    if 2 * done >= total:
        raise Stopped


def write_runs(whole):
    for recipe, tiny in stored.RECIPES.items():
        skipbo_train.train(recipe, whole / recipe, tiny)
        skipbo_train.train(recipe, f"runs/{recipe}", tiny, lambda now: 2 * now.steps < now.total)
        yield f"runs/{recipe}", stored.moves_of(f"runs/{recipe}")
        yield f"runs/{recipe}, finished", stored.trained(whole / recipe)


def write_models():
    from sb3_contrib import MaskablePPO

    tiny = {"n_steps": 8, "batch_size": 32, "policy_kwargs": {"net_arch": {"pi": [4], "vf": [4]}}}
    kinds = [
        ("MlpPolicy", "planes", {}),
        (skipbo_train.MovePolicy, "moves", skipbo_train.PPO_DEFAULTS),
    ]
    Path("models").mkdir()
    for path, (policy, observation, arguments) in zip(stored.MODELS, kinds, strict=True):
        vec = skipbo_train.make_vec_env(4, observation=observation)
        MaskablePPO(policy, vec, seed=0, **arguments | tiny).learn(64).save(path)
        yield path, stored.moves_of(path)


def write_games():
    greedy, records = skipbo_agents.load("greedy"), []
    for path, table in zip(stored.POSITIONS, ("duel", "match"), strict=True):
        pins.play(greedy, game := pins.deal(table, 1), 150)
        assert not game.is_over
        Path(path).write_text(json.dumps(game.to_dict()), encoding="utf-8")
        yield path, stored.played_on(path)
    for table in pins.TABLES:
        actions = pins.play(greedy, game := pins.deal(table, 2))
        records.append(Record(game.rules, actions, seed=2, match=table == "match"))
    write_records("records.jsonl", records)
    yield "records.jsonl", [[record.result.ending, record.result.winners] for record in records]

    command = "play champion ppo --seat 1 --seed 3 --save game.jsonl"
    with patch("sys.stdin", io.StringIO()), contextlib.suppress(SystemExit):
        skipbo(command.split())


def write_results(whole):
    for work in stored.RESULTS:
        with contextlib.suppress(Stopped):
            work(out=work.__name__, progress=stop_halfway)
        yield work.__name__, work(out=whole / work.__name__)


def pack(name):
    def without_owner(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    shutil.rmtree("__pycache__", ignore_errors=True)
    with tarfile.open(FOLDER / name, "w:xz") as archive:
        for path in sorted(Path().iterdir()):
            archive.add(path, filter=without_owner)


def write_json(name, values):
    (FOLDER / name).write_text(json.dumps(values, indent=1) + "\n", encoding="utf-8")


def write_stored():
    with tempfile.TemporaryDirectory() as kept, tempfile.TemporaryDirectory() as whole:
        with contextlib.chdir(kept):
            for name, code in USERS_CODE.items():
                Path(name).write_text(code, encoding="utf-8", newline="\n")
            parts = (
                write_runs(Path(whole)),
                write_models(),
                write_games(),
                write_results(Path(whole)),
            )
            expected = {name: value for part in parts for name, value in part}
            pack("stored.tar.xz")
        write_json("stored.json", {"python": sys.version_info[:2], **expected})


def write_pins():
    write_json("pins.json", {name: pins.digest(pin()) for name, pin in pins.PINS.items()})


if __name__ == "__main__":
    if find_spec("skipbo_agents.sitting") is None:  # a module that only the release has
        sys.exit(f"This is not the release's code.\n\n{__doc__}")
    for part in sys.argv[1:] or ("pins", "stored"):
        {"pins": write_pins, "stored": write_stored}[part]()
