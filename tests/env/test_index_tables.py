import runpy
from pathlib import Path

from skipbo_env import env

DOCS = Path(__file__).parents[2] / "docs"


def test_the_index_tables_are_current():
    script = runpy.run_path(str(DOCS / "index_tables.py"))
    page = script["PAGE"].read_text("utf-8")
    assert [name for _, name, _ in script["MARKED"].findall(page)] == list(script["TABLES"])
    assert script["with_current_tables"](page) == page, "run python docs/index_tables.py"


def test_the_size_in_the_prose_is_current():
    shape = env().observation_space("player_0")["observation"].shape
    assert f"int8 {shape}" in (DOCS / "environment.md").read_text("utf-8")
