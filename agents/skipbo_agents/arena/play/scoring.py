"""From bare actions to a row for each game, and from rows to each agent's share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.replay import replay
from skipbo_agents.arena.play.task import Played, Task
from skipbo_agents.arena.play.timed_calls import CAUSES
from skipbo_env.files.records import Record
from skipbo_env.kernels.piles import blank_states
from skipbo_env.kernels.state import NOBODY, Array
from skipbo_env.rules import MAX_PLAYERS

WHOLE = 60  # a game's worth. Any number of seats can split it evenly, so sums are exact
ENDINGS = (None, "won", "blocked", "cut_off", "forfeit")
ROW = np.dtype(
    [
        ("seed", "<u8"),
        ("actions", "<i4", (MAX_PLAYERS,)),  # by seat
        ("leads", "<i4", (MAX_PLAYERS,)),  # by seat, summed over the rounds
        ("turns", "<i4"),
        ("rounds", "<i4"),
        ("blocked", "<i4"),  # rounds
        ("cut_off", "<i4"),
        ("ending", "i1"),
        ("winners", "i1"),  # bit s: seat s
        ("forfeit", "i1"),  # the seat
        ("cause", "i1"),
        ("spare", "<i4"),  # keeps each row aligned
    ]
)
# With `luck`, each row also holds what the cards gave each seat, in LUCK_STEPS of a game.
LUCK_ROW = np.dtype([*ROW.descr, ("luck", "<i4", (MAX_PLAYERS,))])
LUCK_STEPS = 1000 * WHOLE


def row_type(contest: Contest) -> np.dtype[Any]:
    return LUCK_ROW if contest.luck else ROW


@dataclass(frozen=True)
class Chunk:
    """The outcome of a task."""

    rows: Array
    seconds: Array  # by agent
    forfeits: list[Record]
    records: list[str]  # lines of JSON, if they were asked for
    together: bool


def score(task: Task, pieces: Iterable[Played]) -> Chunk:
    played, contest = list(pieces), task.contest
    actions = b"".join(piece.actions for piece in played)
    lengths = np.array([length for piece in played for length in piece.lengths], np.int64)
    faults = {game: fault for piece in played for game, fault in piece.faults.items()}
    games = task.games[: len(lengths)]
    rows = np.zeros(len(games), row_type(contest))
    rows["seed"], seeds = contest.seeds(games)
    rows["forfeit"] = rows["cause"] = NOBODY
    for game, (seat, fault) in faults.items():
        row = rows[game - games.start]
        row["forfeit"], row["cause"] = seat, CAUSES.index(fault.cause)
    table = blank_states(1, contest.rules, contest.match)
    replay(table, np.frombuffer(actions, np.int8), lengths, rows)
    ends, seating = np.cumsum(lengths), contest.seating(games)
    if contest.luck:
        _add_luck(contest, rows, np.split(np.frombuffer(actions, np.int8), ends[:-1]))

    def record(game: int) -> Record:
        at = game - games.start
        notes: dict[str, Any] = {"game": game, "agent_seeds": seeds[at].tolist()}
        seat, fault = faults.get(game, (None, None))
        if fault:
            notes |= {"cause": fault.cause, "detail": fault.detail, "traceback": fault.trace}
        return Record(
            contest.rules,
            list(actions[ends[at] - lengths[at] : ends[at]]),
            seed=int(rows["seed"][at]),
            match=contest.match,
            players=[task.entries[entry].name for entry in seating[at]],
            forfeit=seat,
            notes=notes,
        )

    return Chunk(
        rows,
        np.sum([piece.seconds for piece in played], axis=0),
        [record(game) for game in sorted(faults)],
        [record(game).to_json() for game in games if task.records],
        all(piece.together for piece in played),
    )


def _add_luck(contest: Contest, rows: Array, games: Sequence[Array]) -> None:
    from skipbo_agents.arena.play.luck import Reckoner  # late, since it loads the champion

    reckoner = Reckoner(contest.rules, contest.match)
    for row, actions in zip(rows, games, strict=False):
        luck = np.rint(LUCK_STEPS * reckoner.luck(int(row["seed"]), actions))
        luck[-1] -= luck.sum()  # what rounding left over, so that the scores still add up to 1
        row["luck"][: len(luck)] = luck


class Shares(NamedTuple):
    """Each by game and agent, but for `seats`, which is by game, seat and agent."""

    seats: Array  # whether it sat there
    score: Array  # of WHOLE
    won: Array
    forfeited: Array
    margin: Array  # in stock cards a round
    adjusted: Array  # the score less the luck, if that was measured; of LUCK_STEPS


def shares(contest: Contest, first: int, rows: Array) -> Shares:
    players, sides = contest.rules.players, contest.rules.sides
    seats = contest.seating(range(first, first + len(rows)))[:, :, None] == range(contest.agents)

    def by_agent(by_seat: Array) -> Array:
        summed: Array = np.einsum("gs,gsa->ga", by_seat, seats, dtype=np.int64)
        return summed

    forfeited = by_agent(rows["forfeit"][:, None] == range(players)) > 0
    winning = (rows["winners"][:, None] >> np.arange(players) & 1).astype(bool)
    winning &= ~(seats & forfeited[:, None]).any(axis=2)  # a field loses with any seat's forfeit
    sharing = winning | ~winning.any(axis=1, keepdims=True)
    count = sharing.sum(axis=1, keepdims=True)
    score = by_agent(sharing) * WHOLE // count
    won = (score == WHOLE) | ((score > 0) & (count == players // sides))
    margin = by_agent(rows["leads"][:, :players]) / seats.sum(axis=1)
    if contest.has_field:
        margin[:, 1] = -margin[:, 0]
    luck = by_agent(rows["luck"][:, :players]) if contest.luck else 0
    adjusted = score * (LUCK_STEPS // WHOLE) - luck
    return Shares(seats, score, won, forfeited, margin / rows["rounds"][:, None] + 0.0, adjusted)


def columns(contest: Contest) -> list[str]:
    return [
        *("game", "deal", "seed", "ending"),
        *(f"seat_{seat}" for seat in range(contest.rules.players)),
        *(f"{what}_{agent}" for what in ("score", "margin") for agent in range(contest.agents)),
        *("actions", "turns", "rounds", "forfeit_seat", "forfeit_cause"),
        *(f"luck_adjusted_{agent}" for agent in range(contest.agents * contest.luck)),
    ]


def spell_out(contest: Contest, names: Sequence[str], first: int, rows: Array) -> Iterator[Any]:
    """Each game's values, in the order of `columns`."""
    games, parts = range(first, first + len(rows)), shares(contest, first, rows)
    return zip(
        games,
        (game // contest.rotations for game in games),
        rows["seed"].tolist(),
        (ENDINGS[ending] for ending in rows["ending"].tolist()),
        *np.array(names, object)[contest.seating(games)].T,
        *(parts.score / WHOLE).T.tolist(),
        *parts.margin.T.tolist(),
        rows["actions"].sum(axis=1).tolist(),
        rows["turns"].tolist(),
        rows["rounds"].tolist(),
        (None if seat == NOBODY else seat for seat in rows["forfeit"].tolist()),
        (None if cause == NOBODY else CAUSES[cause] for cause in rows["cause"].tolist()),
        *((parts.adjusted / LUCK_STEPS).T.tolist() if contest.luck else ()),
        strict=True,
    )
