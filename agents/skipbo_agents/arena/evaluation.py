"""`evaluate`: agents play the same deals from every seat."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from skipbo_agents.arena.book import Pairing
from skipbo_agents.arena.options import Options, Progress
from skipbo_agents.arena.play.contest import MAX_GAMES, Contest
from skipbo_agents.arena.play.entry import enter_all
from skipbo_agents.arena.reports import page
from skipbo_agents.arena.reports.evaluation import Evaluation
from skipbo_agents.arena.run import Arena
from skipbo_env import Rules, SkipBoError
from skipbo_env.base.checks import one_of
from skipbo_env.base.errors import shorten
from skipbo_env.files import FilePath
from skipbo_env.rules import MAX_PLAYERS, resolve_rules

GAMES = 1000
SPRT_GAMES = 100_000
FINEST = 0.0001  # precision, which takes a hundred million games
DEALS = ("evaluation", "periodic")


def evaluate(
    agents: Sequence[object] | Mapping[str, object],
    games: int | None = None,
    seed: int = 0,
    rules: Rules | None = None,
    *,
    match: bool = False,
    sprt: tuple[float, float] | None = None,
    luck: bool = False,
    precision: float | None = None,
    deals: str = "evaluation",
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
) -> Evaluation:
    """Play the agents against each other, each deal with the seats rotated.

    Args:
        agents: What `as_agent` takes, in a list or by name. Two agents at a larger table are one
            against a field of the other, or a team of each.
        games: Rounded up to whole rotations. 1,000 by default; with `sprt` or `precision`,
            the most to play.
        seed: The same seed gives the same result, for any `workers` and on a cluster.
        rules: By default the usual game, with a seat for each agent.
        match: Each game is a whole match.
        sprt: Stop when the evidence decides between these two scores for the first agent.
        luck: Also give each score with the luck of the cards taken out, which is more certain.
            `sprt` and `precision` then use that one. It takes some 40 ms a round.
        precision: Stop when every interval reaches no further than this to each side.
        deals: `periodic` is a second set of deals, for choosing checkpoints.
        workers: Processes to play in.
        scheduler: The address of a Dask cluster to play on.
        concurrency: Games to play at once with an agent that waits, as `async def act` does.
        launcher: A command, such as a sandbox, that starts each program. It may hold `{folder}`.
        move_time: Seconds for a move. It also gives live agents a process of their own.
        debug: Raise ForfeitError at the first forfeit, with the traceback and the position.
        out: A folder that the results are saved in as they come.
        resume: Go on from what `out` holds.
        replay: Before going on, check that the agents play some saved games as they did.
        records: Also save a record of every game in `out`.
        progress: Called with the games done and the games in all.
    """
    options = Options(**{k: v for k, v in locals().items() if k in Options.__annotations__})
    entries = enter_all(agents)
    if rules is None:
        rules = Rules(players=min(max(len(entries), 2), MAX_PLAYERS))
    rules, deals = resolve_rules(rules, {}), one_of("deals", deals, DEALS)
    rates = None if sprt is None else _two_rates(sprt)
    precision = None if precision is None else _precision(precision)
    if games is None and precision is not None:  # twice the deals that tosses of a coin need
        games = min(math.ceil(2 / precision**2 + 20 / precision) * rules.players, MAX_GAMES)
    elif games is None:
        games = GAMES if sprt is None else SPRT_GAMES
    contest = Contest(rules, len(entries), games, seed, deals, match, rates, luck, precision)
    with Arena(entries, options, page.FILES) as arena:
        (result,) = arena.play([Pairing(contest, tuple(entries))])
        if options.folder is not None:
            page.write(options.folder, result.sections(), {"": result})
    return result


def _precision(given: object) -> float:
    if not (isinstance(given, Real) and FINEST <= float(given) < 0.5):
        raise SkipBoError(
            f"precision is a share of the games from {FINEST} to below 0.5, such as 0.01 for one "
            f"point to each side; not {shorten(given)}"
        )
    return float(given)


def _two_rates(given: Any) -> tuple[float, float]:
    try:
        low, high = map(float, given)
    except (TypeError, ValueError):
        low = high = 0.0
    if not 0 < low < high < 1:
        raise SkipBoError(
            "sprt takes two scores between 0 and 1, the lower first, such as 0.5 and 0.55; "
            f"not {shorten(given)}"
        )
    return low, high
