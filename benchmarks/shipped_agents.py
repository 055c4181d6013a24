"""Run the standard benchmark for each shipped agent, and put the table in docs/evaluation.md.

python benchmarks/shipped_agents.py [WORKERS]
"""

import re
import sys
from pathlib import Path

import skipbo_agents
from skipbo_agents.arena.reports.text import markdown_table, span
from skipbo_agents.shipped import SHIPPED
from skipbo_cli.output import progress
from skipbo_env.files import write_atomic

PAGE = Path(__file__).parents[1] / "docs" / "evaluation.md"
TABLE = re.compile(r"(?<=<!-- shipped agents -->\n).*?(?=<!-- end -->)", re.DOTALL)


def table(result: skipbo_agents.Benchmark) -> str:
    rows = [["Test", *(group.name for group in result.groups)]]
    for line in result.groups[0].scores:
        estimates = (group.scores[line] for group in result.groups)
        rows.append([line, *(f"{100 * one.score:.1f} ({span(one.ci95)})" for one in estimates)])
    return markdown_table(rows) + "\n"


if __name__ == "__main__":
    workers = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    with progress("Playing") as update:
        result = skipbo_agents.benchmark([*SHIPPED], workers=workers, debug=True, progress=update)
    write_atomic(PAGE, TABLE.sub(table(result), PAGE.read_text(encoding="utf-8")))
    print(table(result))
