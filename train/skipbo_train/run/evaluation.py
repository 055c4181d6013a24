"""Scores a run's agent, on deals that neither training nor `skipbo eval` uses."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import skipbo_agents
from skipbo_agents.arena.book import ForfeitError, Pairing
from skipbo_agents.arena.options import Options
from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.entry import Entry, enter, enter_all
from skipbo_agents.arena.reports.evaluation import Evaluation, forfeiter
from skipbo_agents.arena.run import Arena
from skipbo_agents.bots.greedy import Greedy
from skipbo_agents.loading.spec import parse
from skipbo_env import Rules
from skipbo_env.files import naming
from skipbo_train.run.settings import Recipe

_DEALS = "periodic"
MOVE_TIME = 60  # seconds for a user's opponent. More than the arena's, since it ends a whole run


def stopped_by(name: str, cause: str, detail: str) -> str:
    return (
        f"the opponent {name} stopped the training ({cause}: {detail}); "
        "`skipbo eval` with --debug shows where an agent fails"
    )


def check_agent(name: str, tables: Iterable[Rules]) -> None:
    """It plays a turn at each table, so that it fails now and not after hours of training."""
    if parse(name).kind == "shipped":
        skipbo_agents.load(name)
        return
    entries = [enter(Greedy()), enter(name)]
    for rules in dict.fromkeys(tables):
        contest = Contest(replace(rules, max_turns=rules.players), 2, 1, 0, _DEALS, paired=False)
        with naming(f"with {rules.players} players") if rules.players > 2 else nullcontext():
            _play(contest, entries, name)


def _play(contest: Contest, entries: Sequence[Entry], opponent: str) -> Evaluation:
    arena = Arena(entries, Options(debug=True), move_time=MOVE_TIME, stacks=False)
    try:
        with arena:
            return arena.play([Pairing(contest, tuple(entries))])[0]
    except ForfeitError as error:
        if entries[forfeiter(contest, error.record)].name == opponent:
            notes = error.record.notes
            error.args = (stopped_by(opponent, notes["cause"], notes["detail"]),)
        raise


def score(weights: Path, recipe: Recipe, opponents: Sequence[str]) -> dict[str, float]:
    """The share of games won against each opponent, by name. The deals are the same each time."""
    agent, tables = skipbo_agents.load(weights), list(dict.fromkeys(recipe.all_rules()))
    return {
        opponent + _label(rules, tables): _score_at(rules, agent, opponent, recipe)
        for rules in tables
        for opponent in opponents
    }


def _score_at(rules: Rules, agent: object, opponent: str, recipe: Recipe) -> float:
    partner = recipe.fixed_partner() if rules.partners else None
    others = [opponent] * (rules.sides - 1)
    entries = enter_all([agent, *others, partner, *others] if partner else [agent, opponent])
    games, match = recipe.evaluation.games, recipe.plays_matches()
    contest = Contest(rules, len(entries), games, recipe.seed, _DEALS, match)
    results = _play(contest, entries, opponent).agents
    # Partners that are seated one by one split their team's score.
    return results[0].score + (results[rules.sides].score if partner else 0)


def _label(rules: Rules, tables: list[Rules]) -> str:
    """What tells this table from the others."""
    if len(tables) == 1:
        return ""
    words = f"{rules.players} {'partners' if rules.partners else 'players'}"
    alike = [
        one for one in tables if (one.players, one.partners) == (rules.players, rules.partners)
    ]
    return f", {words}" + (f" #{alike.index(rules) + 1}" if len(alike) > 1 else "")
