"""Two bots whose folders hold modules of the same names."""

import sys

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
    "scripts_pickle": "import pickle; return pickle.loads(b'c__main__\\nby_from\\n.')()",
    "own_path": "sys.path.insert(0, HERE + '/lib'); import within; return within.PICK",
    "programs_namesake": "import helpers; return helpers.PICK",
}


@pytest.fixture(autouse=True)
def bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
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
            + "def act(view):\n    (pick,) = {way() for way in WAYS}\n    return view.moves[pick]",
        }
        for place, text in files.items():
            (tmp_path / name / place).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / place).write_text(text)


def test_in_the_arena_each_has_its_own_and_the_caller_is_untouched():
    def games(agents):
        played = evaluate(dict(zip("ab", agents, strict=True)), 2, rules=Rules(stock_size=2))
        return list(played.rows())

    path, modules = list(sys.path), set(sys.modules)
    alone = games([lambda view: view.moves[0], lambda view: view.moves[-1]])
    assert games(["first/bot.py:act", "last/bot.py:act"]) == alone
    assert sys.path == path
    assert not {"bot", "tricks"} & (set(sys.modules) - modules)


def test_in_one_process_a_clash_is_refused(tmp_path):
    for name, pick in (("one", 0), ("two", -1)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "picks.py").write_text(f"PICK = {pick}")
        (tmp_path / name / "plain.py").write_text(f"def act(view): return view.moves[{pick}]")
        (tmp_path / name / "lazy.py").write_text("def act(view):\n    import picks")
    moves = [load(f"{name}/plain.py:act").act(VIEW) for name in ("one", "two")]
    assert moves == [VIEW.moves[0], VIEW.moves[-1]]
    load("one/lazy.py:act")
    with pytest.raises(AgentError, match=r"has a module picks, and this process has another.*one"):
        load("two/lazy.py:act")
