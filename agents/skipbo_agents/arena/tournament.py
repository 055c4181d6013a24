"""`tournament`: many agents meet in pairs, and get ratings."""

import json
import logging
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from skipbo_agents.arena.book import Pairing, settings_of
from skipbo_agents.arena.entrants import entrants
from skipbo_agents.arena.options import Options
from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.entry import Entry, enter, require_distinct
from skipbo_agents.arena.reports import page
from skipbo_agents.arena.reports import tournament as report
from skipbo_agents.arena.reports.evaluation import Evaluation
from skipbo_agents.arena.reports.tournament import AdjustedRating, Rating, Skipped, Tournament
from skipbo_agents.arena.run import Arena
from skipbo_agents.arena.stats.intervals import Interval
from skipbo_agents.arena.stats.ratings import rate
from skipbo_agents.arena.storage.series import Meeting, Roster, meetings_of
from skipbo_agents.arena.storage.settings import Settings, read_settings, saved_settings
from skipbo_agents.bots.greedy import Greedy
from skipbo_agents.protocols import name_of
from skipbo_env import Rules, SkipBoError
from skipbo_env.base.checks import flag
from skipbo_env.kernels.state import Array
from skipbo_env.rules import resolve_rules

MAX_AGENTS = 50
_GUESSABLE = 2**32  # seeds
_LOPSIDED = 0.4  # from an even score
_WITHDRAWN = "Its earlier games are kept, and left out of the ratings until it is as it was"

_log = logging.getLogger("skipbo")


def tournament(
    agents: Sequence[object] | Mapping[str, object],
    games: int = 1000,
    seed: int | None = None,
    rules: Rules | None = None,
    *,
    gauntlet: bool = False,
    match: bool = False,
    luck: bool = False,
    paired: bool = False,
    skip_broken: bool = False,
    **how: Any,
) -> Tournament:
    """A round robin or, with `gauntlet`, the first agent against each of the others.

    Args:
        agents: As in `evaluate`. A list may also hold `name=agent`, and patterns such as
            `class/*/bot.py:act`. `greedy` is rated 0, and joins if it is absent.
        games: For each pairing. With more than two sides, a pair meets twice: each alone against a
            field of the other.
        seed: If a user's program enters, a secret one is drawn unless you give one, and no report
            shows it. Otherwise it is 0.
        paired: All pairings play the same deals, each from every seat, even if a program enters.
        luck: Also give each rating with the luck of the cards taken out.
        skip_broken: List an agent that can't be loaded in `skipped`, and let the others play.
        how: The options of `evaluate`, from `workers` on. With `resume`, a late entrant plays only
            its own pairings.
    """
    options = Options(**how)
    rules, gauntlet = resolve_rules(rules, {}), flag("gauntlet", gauntlet)
    given = entrants(agents)
    entered = [_enter(name, agent, flag("skip_broken", skip_broken)) for name, agent in given]
    if not any(isinstance(one, Entry) and _is_greedy(one) for one in entered):
        taken = any(one.name == "greedy" for one in entered)
        entered.append(enter("greedy", "greedy (shipped)" if taken else None))
    require_distinct([one.name for one in entered])
    if len(entered) < 2 or len(given) > MAX_AGENTS:
        raise SkipBoError(f"a tournament takes 2 to {MAX_AGENTS} agents, not {len(given)}")
    entries = [one for one in entered if isinstance(one, Entry)]
    with Arena(entries, options, page.FILES) as arena:
        contest = Contest(rules, 2, games, seed or 0, "evaluation", match, luck=luck)
        if any(isinstance(one, Skipped) or one.is_program for one in entered):
            drawn = secrets.randbits(63) if seed is None else seed
            contest = replace(contest, seed=drawn, secret=True, paired=flag("paired", paired))
        if options.folder and (saved := saved_settings(options.folder / "pairings" / "1")):
            kept = saved.get("seed", 0) if seed is None else seed
            contest = replace(contest, seed=kept, paired=paired or saved.get("paired", True))
        if contest.secret and contest.seed < _GUESSABLE:
            _log.warning(
                "this contest's seed is short enough to guess, so a program could work out the "
                "deals; for a secret one, leave out --seed and begin a new folder"
            )
        if skip_broken:
            errors = arena.load((entry, contest) for entry in entries)
            entered = [Skipped(e.name, str(errors[e])) if e in errors else e for e in entered]
        entries = [one for one in entered if isinstance(one, Entry)]
        skipped = [one for one in entered if isinstance(one, Skipped)]
        if gauntlet and isinstance(first := entered[0], Skipped):
            raise SkipBoError(f"{first.name} can't run the gauntlet: {first.error}")
        if len(entries) < 2:
            raise SkipBoError(f"no entrant can be loaded; {skipped[0].name}: {skipped[0].error}")
        return _play(arena, entries, skipped, contest, gauntlet)


def _enter(name: str | None, agent: object, skip_broken: bool) -> Entry | Skipped:
    try:
        return enter(agent, name)
    except SkipBoError as error:
        if not skip_broken:
            raise
        text = isinstance(agent, str | os.PathLike)
        return Skipped(name or (str(agent) if text else name_of(agent)), str(error))


def _play(
    arena: Arena, entries: list[Entry], skipped: list[Skipped], contest: Contest, gauntlet: bool
) -> Tournament:
    options, meetings = arena.options, meetings_of(len(entries), gauntlet, contest.has_field)
    folders = list(range(1, len(meetings) + 1))
    settings: Settings = {"kind": "tournament", "gauntlet": gauntlet}
    if (path := options.folder) is not None:
        saved = read_settings(path, settings, options.resume, report.FILES)
        if saved is not None:  # this run may have none of the earlier pairings
            shared = {k: v for k, v in settings_of(contest, options).items() if k != "deals"}
            read_settings(path / "pairings" / "1", shared, True, ())
        roster, known = Roster(path, saved, contest.has_field), [arena.known[e] for e in entries]
        places = roster.admit(known, [one.name for one in skipped], options.replay)
        skipped = [
            replace(one, error=f"{one.error}. {_WITHDRAWN}")
            if one.name in roster.withdrawn
            else one
            for one in skipped
        ]
        for at, (one, other) in enumerate(meetings):
            folders[at], swapped = roster.folder_of((places[one], places[other]))
            meetings[at] = (other, one) if swapped else (one, other)
        settings |= {"agents": roster.agents, "meetings": roster.meetings}
    pairings = [
        _pairing(contest, (entries[one], entries[other]), f"pairings/{number}", path)
        for number, (one, other) in zip(folders, meetings, strict=True)
    ]
    played = arena.play(pairings, settings)
    ratings = sorted(_ratings(entries, meetings, played), key=lambda rating: -rating.elo)
    result = Tournament(tuple(ratings), tuple(played), gauntlet, tuple(skipped), tuple(folders))
    if path is not None:
        report.write_files(result, path)
        by_place = {one.place: games for one, games in zip(pairings, played, strict=True)}
        page.write(path, result.sections(), by_place)
    return result


def _pairing(contest: Contest, pair: tuple[Entry, Entry], place: str, out: Path | None) -> Pairing:
    """With fresh deals, each pairing has its own. They stay with it if an agent is renamed."""
    if not contest.paired:
        saved = saved_settings(out / place) if out else {}
        names = json.dumps([entry.name for entry in pair])
        contest = replace(contest, stream=saved.get("deals", f"contest {names}"))
    return Pairing(contest, pair, place)


def _ratings(
    entries: list[Entry], meetings: list[Meeting], played: list[Evaluation]
) -> Iterator[Rating]:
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

    plain, adjusted = by_pair(False), []
    if played[0].luck_judge:  # it expects an even game, so a one-sided pairing's luck is only noise
        adjusted = rated(np.where(abs(plain.mean(axis=0) - 0.5) > _LOPSIDED, plain, by_pair(True)))
    for entry, (elo, ci95), luckless in zip_longest(entries, rated(plain), adjusted):
        own = [agent for pairing in played for agent in pairing.agents if agent.name == entry.name]
        scores = [agent.luck_adjusted.score for agent in own if agent.luck_adjusted]
        yield Rating(
            entry.name,
            elo,
            ci95,
            fmean(agent.score for agent in own),
            len(own) * played[0].games,
            sum(agent.forfeits for agent in own),
            AdjustedRating(luckless[0], luckless[1], fmean(scores)) if luckless else None,
        )


def _is_greedy(entry: Entry) -> bool:
    if entry.spec is None:
        return type(entry.live) is Greedy
    return (entry.spec.kind, entry.spec.source) == ("shipped", "greedy")
