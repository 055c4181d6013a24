import runpy
from pathlib import Path

from skipbo_env import BatchEnv, env
from skipbo_env.kernels.state import STATE

DOCS = Path(__file__).parents[2] / "docs"


def test_the_index_tables_are_current():
    script = runpy.run_path(str(DOCS / "index_tables.py"))
    page = script["PAGE"].read_text("utf-8")
    assert [name for _, name, _ in script["MARKED"].findall(page)] == list(script["TABLES"])
    assert script["with_current_tables"](page) == page, "run python docs/index_tables.py"


def test_the_sizes_in_the_prose_are_current():
    shape = env().observation_space("player_0")["observation"].shape
    assert f"int8 {shape}" in (DOCS / "environment.md").read_text("utf-8")
    step_bytes = sum(getattr(part, "nbytes", 0) for part in vars(BatchEnv(1).reset()).values())
    sizes = f"{STATE.itemsize:,} bytes. Each `Step` that you hold takes {step_bytes} more"
    assert sizes in (DOCS / "performance.md").read_text("utf-8")
