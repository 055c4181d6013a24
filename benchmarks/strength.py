"""Prints the table of win rates in docs/agents.md.

python benchmarks/strength.py [WORKERS]
"""

import sys

from skipbo_agents import evaluate
from skipbo_agents.arena.reports.text import span
from skipbo_env import Rules

GAMES, SEED = 4000, 1
DUEL = "2 players, stock 30", Rules()
ROWS = [
    ("greedy", "random", *DUEL),
    ("blocker", "greedy", *DUEL),
    ("planner", "blocker", *DUEL),
    ("planner", "greedy", *DUEL),
    ("champion", "greedy", *DUEL),
    ("champion", "greedy", "4 players, stock 15, one against three", Rules(4)),
    ("champion", "planner", *DUEL),
    ("champion", "planner", "2 players, `two_decks`, stock 20", Rules(deck="two_decks")),
    ("champion", "planner", "2 players, `three_decks`, stock 30", Rules(deck="three_decks")),
    ("champion", "planner", "6 players, stock 15, one against five", Rules(6)),
    ("champion", "planner", "4 players as partners, stock 15", Rules(4, partners=True)),
    ("champion", "ppo", *DUEL),
]

if __name__ == "__main__":
    workers = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    print("| Agent | Against | Rules | Score, % | 95% interval |\n|---|---|---|--:|---|")
    for agent, opponent, words, rules in ROWS:
        result = evaluate([agent, opponent], GAMES, SEED, rules, workers=workers).agents[0]
        figures = f"{100 * result.score:.1f} | {span(result.ci95)}"
        print(f"| `{agent}` | `{opponent}` | {words} | {figures} |", flush=True)
