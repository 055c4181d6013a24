"""Write the golden games that pin the moves of the standard benchmark's opponents.

    python benchmarks/pin_opponents.py

Once a version of the benchmark is released its games must stay as they are: raise `VERSION` in
`skipbo_agents/arena/suite.py` first.
"""

from pathlib import Path

import skipbo_agents
from skipbo_agents.arena.suite import SUITE, VERSION, Test
from skipbo_env import Game, Match
from skipbo_env.files.records import Record, write_records

GOLDEN = Path(__file__).parents[1] / "tests" / "samples" / f"benchmark_v{VERSION}_games.jsonl"


def golden_game(test: Test, seed: int) -> Record:
    """The test's opponent in every seat."""
    agent = skipbo_agents.load(test.opponent)
    game = Match(test.rules, seed) if test.match else Game(test.rules, seed)
    actions = []
    while not game.is_over:
        actions.append(int(agent.act(game.view(game.current_player))))
        game.step(actions[-1])
    players = [test.opponent] * test.rules.players
    notes = {"test": test.name, "games": test.games}
    return Record(test.rules, actions, seed, match=test.match, players=players, notes=notes)


if __name__ == "__main__":
    write_records(GOLDEN, (golden_game(test, seed) for seed, test in enumerate(SUITE)))
    print(f"Wrote {GOLDEN}")
