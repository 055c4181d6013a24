"""`benchmark`: the same tests, opponents and deals for everyone."""

from collections.abc import Mapping
from typing import Any

from skipbo_agents.arena.book import Pairing
from skipbo_agents.arena.options import Options
from skipbo_agents.arena.play.contest import MAX_GAMES
from skipbo_agents.arena.play.entry import Entry, enter, require_distinct
from skipbo_agents.arena.reports import page
from skipbo_agents.arena.reports.benchmark import Benchmark, summarise
from skipbo_agents.arena.run import Arena
from skipbo_agents.arena.storage.formats import json_text, table_text
from skipbo_agents.arena.storage.settings import cannot_resume, read_settings, saved_settings
from skipbo_agents.arena.suite import SUITE, VERSION
from skipbo_env import SkipBoError
from skipbo_env.base.checks import flag, whole_number
from skipbo_env.files import write_atomic

RESULT, SCORES = FILES = "result.json", "scores.csv"


def benchmark(
    agents: object,
    *,
    tuning: bool = False,
    games: int | None = None,
    luck: bool = False,
    **how: Any,
) -> Benchmark:
    """Play the standard benchmark.

    Args:
        agents: An agent, a list of agents, or a mapping from names to agents or to lists of them.
            A list under one name is a group of training seeds.
        tuning: Use the second set of deals, and keep the standard set for the final figure.
        games: Shorten each test to at most this many games, for a quick look.
        luck: Also give each score with the luck of the cards taken out.
        how: The options of `evaluate`, from `workers` on.
    """
    options = Options(**how)
    most = MAX_GAMES if games is None else whole_number("games", games, 1, MAX_GAMES)
    contests = [test.contest(flag("tuning", tuning), most, luck) for test in SUITE]
    groups = _groups(agents)
    opponents = {test.opponent: enter(test.opponent) for test in SUITE}
    pairings = [
        Pairing(contest, (entry, opponents[test.opponent]), f"runs/{number}/{test.name}")
        for number, entry in enumerate((entry for runs in groups.values() for entry in runs), 1)
        for test, contest in zip(SUITE, contests, strict=True)
    ]
    entries = list(dict.fromkeys(entry for one in pairings for entry in one.entries))
    with Arena(entries, options, page.FILES, refuses_misfits=False) as arena:
        settings = {"kind": "benchmark", "benchmark": VERSION, "tuning": tuning}
        if (folder := options.folder) is not None:
            read_settings(folder, settings, options.resume, FILES)
            before = saved_settings(folder).get("agents")
            if before is not None and len(before) != len(entries):
                raise cannot_resume(folder, "it was played by other agents")
            settings["agents"] = [arena.known[entry].to_dict() for entry in entries]
        played = arena.play(pairings, settings)
        each = iter(played)
        result = summarise(
            {name: [[next(each) for _ in SUITE] for _ in runs] for name, runs in groups.items()},
            tuning,
        )
        if folder is not None:
            write_atomic(folder / RESULT, json_text(result.to_dict()))
            write_atomic(folder / SCORES, table_text(result.rows()))
            places = [pairing.place for pairing in pairings]
            page.write(folder, result.sections(), dict(zip(places, played, strict=True)))
    return result


def _groups(agents: object) -> dict[str, list[Entry]]:
    def entries(given: object) -> list[Entry]:
        found = [enter(one) for one in (given if isinstance(given, list | tuple) else [given])]
        if not found:
            raise SkipBoError("the benchmark needs an agent, and each group at least one")
        return found

    if isinstance(agents, Mapping) and agents:
        return {str(name): entries(runs) for name, runs in agents.items()}
    alone = entries(agents)
    require_distinct([entry.name for entry in alone])
    return {entry.name: [entry] for entry in alone}
