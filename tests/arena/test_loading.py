import ntpath
import os
import shutil
import subprocess
import sys

import pytest

import skipbo_agents
from skipbo_agents import AgentError, as_agent, load
from skipbo_agents.shipped import PPO, SHIPPED, TRAINED
from skipbo_env import Game

VIEW = Game(seed=0).view(0)
BOT = """
class Bot:
    def __init__(self, risk=0.0, style="café"):
        self.risk, self.style = risk, style

    def act(self, view):
        return view.moves[0]

def last(view, back=1):
    return view.moves[-back]

def make():
    return Bot(risk=9)

ready = Bot(risk=5)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my.py").write_text(BOT, encoding="utf-8")
    return tmp_path


@pytest.mark.parametrize("name", SHIPPED)
def test_each_shipped_agent_is_listed_and_makes_a_legal_move(name, skipbo):
    assert name in skipbo("agents").stdout.split()
    assert int(load(name).act(VIEW)) in VIEW.legal_actions


def test_a_name_may_have_another_case_and_stray_spaces():
    assert type(load("  Greedy ")) is type(load("greedy"))


def test_arguments_are_literals():
    bot = load("my.py:Bot(0.3, style=['a:b.py:C', (1, None), True])")
    assert load("my.py:Bot(style=false)").style is False
    assert (bot.risk, bot.style) == (0.3, ["a:b.py:C", (1, None), True])


def test_a_function_a_factory_and_a_ready_object_are_agents():
    assert load("my.py:last").act(VIEW) == VIEW.moves[-1]
    assert load("my.py:last(back=2)").act(VIEW) == VIEW.moves[-2]
    assert load("my.py:make").risk == 9
    assert load("my.py:ready").risk == 5


def test_a_module_is_found_in_the_current_folder(folder):
    (folder / "loading_test_bots.py").write_text(BOT, encoding="utf-8")
    assert load("loading_test_bots:Bot(risk=1)").risk == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_loads_as_people_save_it(folder, encoding):
    file = folder / "my bots (ré)" / "a b.py"
    file.parent.mkdir()
    file.write_bytes(BOT.replace("\n", "\r\n").encode(encoding))
    assert load(f"{file}:Bot(risk=2)").style == "café"


def test_a_path_with_a_drive_letter_parses(folder):
    path = str(folder / "my.py") if os.path is ntpath else r"C:\bots\my.py"
    with open(path, "w", encoding="utf-8") as file:  # elsewhere, a file with that very name
        file.write(BOT)
    assert load(f"{path}:Bot(risk=0.3)").risk == 0.3
    with pytest.raises(AgentError, match=r"no file or folder Q:\\runs\\a"):
        load(r"Q:\runs\a")


def test_an_edited_file_is_loaded_anew(folder):
    assert load("my.py:make").risk == 9
    (folder / "my.py").write_text(BOT.replace("risk=9", "risk=8"), encoding="utf-8")
    assert load("my.py:make").risk == 8


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("", "names no agent"),
        ("x" * 5000, "names no agent"),
        ("greedy(level=2", "brackets"),
        ("greedy(level=2)", "can't make greedy: TypeError"),
        ("ppo(level=2)", "unexpected keyword argument .level."),
        ("ppo-v9", "did you mean .ppo-v1."),
        ("my.py", "my.py:MyBot"),
        ("my.py:Bott", "'Bott'.*Bot, last"),
        ("my.py:Bot(risk=open('x'))", "Python literal"),
        ("my.py:Bot(risk=1, risk=2)", "give each once"),
        ("my.py:Bot(nerve=1)", "unexpected keyword argument 'nerve'"),
        ("my.py:ready(risk=1)", "already an agent"),
        ("other.py:Bot", "no file other.py"),
        ("no_such_module:Bot", "No module named 'no_such_module'"),
        ("runs/none", "no file or folder runs/none"),
        (".", "holds no best.safetensors"),
        ("broken.py:Bot", r"SyntaxError.*broken.py, line 2"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named(folder, spec, message):
    (folder / "broken.py").write_text("\nclass Bot(:")
    with pytest.raises(AgentError, match=message):
        load(spec)


def test_as_agent_keeps_an_agent_and_adapts_the_rest():
    class OnlyBatches:
        observation = "planes"

        def act_batch(self, observations, masks):
            return masks.argmax(axis=1)

    greedy = load("greedy")
    assert as_agent(greedy) is greedy
    assert as_agent(lambda view: view.moves[1]).act(VIEW) == VIEW.moves[1]
    assert as_agent(OnlyBatches).act(VIEW) == VIEW.legal_actions[0]
    with pytest.raises(AgentError, match=r"act\(view\)"):
        as_agent(7)


def test_every_public_name_exists():
    assert all(getattr(skipbo_agents, name) for name in skipbo_agents.__all__)
    assert not hasattr(skipbo_agents, "no_such_name")


def test_a_bots_first_move_imports_no_heavy_library():
    code = (
        "import sys, skipbo_agents, skipbo_env;"
        "skipbo_agents.load('greedy').act(skipbo_env.Game(seed=0).view(0));"
        "print(*{'matplotlib', 'pydantic', 'torch', 'scipy.linalg', 'dask'} & set(sys.modules))"
    )
    load("greedy").act(Game(seed=0).view(0))  # compiling does need SciPy
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


@pytest.mark.parametrize("name", ["ppo", "champion"])
def test_a_trained_agent_also_has_a_versioned_name(name, skipbo):
    game, plain, versioned = Game(seed=3), load(name), load(f"{name}-v1")
    for _ in range(40):
        view = game.view(game.current_player)
        action = plain.act(view)
        assert versioned.act(view) == action
        game.step(action)
    assert f"{name}-v1" in skipbo("agents").stdout.split()


def test_a_run_hides_a_new_name_but_not_a_released_one(folder):
    for name in ("champion", "champion-v1"):
        (folder / name).mkdir()
        shutil.copy(PPO, folder / name / "best.safetensors")
    assert type(load("champion-v1")) is type(load("ppo")) is not type(load("champion"))


def test_a_loaded_agent_is_named_as_it_was_asked_for(folder):
    (folder / "runs/a (1)").mkdir(parents=True)
    shutil.copy(TRAINED / "champion.safetensors", folder / "runs/a (1)/best.safetensors")
    specs = ["ppo", "ppo-v1", "champion", "champion(level=2)", "runs/a (1)", "runs/a (1)(level=2)"]
    assert [load(spec).name for spec in specs] == specs
    assert load(specs[-1]).level == 2
    for own in ("Bot", "Bot(risk=1)", "last", "last(back=2)"):
        assert load(f"my.py:{own}").name == own
