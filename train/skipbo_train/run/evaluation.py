"""Scores a run's agent, on deals that neither training nor `skipbo eval` uses."""

from pathlib import Path

import skipbo_agents
from skipbo_env import Rules
from skipbo_train.run.settings import Recipe


def check_opponents(recipe: Recipe) -> None:
    """Fail now, not at the first evaluation."""
    for opponent in recipe.evaluation.opponents:
        skipbo_agents.load(opponent)


def score(weights: Path, recipe: Recipe) -> dict[str, float]:
    """The share of games won against each opponent, by name. The deals are the same each time."""
    agent, tables = skipbo_agents.load(weights), list(dict.fromkeys(recipe.all_rules()))
    return {
        opponent + _label(rules, tables): skipbo_agents.evaluate(
            [agent, opponent],
            games=recipe.evaluation.games,
            seed=recipe.seed,
            rules=rules,
            deals="periodic",
            debug=True,
        )
        .agents[0]
        .score
        for rules in tables
        for opponent in recipe.evaluation.opponents
    }


def _label(rules: Rules, tables: list[Rules]) -> str:
    """What tells this table from the others."""
    if len(tables) == 1:
        return ""
    words = f"{rules.players} {'partners' if rules.partners else 'players'}"
    alike = [
        one for one in tables if (one.players, one.partners) == (rules.players, rules.partners)
    ]
    return f", {words}" + (f" #{alike.index(rules) + 1}" if len(alike) > 1 else "")
