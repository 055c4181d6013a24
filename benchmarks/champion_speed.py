"""Time both champions' rounds against greedy, in turns. Keep the machine idle meanwhile."""

import time
from statistics import median

from figures import Cell, command_line, publish
from strength import Row, cells

from skipbo_agents import evaluate
from skipbo_env import Rules

ROWS = [
    Row("champion-v2", "greedy", games=40),
    Row("champion-v2", "greedy", games=8, match=True),
    Row("champion-v2", "greedy", Rules.preset("mattel", 4), 80),
]
TURNS = 7
COLUMNS = ("Table", "A round of `champion-v1`", "Of `champion-v2`", "Ratio")


def milliseconds(agent: str, row: Row, seed: int) -> float:
    began = time.process_time()
    result = evaluate([agent, row.opponent], row.games, seed, row.rules, match=row.match)
    return 1000 * (time.process_time() - began) / result.rounds


def measure(row: Row, turns: int) -> list[Cell]:
    agents = ("champion-v1", row.agent)
    _, *times = ([milliseconds(agent, row, seed) for agent in agents] for seed in range(turns + 1))
    first, second = map(median, zip(*times, strict=True))  # without the turn that compiles
    return [cells(row, 0, 0)[2], f"{first:.1f} ms", f"{second:.1f} ms", f"{second / first:.2f}x"]


if __name__ == "__main__":
    trial = command_line(__doc__).parse_args().trial
    rows = [measure(row, 1 if trial else TURNS) for row in ROWS]
    publish("champion_speed", "champion_speed.py", COLUMNS, rows, trial=trial, timed=True)
