"""Scores a run's agent, on deals that neither training nor `skipbo eval` uses."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import skipbo_agents
from skipbo_agents.loading.spec import parse
from skipbo_env import Game, Rules
from skipbo_env.files import naming
from skipbo_train.run.settings import Recipe


def check_opponents(recipe: Recipe) -> None:
    """Fail now, not at the first evaluation."""
    for opponent in (*recipe.evaluation.opponents, *recipe.evaluation.watch):
        check_agent(opponent, recipe.all_rules())


def check_agent(name: str, tables: Iterable[Rules]) -> None:
    """It loads, and a trained network, which may fit one size of table only, makes a move."""
    agent = skipbo_agents.load(name)
    if parse(name).kind in ("weights", "zip"):
        with naming(name):
            for rules in dict.fromkeys(tables):
                agent.act(Game(rules, seed=0).view(0))


def score(weights: Path, recipe: Recipe, opponents: Sequence[str]) -> dict[str, float]:
    """The share of games won against each opponent, by name. The deals are the same each time."""
    agent, tables = skipbo_agents.load(weights), list(dict.fromkeys(recipe.all_rules()))
    return {
        opponent + _label(rules, tables): skipbo_agents.evaluate(
            _table(agent, recipe.fixed_partner(), opponent, rules),
            games=recipe.evaluation.games,
            seed=recipe.seed,
            rules=rules,
            match=recipe.plays_matches(),
            deals="periodic",
            debug=True,
        )
        .agents[0]
        .score
        for rules in tables
        for opponent in opponents
    }


def _table(agent: object, partner: str | None, opponent: str, rules: Rules) -> list[object]:
    if partner is None or not rules.partners:
        return [agent, opponent]
    others = [opponent] * (rules.sides - 1)
    return [agent, *others, partner, *others]


def _label(rules: Rules, tables: list[Rules]) -> str:
    """What tells this table from the others."""
    if len(tables) == 1:
        return ""
    words = f"{rules.players} {'partners' if rules.partners else 'players'}"
    alike = [
        one for one in tables if (one.players, one.partners) == (rules.players, rules.partners)
    ]
    return f", {words}" + (f" #{alike.index(rules) + 1}" if len(alike) > 1 else "")
