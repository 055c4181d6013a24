"""Score each shipped agent against greedy under house rules."""

from figures import Cell, command_line, publish, score

from skipbo_agents import evaluate
from skipbo_env import Rules

AGENTS = ["blocker", "planner", "ppo", "champion", "champion-v2"]
TABLES = {
    "`mini`": Rules.preset("mini"),
    "`spite_and_malice`": Rules.preset("spite_and_malice"),
    "A hand of three": Rules(hand_size=3),
}


def measure(agent: str, games: int) -> list[Cell]:
    results = (evaluate([agent, "greedy"], games, 1, rules) for rules in TABLES.values())
    return [f"`{agent}`", *(score(result.agents[0]) for result in results)]


if __name__ == "__main__":
    trial = command_line(__doc__).parse_args().trial
    rows = [measure(agent, 2 if trial else 1000) for agent in AGENTS]
    publish("house_rules", "house_rules.py", ["Agent", *TABLES], rows, trial=trial)
