"""`--resume` refuses exactly when an agent has changed."""

import functools
import json
import random
import re
import shutil
import sys
from argparse import Namespace
from collections import defaultdict

import numpy as np
import pytest
from helpers import SAMPLES

from skipbo_agents import evaluate, load
from skipbo_agents.arena.play.entry import enter
from skipbo_agents.arena.storage.identity import data_hashes, identify
from skipbo_agents.champion import Champion
from skipbo_agents.shipped import PPO, TRAINED
from skipbo_env import Game, Rules, SkipBoError

RULES = Rules(stock_size=1)


class Holder:
    def __init__(self, held):
        self.held = held

    def act(self, view):
        return view.moves[0]


def known_as(agent):
    return identify(enter(agent))


def made(source):
    """The `it` that a script defines."""
    names = {"__name__": "__main__", "functools": functools}
    exec(source, names)
    return names["it"]


def module_with(pick):
    module = type(sys)("settings")
    module.__file__, module.PICK = "settings.py", pick
    return lambda view: view.moves[module.PICK]


def slotted(value):
    agent = made("class A:\n __slots__ = 'pick'\nclass B(A):\n __slots__ = ()\nit = B()")
    agent.pick = value
    return agent


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_shipped_agent_is_known_by_its_versioned_name_however_it_is_given():
    used = load("champion")
    used.reset(5)
    used.act(Game(seed=0).view(0))
    ways = ["champion", "Champion-v1", "champion(level=1)", Champion, used]
    assert {known_as(way) for way in [*ways, TRAINED / "champion.safetensors"]} == {"champion-v1"}
    assert known_as("champion(2)") == known_as(Champion(level=2)) == "champion-v1(level=2)"
    assert known_as(load("ppo")) == known_as("ppo") == "ppo-v1"
    assert known_as(load("greedy")) == "greedy"


def test_a_shipped_agent_that_was_tampered_with_is_another():
    patched, retrained = load("greedy"), load("ppo")
    patched.act = lambda view: view.moves[0]
    retrained.tensors = {name: -tensor for name, tensor in retrained.tensors.items()}
    assert known_as(patched) != "greedy"
    assert known_as(retrained) != "ppo-v1"


A, B = [1], [2]
DIFFERENT = {
    "slice": (made("it = lambda v: v[1:]"), made("it = lambda v: v[2:]")),
    "slice object": (slice(1, None), slice(2, None)),
    "array shape": (np.zeros((2, 3)), np.zeros((3, 2))),
    "array type": (np.zeros(2, np.int32), np.zeros(2, np.float32)),
    "numpy number": (np.float32(1), np.float32(2)),
    "digits": ([1, 23], [12, 3]),
    "nesting": ([[1], 2], [[1, 2]]),
    "list or tuple": ([1], (1,)),
    "set of tuples": ({(1, 2)}, {(1, 3)}),
    "set of objects": ({Holder(1)}, {Holder(2)}),
    "order of a dict": ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
    "default of a dict": (defaultdict(int), defaultdict(list)),
    "which of two": ([A, B, A], [A, B, B]),
    "huge number": (10**5000, 10**5001),
    "python generator": (random.Random(1), random.Random(2)),
    "numpy generator": (np.random.default_rng(1), np.random.default_rng(2)),
    "old numpy generator": (np.random.RandomState(1), np.random.RandomState(2)),
    "pattern": (re.compile("a"), re.compile("b")),
    "bytes": (bytearray(b"a"), bytearray(b"b")),
    "range": (range(2), range(3)),
    "built-in": (min, max),
    "ufunc": (np.sin, np.cos),
    "numpy function": (np.argmin, np.argmax),
    "method of C": (A.append, B.append),
    "inherited slot": (slotted(1), slotted(2)),
    "constant of a module": (module_with(0), module_with(1)),
    "names in a class": (made("class it: a, b = 1, 2"), made("class it: b, a = 1, 2")),
    "cached function": tuple(made(f"it = functools.cache(lambda: {n})") for n in (1, 2)),
    "cached property": tuple(
        made(f"class it: x = functools.cached_property(lambda self: {n})") for n in (1, 2)
    ),
    "level within": (Champion(), Champion(level=2)),
    "rules": (Rules(), Rules(3)),
}


@pytest.mark.parametrize("what", DIFFERENT)
def test_a_change_is_noticed(what):
    one, other = DIFFERENT[what]
    assert known_as(Holder(one)) != known_as(Holder(other))


def test_a_change_in_a_torch_network_is_noticed_and_its_mode_is_none():
    from torch import nn

    first = nn.Linear(2, 2)
    layers = (nn.ReLU(), nn.Tanh(), nn.LeakyReLU(0.1), nn.LeakyReLU(0.2), nn.Linear(2, 2))
    networks = [nn.Sequential(first, layer) for layer in layers]
    hashes = [known_as(Holder(network)) for network in networks]
    assert len(set(hashes)) == len(layers)
    assert known_as(Holder(networks[0].eval())) == hashes[0]


def test_a_torch_networks_own_settings_count_and_its_last_output_does_not():
    import torch

    def with_attribute(name, value):
        network = made("import torch\nclass Net(torch.nn.Module): pass\nit = Net()")
        setattr(network, name, value)
        return known_as(Holder(network))

    for name, form in (("config", Holder), ("args", lambda n: Namespace(n=n)), ("_scale", float)):
        assert with_attribute(name, form(1)) != with_attribute(name, form(2))
    assert with_attribute("last", torch.zeros(1)) == with_attribute("last", torch.ones(1))


def test_a_module_that_a_live_function_imports_counts_before_its_first_call(folder, monkeypatch):
    (folder / "late_pick.py").write_text("PICK = 0")
    monkeypatch.syspath_prepend(folder)
    agent = made("def it(view):\n import late_pick\n return view.moves[late_pick.PICK]")
    before = known_as(agent)
    agent(Game(seed=0).view(0))
    assert known_as(agent) == before
    sys.modules["late_pick"].PICK = 1
    assert known_as(agent) != before


@pytest.mark.parametrize(
    ("module", "imports"),
    [
        ("project/nets/pick.py", "from nets.pick import PICK"),
        ("lib/pick.py", "sys.path.append(str(Path(__file__).parents[1] / 'lib')); import pick"),
    ],
)
def test_the_users_own_modules_count_in_other_folders_too(folder, monkeypatch, module, imports):
    for name, text in (
        (module, "PICK = 0"),
        ("bots/bot.py", f"import numpy, skipbo_env\n{imports}"),
    ):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)
    monkeypatch.syspath_prepend(folder / "project")
    before = data_hashes(enter("bots/bot.py:act"))
    (folder / module).write_text("PICK = 1")
    assert list(before) == [module.partition("/")[2]]
    assert data_hashes(enter("bots/bot.py:act")) != before


def test_what_cannot_change_a_move_is_no_change():
    one, other, used = Holder(1), Holder.__new__(Holder), load("planner")
    one.more, other.more, other.held = 2, 2, 1
    used.act(Game(seed=0).view(0))
    alike = [
        (one, other),
        ({0, 8}, {8, 0}),
        (used, load("planner")),
        (random.Random(1), random.Random(1)),
        (made("it = lambda: 1"), made("\n\n# moved\nit = lambda: 1")),
        tuple(made(f"moves = {n}\nit = lambda view: view.moves") for n in (1, 2)),
    ]
    for first, second in alike:
        assert known_as(Holder(first)) == known_as(Holder(second))


def test_looking_at_an_agent_leaves_the_global_generators_alone():
    agent = Holder(0)
    agent.reset = lambda seed: (random.seed(seed), np.random.seed(seed))
    before = random.getstate(), np.random.get_state()[1].tolist()
    evaluate([agent, "greedy"], 2, rules=RULES, out="out")
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


def test_a_bot_is_the_same_when_moved_or_saved_with_other_line_ends(folder):
    for place, ending in (("a", "\n"), ("b", "\r\n")):
        (folder / place).mkdir()
        (folder / place / f"{place}.py").write_bytes(f"x = 1{ending}y = 2".encode())
        (folder / place / "net.bin").write_text("1")
    one = known_as("a/a.py:Bot(file='a/net.bin', risk=1)")
    assert known_as("b/b.py:Bot(risk=1, file='b/net.bin')") == one
    assert known_as("b/b.py:Bot(risk=2, file='b/net.bin')") != one


def test_a_module_from_importlib_counts_and_so_does_a_file_that_is_read_but_not_written(folder):
    (folder / "data").mkdir()
    for name in ("tricks.py", "data/table.txt", "moves.txt"):
        (folder / name).write_text("1")
    (folder / "bot.py").write_text(
        "import importlib, pathlib\n"
        "HERE = pathlib.Path(__file__).parent\n"
        "TABLE = (HERE / 'data' / 'table.txt').read_text()\n"
        "LOG = HERE / 'moves.txt'\n"
        "def act(view):\n"
        "    importlib.import_module('tricks')\n"
        "    print(view.turn, file=open(LOG, 'a'))\n"
        "    return view.moves[0]\n"
    )
    assert list(data_hashes(enter("bot.py:act"))) == ["data/table.txt"]
    evaluate(["bot.py:act", "greedy"], 2, rules=RULES, out="out")
    before = known_as("bot.py:act")
    (folder / "data/table.txt").write_text("2")
    with pytest.raises(SkipBoError, match=r"data/table\.txt, which bot\.py:act reads, has changed"):
        evaluate(["bot.py:act", "greedy"], 2, rules=RULES, out="out", resume=True)
    (folder / "tricks.py").write_text("2")
    assert known_as("bot.py:act") != before


def test_a_run_resumes_under_other_names_another_version_and_fewer_known_rules(folder):
    shutil.copy(PPO, "mine.safetensors")
    first = evaluate(["ppo", "greedy"], 2, rules=RULES, out="out")
    settings = json.loads((folder / "out/settings.json").read_bytes())
    settings["skipbo_version"] = "0.0.1"
    del settings["rules"]["max_rounds"]
    (folder / "out/settings.json").write_text(json.dumps(settings))
    for agent in ("ppo-v1", load("ppo"), "mine.safetensors"):
        again = evaluate({"a": agent, "b": "greedy"}, 2, rules=RULES, out="out", resume=True)
        assert again.agents[0].stock_margin == first.agents[0].stock_margin
    with pytest.raises(SkipBoError, match="did not have that place"):
        evaluate(["greedy", "ppo"], 2, rules=RULES, out="out", resume=True)


def test_where_the_first_releases_hash_is_of_no_use_the_saved_games_decide(folder):
    def resume(agent):
        return evaluate({"mine": agent, "random": "random"}, 64, 1, RULES, out="old", resume=True)

    shutil.copytree(SAMPLES / "evaluation_v1", "old")
    with pytest.raises(SkipBoError, match="mine has changed"):
        resume("planner")
    settings = folder / "old/settings.json"
    settings.write_text(settings.read_text().replace('"greedy"', '"mine"'))
    planner, greedy = load("planner"), load("greedy")
    with pytest.raises(SkipBoError, match="mine has changed"):
        resume(lambda view: planner.act(view))
    assert resume(lambda view: greedy.act(view)).games == 64


def test_the_hashes_that_folders_hold_stay_the_same(folder):
    (folder / "bot.py").write_text("x = 1")
    agents = SAMPLES / "run_v1", SAMPLES / "value_v1.safetensors", "bot.py:Bot(risk=0.5)"
    hashes = [known_as(agent).removeprefix("sha256:")[:16] for agent in agents]
    assert hashes == ["eb80aceab5983d1f", "1a8dd08aea39483e", "6b0c0fc4bb6c3c18"]
