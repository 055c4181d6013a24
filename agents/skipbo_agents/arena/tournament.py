"""`tournament`: many agents meet in pairs, on the same deals, and get ratings."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.entry import Entry, enter, enter_all, require_distinct
from skipbo_agents.arena.reports.evaluation import Evaluation
from skipbo_agents.arena.reports.tournament import FILES, Rating, Tournament, write_files
from skipbo_agents.arena.run import Options, Pairing, Progress, Series, run
from skipbo_agents.arena.stats.ratings import rate
from skipbo_agents.bots.greedy import Greedy
from skipbo_env import Rules, SkipBoError
from skipbo_env.checks import flag
from skipbo_env.files import FilePath
from skipbo_env.rules import resolve_rules

MAX_AGENTS = 50


def tournament(
    agents: Sequence[object] | Mapping[str, object],
    games: int = 1000,
    seed: int = 0,
    rules: Rules | None = None,
    *,
    gauntlet: bool = False,
    match: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
    move_time: float | None = None,
    debug: bool = False,
    out: FilePath | None = None,
    resume: bool = False,
    records: bool = False,
    progress: Progress | None = None,
) -> Tournament:
    """A round robin or, with `gauntlet`, the first agent against each of the others.

    `greedy` is rated 0, and joins if it is absent. `games` is for each pairing. With more than two
    sides, a pair meets twice: each alone against a field of the other. `out` gets JSON, CSV and
    a Markdown report. The rest is as in `evaluate`.
    """
    options = Options(workers, scheduler, move_time, debug, out, resume, records, progress)
    entries = enter_all(agents)
    if not any(map(_is_greedy, entries)):
        entries.append(enter("greedy"))
    require_distinct([entry.name for entry in entries])
    if not 2 <= len(entries) <= MAX_AGENTS:
        raise SkipBoError(f"a tournament takes 2 to {MAX_AGENTS} agents, not {len(entries)}")
    contest = Contest(resolve_rules(rules, {}), 2, games, seed, "evaluation", match)
    pairs = list(combinations(range(len(entries)), 2))
    if flag("gauntlet", gauntlet):
        pairs = pairs[: len(entries) - 1]
    meetings = [way for pair in pairs for way in (pair, pair[::-1])[: 1 + contest.has_field]]
    pairings = [
        Pairing(contest, (entries[one], entries[other]), f"pairings/{number}")
        for number, (one, other) in enumerate(meetings, 1)
    ]
    played = run(pairings, options, Series({"kind": "tournament", "gauntlet": gauntlet}, FILES))
    # By deal and pair: the first agent's score, over its one or two meetings with the second.
    scores = np.transpose(
        [one.deal_scores()[:, int(a > b)] for one, (a, b) in zip(played, meetings, strict=True)]
    )
    scores = scores.reshape(len(scores), len(pairs), -1).mean(axis=2)
    anchor = list(map(_is_greedy, entries)).index(True)
    elos, intervals = rate(len(entries), anchor, pairs, scores)
    ratings = [
        _rating(entry.name, elo, interval, played)
        for entry, elo, interval in zip(entries, elos.tolist(), intervals.tolist(), strict=True)
    ]
    result = Tournament(tuple(sorted(ratings, key=lambda r: -r.elo)), tuple(played), gauntlet)
    if options.folder is not None:
        write_files(result, options.folder)
    return result


def _is_greedy(entry: Entry) -> bool:
    if entry.spec is None:
        return type(entry.live) is Greedy
    return (entry.spec.kind, entry.spec.source) == ("shipped", "greedy")


def _rating(name: str, elo: float, interval: list[float], played: list[Evaluation]) -> Rating:
    own = [agent for pairing in played for agent in pairing.agents if agent.name == name]
    return Rating(
        name,
        elo,
        (interval[0], interval[1]),
        score=sum(agent.score for agent in own) / len(own),
        games=len(own) * played[0].games,
        forfeits=sum(agent.forfeits for agent in own),
    )
