"""Measure a table of scores between shipped agents."""

from typing import NamedTuple

from figures import Cell, command_line, publish, score

from skipbo_agents import evaluate
from skipbo_cli.output import progress
from skipbo_env import Rules

SEED = 1
COLUMNS = ("Agent", "Against", "Table", "Games", "Score", "An even share")


class Row(NamedTuple):
    agent: str
    opponent: str
    rules: Rules = Rules()
    games: int = 4000
    match: bool = False


TABLES = {
    "ladder": [
        Row("greedy", "random"),
        Row("blocker", "greedy"),
        Row("planner", "greedy"),
        Row("planner", "blocker"),
        Row("ppo", "greedy"),
        Row("ppo", "planner"),
        Row("champion", "greedy"),
        Row("champion", "planner"),
        Row("champion", "ppo"),
    ],
    "other_tables": [
        Row("ppo", "greedy", Rules(3), 1200),
        Row("ppo", "greedy", Rules(4)),
        Row("ppo", "greedy", Rules(5), 1200),
        Row("ppo", "greedy", Rules(6), 1200),
        Row("ppo", "greedy", Rules(4, partners=True), 1200),
        Row("champion", "greedy", Rules(4)),
        Row("champion", "planner", Rules(6)),
        Row("champion", "planner", Rules(4, partners=True)),
        Row("champion", "planner", Rules(deck="two_decks")),
        Row("champion", "planner", Rules(deck="three_decks")),
    ],
    "level_2": [Row("champion(level=2)", "champion", games=2000)],
    "champion_v2": [
        Row("champion-v2", "champion-v1"),
        Row("champion-v2", "champion-v1", games=400, match=True),
        Row("champion-v2(aim='round')", "champion-v1", games=400, match=True),
    ],
    "more_players_v2": [
        Row("champion-v2", "champion-v1", Rules(3), 600, match=True),
        Row("champion-v2(aim='round')", "champion-v1", Rules(3), 600, match=True),
        Row("champion-v2", "champion-v1", Rules.preset("mattel", 4), 4000),
        Row("champion-v2", "champion-v1", Rules.preset("mattel", 6), 6000),
    ],
}


def cells(row: Row, games: int, scored: Cell) -> list[Cell]:
    rules = row.rules
    table = f"{rules.players} players{' as partners' * rules.partners}, stock {rules.stock_size}"
    if rules.deck != "skipbo":
        table += f", `{rules.deck}`"
    if row.match:
        table += f", matches of `{rules.scoring}` to {rules.target}"
    even = f"{100 / rules.sides:.3g}%"
    return [f"`{row.agent}`", f"`{row.opponent}`", table, games, scored, even]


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
