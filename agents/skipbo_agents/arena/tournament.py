"""`tournament`: many agents meet in pairs, on the same deals, and get ratings."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from skipbo_agents.arena.book import Pairing, settings_of
from skipbo_agents.arena.entrants import entrants
from skipbo_agents.arena.options import Options, Progress
from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.entry import Entry, enter, require_distinct
from skipbo_agents.arena.reports.evaluation import Evaluation
from skipbo_agents.arena.reports.tournament import (
    FILES,
    AdjustedRating,
    Rating,
    Skipped,
    Tournament,
    write_files,
)
from skipbo_agents.arena.run import know, load_errors, run
from skipbo_agents.arena.stats.intervals import Interval
from skipbo_agents.arena.stats.ratings import rate
from skipbo_agents.arena.storage.series import Meeting, Roster, meetings_of
from skipbo_agents.arena.storage.settings import read_settings
from skipbo_agents.bots.greedy import Greedy
from skipbo_agents.protocols import name_of
from skipbo_env import Rules, SkipBoError
from skipbo_env.base.checks import flag
from skipbo_env.files import FilePath
from skipbo_env.kernels.state import Array
from skipbo_env.rules import resolve_rules

MAX_AGENTS = 50
_LOPSIDED = 0.4  # from an even score
_WITHDRAWN = "Its earlier games are kept, and left out of the ratings until it is as it was"


def tournament(
    agents: Sequence[object] | Mapping[str, object],
    games: int = 1000,
    seed: int = 0,
    rules: Rules | None = None,
    *,
    gauntlet: bool = False,
    match: bool = False,
    luck: bool = False,
    skip_broken: bool = False,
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

    Args:
        agents: As in `evaluate`. A list may also hold `name=agent`, and patterns such as
            `class/*/bot.py:act`. `greedy` is rated 0, and joins if it is absent.
        games: For each pairing. With more than two sides, a pair meets twice: each alone against a
            field of the other.
        luck: Also give each rating with the luck of the cards taken out.
        skip_broken: List an agent that can't be loaded in `skipped`, and let the others play.
        out: It also gets JSON, CSV and a Markdown report.
        resume: A late entrant plays only its own pairings.

    The rest is as in `evaluate`.
    """
    options = Options(workers, scheduler, move_time, debug, out, resume, records, progress)
    contest = Contest(resolve_rules(rules, {}), 2, games, seed, "evaluation", match, luck=luck)
    gauntlet = flag("gauntlet", gauntlet)
    given = entrants(agents)
    _check_count(len(given), least=0)
    if flag("skip_broken", skip_broken):
        entries, skipped = _enter_what_loads(given, contest, options, gauntlet)
    else:
        entries, skipped = [enter(agent, name) for name, agent in given], []
    if not any(map(_is_greedy, entries)):
        taken = any(entrant.name == "greedy" for entrant in (*entries, *skipped))  # type: ignore[attr-defined]
        entries.append(enter("greedy", "greedy (shipped)" if taken else None))
    require_distinct([entrant.name for entrant in (*entries, *skipped)])  # type: ignore[attr-defined]
    if skipped and len(entries) < 2:
        raise SkipBoError(f"no entrant can be loaded; {skipped[0].name}: {skipped[0].error}")
    _check_count(len(entries), least=2)
    meetings, folders, played, withdrawn = _play(entries, skipped, contest, gauntlet, options)
    skipped = [
        replace(one, error=f"{one.error}. {_WITHDRAWN}") if one.name in withdrawn else one
        for one in skipped
    ]
    ratings = sorted(_ratings(entries, meetings, played), key=lambda rating: -rating.elo)
    result = Tournament(tuple(ratings), tuple(played), gauntlet, tuple(skipped), tuple(folders))
    if options.folder is not None:
        write_files(result, options.folder)
    return result


def _check_count(agents: int, least: int) -> None:
    if not least <= agents <= MAX_AGENTS:
        raise SkipBoError(f"a tournament takes 2 to {MAX_AGENTS} agents, not {agents}")


def _enter_what_loads(
    given: Sequence[tuple[str | None, object]], contest: Contest, options: Options, gauntlet: bool
) -> tuple[list[Entry], list[Skipped]]:
    entered: list[Entry | Skipped] = []
    for name, agent in given:
        try:
            entered.append(enter(agent, name))
        except SkipBoError as error:
            text = isinstance(agent, str | os.PathLike)
            entered.append(Skipped(name or (str(agent) if text else name_of(agent)), str(error)))
    errors = load_errors([one for one in entered if isinstance(one, Entry)], contest, options)
    entered = [Skipped(one.name, errors[one]) if one in errors else one for one in entered]
    if gauntlet and entered and isinstance(first := entered[0], Skipped):
        raise SkipBoError(f"{first.name} can't run the gauntlet: {first.error}")
    entries = [one for one in entered if isinstance(one, Entry)]
    return entries, [one for one in entered if isinstance(one, Skipped)]


def _play(
    entries: list[Entry], skipped: list[Skipped], contest: Contest, gauntlet: bool, options: Options
) -> tuple[list[Meeting], list[int], list[Evaluation], set[str]]:
    """The meetings, each one's folder and result, and the skipped who have played before."""
    meetings = meetings_of(len(entries), gauntlet, contest.has_field)
    folders = list(range(1, len(meetings) + 1))
    known, settings, withdrawn = know(entries, options), None, set[str]()
    if (path := options.folder) is not None:
        settings = {"kind": "tournament", "gauntlet": gauntlet}
        saved = read_settings(path, settings, options.resume, FILES)
        if saved is not None:  # this run may have none of the earlier pairings
            read_settings(path / "pairings" / "1", settings_of(contest, options), True, ())
        roster = Roster(path, saved, contest.has_field)
        places = roster.admit([*known.values()], [entrant.name for entrant in skipped])
        withdrawn = roster.withdrawn
        for at, (one, other) in enumerate(meetings):
            folders[at], swapped = roster.folder_of((places[one], places[other]))
            meetings[at] = (other, one) if swapped else (one, other)
        settings |= {"agents": roster.agents, "meetings": roster.meetings}
    pairings = [
        Pairing(contest, (entries[one], entries[other]), f"pairings/{number}")
        for number, (one, other) in zip(folders, meetings, strict=True)
    ]
    return meetings, folders, run(pairings, options, known, settings), withdrawn


def _ratings(
    entries: list[Entry], meetings: list[Meeting], played: list[Evaluation]
) -> list[Rating]:
    pairs = list(dict.fromkeys((min(meeting), max(meeting)) for meeting in meetings))
    anchor = list(map(_is_greedy, entries)).index(True)

    def by_pair(luck_adjusted: bool) -> Array:
        """By deal and pair: the first agent's score, over their one or two meetings."""
        both = zip(played, meetings, strict=True)
        scores = np.transpose(
            [one.deal_scores(luck_adjusted)[:, int(a > b)] for one, (a, b) in both]
        )
        means: Array = scores.reshape(len(scores), len(pairs), -1).mean(axis=2)
        return means

    def rated(scores: Array) -> list[tuple[float, Interval]]:
        games = sum(one.games for one in played) // scores.size
        elos, ends = rate(len(entries), anchor, pairs, scores, games)
        return list(zip(elos.tolist(), map(tuple, ends.tolist()), strict=True))

    plain = by_pair(False)
    both = zip(entries, rated(plain), strict=True)
    ratings = [_rating(entry.name, *estimate, played) for entry, estimate in both]
    if played[0].luck_judge is None:
        return ratings
    # The judge expects an even game. In a one-sided pairing its luck is only noise.
    adjusted = rated(np.where(abs(plain.mean(axis=0) - 0.5) > _LOPSIDED, plain, by_pair(True)))
    return [
        replace(rating, luck_adjusted=AdjustedRating(*estimate, _adjusted_score(rating, played)))
        for rating, estimate in zip(ratings, adjusted, strict=True)
    ]


def _adjusted_score(rating: Rating, played: list[Evaluation]) -> float:
    own = [one.luck_adjusted for p in played for one in p.agents if one.name == rating.name]
    return sum(one.score for one in own if one) / len(own)


def _is_greedy(entry: Entry) -> bool:
    if entry.spec is None:
        return type(entry.live) is Greedy
    return (entry.spec.kind, entry.spec.source) == ("shipped", "greedy")


def _rating(name: str, elo: float, interval: Interval, played: list[Evaluation]) -> Rating:
    own = [agent for pairing in played for agent in pairing.agents if agent.name == name]
    return Rating(
        name,
        elo,
        interval,
        score=sum(agent.score for agent in own) / len(own),
        games=len(own) * played[0].games,
        forfeits=sum(agent.forfeits for agent in own),
    )
