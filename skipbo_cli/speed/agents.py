"""What searching and learning cost."""

import itertools

import skipbo_agents
from skipbo_cli.speed.timing import Reading, rates
from skipbo_env.base.extras import require


def milliseconds_a_game(name: str, games: int, seconds: float) -> Reading:
    """Whole games in the arena against `greedy`, whose own time is included."""
    seeds = itertools.count()

    def work() -> int:
        return skipbo_agents.evaluate([name, "greedy"], games=games, seed=next(seeds)).games

    return Reading(1000 / rates(seconds, work)[0])


def training(recipe: str, seconds: float) -> Reading:
    require("train")
    from skipbo_train.speed import quick_and_default

    with quick_and_default(recipe) as works:
        ours, default = rates(seconds, *works, rounds=3)
    return Reading(ours, default)
