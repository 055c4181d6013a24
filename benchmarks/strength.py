"""Measure a table of scores between shipped agents."""

from typing import NamedTuple

from figures import Cell, command_line, publish, score

from skipbo_agents import evaluate
from skipbo_cli.output import progress
from skipbo_env import Rules

SEED = 1
COLUMNS = ("Agent", "Against", "Table", "Games", "Score")


class Row(NamedTuple):
    agent: str
    opponent: str
    rules: Rules = Rules()
    games: int = 4000
    match: bool = False


TABLES = {
    "ladder": [
        Row("blocker", "greedy"),
        Row("planner", "greedy"),
        Row("ppo", "greedy"),
        Row("ppo", "planner"),
        Row("champion", "greedy"),
        Row("champion", "ppo"),
    ],
    "champion_v2": [
        Row("champion-v2", "champion-v1"),
        Row("champion-v2", "champion-v1", games=400, match=True),
        Row("champion-v2", "champion-v1", Rules(3), 600, match=True),
        Row("champion-v2", "champion-v1", Rules.preset("mattel", 4), 4000),
        Row("champion(level=2)", "champion", games=2000),
    ],
}


def describe(rules: Rules, match: bool) -> str:
    table = f"{rules.players} players, stock {rules.stock_size}"
    return f"{table}, matches to {rules.target}" if match else table


def cells(row: Row, games: int, scored: Cell) -> list[Cell]:
    return [f"`{row.agent}`", f"`{row.opponent}`", describe(row.rules, row.match), games, scored]


def measure(row: Row, workers: int, trial: bool) -> list[Cell]:
    agents, games = [row.agent, row.opponent], 2 if trial else row.games
    with progress(" against ".join(agents)) as update:
        result = evaluate(
            agents, games, SEED, row.rules, match=row.match, workers=workers, progress=update
        )
    return cells(row, result.games, score(result.agents[0]))


if __name__ == "__main__":
    parser = command_line(__doc__, TABLES)
    parser.add_argument("--workers", type=int, default=1)
    asked = parser.parse_args()
    rows = [measure(row, asked.workers, asked.trial) for row in TABLES[asked.table]]
    publish(asked.table, f"strength.py {asked.table}", COLUMNS, rows, trial=asked.trial)
