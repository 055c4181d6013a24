"""Scores a run's agent, on deals that neither training nor `skipbo eval` uses."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import skipbo_agents
from skipbo_agents.answers import awaited
from skipbo_agents.arena.book import ForfeitError, Pairing
from skipbo_agents.arena.options import Options
from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.entry import Entry, enter, enter_all
from skipbo_agents.arena.reports.evaluation import forfeiter
from skipbo_agents.arena.run import Arena
from skipbo_agents.errors import describe
from skipbo_agents.loading.spec import parse
from skipbo_env import Game, Rules, SkipBoError
from skipbo_env.files import naming
from skipbo_train.run import failures
from skipbo_train.run.settings import Recipe

_DEALS = "periodic"


def _arena(entries: Sequence[Entry]) -> Arena:
    return Arena(entries, Options(debug=True), move_time=failures.MOVE_TIME, stacks=False)


def check_opponents(recipe: Recipe) -> None:
    """Fail now, not at the first evaluation."""
    tables, trains_against = recipe.all_rules(), getattr(recipe, "opponents", {})
    for opponent in (*recipe.evaluation.opponents, *recipe.evaluation.watch):
        entry = enter(opponent)
        if not entry.is_program:
            check_agent(opponent, tables)
        elif not trains_against.get(opponent):  # or else the learner loads it at once
            with _arena([entry]) as arena:
                contests = (Contest(rules, 2, 1, 0, _DEALS, paired=False) for rules in tables)
                for error in arena.load((entry, contest) for contest in contests).values():
                    raise error


def check_agent(name: str, tables: Iterable[Rules], plays_later: bool = False) -> None:
    """It loads. A network, which may fit one size of table only, also makes a move.

    So does a user's code, if it `plays_later`: otherwise training will try it at once.
    """
    agent, kind = skipbo_agents.load(name), parse(name).kind
    if kind in ("weights", "zip") or (plays_later and kind != "shipped"):
        with naming(name):
            for rules in dict.fromkeys(tables):
                try:
                    if hasattr(agent, "reset"):
                        agent.reset(0)
                    awaited(agent.act(Game(rules, seed=0).view(0)))
                except SkipBoError:
                    raise
                except Exception as error:
                    failure = f"it fails with {rules.players} players: {describe(error)}"
                    raise SkipBoError(failure) from error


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
    try:
        with _arena(entries) as arena:
            results = arena.play([Pairing(contest, tuple(entries))])[0].agents
    except ForfeitError as error:
        if entries[forfeiter(contest, error.record)].name == opponent:
            notes = error.record.notes
            error.args = (failures.stopped_by(opponent, notes["cause"], notes["detail"]),)
        raise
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
