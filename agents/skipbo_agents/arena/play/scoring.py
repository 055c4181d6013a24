"""From bare actions to a row for each game, and from rows to each agent's share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.replay import replay
from skipbo_agents.arena.play.task import Played, Task
from skipbo_agents.programs.faults import CAUSES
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


class News(NamedTuple):
    """What an agent's programs did besides moving."""

    printed: str = ""
    read: frozenset[str] = frozenset()  # files of its own


@dataclass(frozen=True)
class Chunk:
    """The outcome of some games in a row."""

    book: int
    rows: Array
    actions: bytes
    spent: Array  # as in `Played`
    forfeits: list[Record]
    records: dict[int, str]  # by game, a line of JSON: if it was asked for, or holds notes
    news: Sequence[News]  # by agent


def score(task: Task, games: range, played: Sequence[Played], news: Sequence[News]) -> Chunk:
    contest, actions = task.contest, b"".join(piece.actions for piece in played)
    lengths = np.array([length for piece in played for length in piece.lengths], np.int64)
    faults = {game: fault for piece in played for game, fault in piece.faults.items()}
    noted = {game: notes for piece in played for game, notes in piece.notes.items()}
    rows = np.zeros(len(games), row_type(contest))
    rows["seed"], seeds = contest.seeds(games)
    rows["forfeit"] = rows["cause"] = NOBODY
    for game, (seat, fault) in faults.items():
        row = rows[game - games.start]
        row["forfeit"], row["cause"] = seat, CAUSES.index(fault.cause)
    table = blank_states(1, contest.rules, contest.match)
    replay(table, np.frombuffer(actions, np.int8), lengths, rows)
    ends, names = np.cumsum(lengths), [entry.name for entry in task.entries]
    if contest.luck:
        _add_luck(contest, rows, np.split(np.frombuffer(actions, np.int8), ends[:-1]))

    def record(game: int) -> Record:
        at = game - games.start
        notes: dict[str, Any] = {"agent_seeds": seeds[at].tolist()}
        if game in faults:
            notes |= zip(("cause", "detail", "traceback"), faults[game][1], strict=False)
        if game in noted:
            notes["moves"] = noted[game]
        own = actions[ends[at] - lengths[at] : ends[at]]
        return record_of(contest, names, game, rows[at], own, notes)

    return Chunk(
        task.book,
        rows,
        actions,
        np.sum([piece.spent for piece in played], axis=0),
        [record(game) for game in sorted(faults)],
        {game: record(game).to_json() for game in (games if task.records else sorted(noted))},
        news,
    )


def record_of(
    contest: Contest, names: Sequence[str], game: int, row: Any, actions: bytes, notes: Any = ()
) -> Record:
    return Record(
        contest.rules,
        list(actions),
        seed=int(row["seed"]),
        match=contest.match,
        players=[names[agent] for agent in contest.seating(range(game, game + 1))[0]],
        forfeit=None if row["forfeit"] == NOBODY else int(row["forfeit"]),
        notes={"game": game, **dict(notes)},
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
        (game // contest.per_deal for game in games),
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
