"""Run the standard benchmark for each shipped agent."""

from figures import command_line, publish, score

from skipbo_agents import benchmark
from skipbo_cli.output import progress

AGENTS = ["greedy", "blocker", "planner", "ppo", "champion", "champion-v2"]

if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--workers", type=int, default=1)
    asked = parser.parse_args()
    with progress("Playing") as update:
        games = 2 if asked.trial else None
        groups = benchmark(
            AGENTS, games=games, workers=asked.workers, debug=True, progress=update
        ).groups
    columns = ["Test", *(f"`{agent}`" for agent in AGENTS)]
    rows = [[test, *(score(group.scores[test]) for group in groups)] for test in groups[0].scores]
    publish("benchmark", "shipped_agents.py", columns, rows, trial=asked.trial)
