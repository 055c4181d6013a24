"""Evaluate agents from a script: a live one, a plain function, and shipped ones by name.

python train/examples/compare_agents.py [GAMES]
"""

import sys

from simple_bot import SimpleBot

import skipbo_agents
from skipbo_env import Move, Rules, View


def first_move(view: View) -> Move:
    """Plays come first in `view.moves`, so this plays all that it can."""
    return view.moves[0]


def main(games: int) -> None:
    duel = skipbo_agents.evaluate([SimpleBot(), "greedy"], games=games, seed=1)
    print(duel)
    duel.plot().savefig("duel.png")
    longest = max(duel.rows(), key=lambda row: row["turns"])
    print(f"\nThe plot is in duel.png. The longest game took {longest['turns']} turns.\n")

    # With `sprt`, `games` is only a limit.
    rules = Rules(players=3, stock_size=10)
    print(skipbo_agents.evaluate(["planner", SimpleBot()], games, rules=rules, sprt=(0.33, 0.45)))
    print()

    agents = {"simple": SimpleBot(), "first move": first_move, "planner": "planner"}
    print(skipbo_agents.tournament(agents, games=games))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
