"""`benchmark`: the same tests, opponents and deals for everyone."""

from collections.abc import Mapping
from pathlib import Path

from skipbo_agents.arena.book import Pairing
from skipbo_agents.arena.options import Options, Progress
from skipbo_agents.arena.play.contest import MAX_GAMES
from skipbo_agents.arena.play.entry import Entry, enter, require_distinct
from skipbo_agents.arena.reports import page
from skipbo_agents.arena.reports.benchmark import Benchmark, summarise
from skipbo_agents.arena.run import Arena
from skipbo_agents.arena.storage.formats import csv_text, json_text
from skipbo_agents.arena.storage.settings import cannot_resume, read_settings, saved_settings
from skipbo_agents.arena.suite import SUITE, VERSION
from skipbo_env import SkipBoError
from skipbo_env.base.checks import flag, whole_number
from skipbo_env.files import FilePath, csv_cell, write_atomic

FILES = ("result.json", "scores.csv")


def benchmark(
    agents: object,
    *,
    tuning: bool = False,
    games: int | None = None,
    luck: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
    concurrency: int = 1,
    launcher: str | None = None,
    move_time: float | None = None,
    debug: bool = False,
    out: FilePath | None = None,
    resume: bool = False,
    replay: bool = True,
    records: bool = False,
    progress: Progress | None = None,
) -> Benchmark:
    """Play the standard benchmark.

    Args:
        agents: An agent, a list of agents, or a mapping from names to agents or to lists of them.
            A list under one name is a group of training seeds.
        tuning: Use the second set of deals, and keep the standard set for the final figure.
        games: Shorten each test to at most this many games, for a quick look.
        luck: Also give each score with the luck of the cards taken out.

    The rest is as in `evaluate`.
    """
    options = Options.among(locals())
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
    with Arena(entries, options, page.FILES) as arena:
        settings = {"kind": "benchmark", "benchmark": VERSION, "tuning": tuning}
        if (folder := options.folder) is not None:
            read_settings(folder, settings, resume, FILES)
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
            _write_files(result, folder)
            places = [pairing.place for pairing in pairings]
            page.write(folder, result.sections(), dict(zip(places, played, strict=True)))
    return result


def _write_files(result: Benchmark, folder: Path) -> None:
    rows = [row | {key: csv_cell(row[key]) for key in ("group", "run")} for row in result.rows()]
    table = csv_text([rows[0], *(row.values() for row in rows)])
    for name, content in zip(FILES, (json_text(result.to_dict()), table), strict=True):
        write_atomic(folder / name, content)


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
