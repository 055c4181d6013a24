"""Two bots whose folders hold modules of the same names."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from skipbo_agents import AgentError, evaluate, load
from skipbo_env import Game, Rules

VIEW = Game(seed=0).view(0)
WAYS = {
    "import": "import tricks; return tricks.PICK",
    "from": "from tricks import PICK; return PICK",
    "importlib": "import importlib; return importlib.import_module('tricks').PICK",
    "package": "import kit.part; return kit.part.PICK",
    "relative": "from kit import indirect; return indirect.pick()",
    "bare_folder": "from bare import part; return part.PICK",
    "data": "import importlib.resources as r; return int((r.files('kit') / 'pick').read_text())",
    "pkgutil": "import pkgutil; return int(pkgutil.get_data('kit', 'pick'))",
    "pickle": "import pickle; return pickle.loads(b'ctricks\\nPICK\\n.')",
    "own_path": "sys.path.insert(0, HERE + '/lib'); import within; return within.PICK",
    "programs_namesake": "import helpers; return helpers.PICK",
}


@pytest.fixture(autouse=True)
def bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, pick in (("first", 0), ("last", -1)):
        files = dict.fromkeys(
            ["tricks.py", "helpers.py", "kit/part.py", "bare/part.py", "lib/within.py"],
            f"PICK = {pick}",
        )
        files |= {
            "kit/__init__.py": "",
            "kit/pick": str(pick),
            "kit/indirect.py": "def pick():\n    from .part import PICK\n    return PICK",
            "random.py": "raise ImportError('it replaced a library')",
            "bot.py": "import os, random, sys\nHERE = os.path.dirname(__file__)\n"
            + "".join(f"def by_{way}():\n    {code}\n" for way, code in WAYS.items())
            + f"WAYS = [{', '.join(f'by_{way}' for way in WAYS)}]\n"
            + f"def act(view, way='import'):\n    return view.moves[WAYS[{[*WAYS]}.index(way)]()]",
        }
        for place, text in files.items():
            (tmp_path / name / place).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / place).write_text(text)


@pytest.mark.parametrize("way", WAYS)
def test_each_bot_gets_its_own_module_in_any_order_and_thread(way):
    first = load(f"first/bot.py:act(way={way!r})")
    assert first.act(VIEW) == VIEW.moves[0]
    last = load(f"last/bot.py:act(way={way!r})")
    with ThreadPoolExecutor(4) as threads:
        moves = list(threads.map(lambda bot: bot.act(VIEW), [last, first] * 4))
    assert moves == [VIEW.moves[-1], VIEW.moves[0]] * 4


def test_the_program_keeps_its_own_module_of_that_name():
    load("first/bot.py:act(way='programs_namesake')").act(VIEW)
    from helpers import SAMPLES

    assert SAMPLES.is_dir()


def test_tools_can_look_at_every_module_after_a_bots_folder_is_gone(tmp_path):
    for name in ("first", "last"):
        load(f"{name}/bot.py:act(way='package')").act(VIEW)
    sys.path[:] = [place for place in sys.path if not place.startswith(str(tmp_path))]
    assert getattr(sys.modules["kit.part"], "__file__", None) is None


def test_a_bot_does_not_borrow_a_module_that_it_lacks(tmp_path):
    (tmp_path / "third").mkdir()
    (tmp_path / "third/bot.py").write_text("from tricks import PICK\ndef act(view): pass")
    load("first/bot.py:act").act(VIEW)
    with pytest.raises(AgentError, match="No module named 'tricks'"):
        load("third/bot.py:act")


def test_in_a_worker_they_play_as_they_would_alone_and_the_caller_is_untouched():
    def games(agents, **options):
        played = evaluate(
            dict(zip("ab", agents, strict=True)), 2, rules=Rules(stock_size=2), **options
        )
        return list(played.rows())

    alone = games([lambda view: view.moves[0], lambda view: view.moves[-1]])
    specs = ["first/bot.py:act", "last/bot.py:act"]
    path, finders, modules = list(sys.path), list(sys.meta_path), set(sys.modules)
    assert games(specs) == alone
    assert (sys.path, sys.meta_path) == (path, finders)
    assert not any(
        name.startswith(("skipbo_user", "tricks")) for name in set(sys.modules) - modules
    )
    assert games([load(spec) for spec in specs], move_time=60) == alone
