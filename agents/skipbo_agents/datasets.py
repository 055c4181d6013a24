"""Games as arrays to learn from: a row for each action, with what its player saw and then won."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from skipbo_agents.drivers import MoveLog, driver_for
from skipbo_agents.loading import as_agent
from skipbo_agents.seeds import derived_seed
from skipbo_env import GameBatch, Observation, Rules, SkipBoError
from skipbo_env.base.checks import MAX_SEED, one_of, whole_number
from skipbo_env.base.errors import shorten
from skipbo_env.batch.rows import masks_of
from skipbo_env.files.records import Record, read_records
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.jit import copy_record, kernel
from skipbo_env.kernels.match import advance
from skipbo_env.kernels.rewards import REWARDS, earned
from skipbo_env.kernels.state import STATE, Array, States
from skipbo_env.observations import encoder_for
from skipbo_env.rules import resolve_rules

_AT_ONCE = 256  # games that the agents play side by side


class Chunk(NamedTuple):
    """A row for each action, game after game, all under the same rules."""

    observations: Any
    masks: Array
    actions: Array
    seats: Array
    returns: Array
    """What the seat is paid from this action to the game's end. NaN in an unfinished game."""
    games: Array
    """The number of the row's game, from 0."""


class _Played(NamedTuple):
    rules: Rules
    start: States  # one, which may be overwritten
    actions: Array  # all legal
    totals: Array  # of each seat's rewards


def dataset(
    source: Any,
    games: int | None = None,
    seed: int | None = None,
    *,
    rules: Rules | None = None,
    match: bool = False,
    observation: str | Observation = "planes",
    pad_seats: bool = False,
    reward: str = "win",
    size: int = 16384,
) -> Iterator[Chunk]:
    """Chunks of at most `size` rows, each made when it is asked for.

    `source` is a file of records, or any iterable of them. With `games` it is an agent for every
    seat, or a list with one for each, who play that many games.
    """
    reward, size = one_of("reward", reward, REWARDS), whole_number("size", size, 1, 2**20)
    if games is not None:
        rules, games = resolve_rules(rules, {}), whole_number("games", games, 1, 2**62)
        seed = whole_number("seed", 0 if seed is None else seed, 0, MAX_SEED)
        played = _play(_seated(source, rules), games, seed, rules, match, reward)
    elif seed is not None or rules is not None or match:
        raise SkipBoError("records have their own seed, rules and match; for an agent, give games")
    elif isinstance(source, str | os.PathLike) and os.path.isfile(source):
        played = _read(read_records(source), reward)
    else:
        listed = isinstance(source, Iterable) and not isinstance(source, str)
        played = _read(source if listed else [source], reward)
    return _chunks(played, observation, pad_seats, REWARDS.index(reward), size)


def _read(records: Iterable[Any], reward: str) -> Iterator[_Played]:
    for record in records:
        if not isinstance(record, Record):
            raise SkipBoError(
                f"{shorten(record)} is no record, and no file of them; for an agent, give games"
            )
        both = GameBatch([record.start(), record.replay()])
        totals = np.where(both.is_over[1], both.returns(reward)[1], np.float32("nan"))
        actions = np.frombuffer(bytes(record.actions), np.int8)
        yield _Played(record.rules, states_of(both)[:1], actions, totals)


def _seated(source: Any, rules: Rules) -> list[Any]:
    given = source if isinstance(source, list | tuple) else [source]
    if len(given) not in (1, rules.players):
        raise SkipBoError(f"give one agent, or {rules.players} for the seats, not {len(given)}")
    return list(map(as_agent, given))


def _play(
    agents: list[Any], count: int, seed: int, rules: Rules, match: bool, reward: str
) -> Iterator[_Played]:
    for first in range(0, count, _AT_ONCE):
        rows = np.arange(min(_AT_ONCE, count - first), dtype=np.int64)
        generator = np.random.default_rng([seed, first])
        deals = int(generator.integers(2**63))
        games = GameBatch.deal(len(rows), deals, rules=rules, match=match)
        starts, log = states_of(games.copy()), MoveLog(len(rows))
        seeds = generator.integers(2**32, size=(len(rows), rules.players))
        holders = np.indices(seeds.shape)[1] % len(agents)
        drivers = [driver_for(agent, games, log=log) for agent in agents]
        for number, driver in enumerate(drivers):
            driver.restart(derived_seed(seed, first, number))
            driver.sit_down(rows, holders == number, seeds)
        while not games.is_over.all():
            for driver in drivers:
                driver.move(driver.due())
        for row, totals in enumerate(games.returns(reward)):
            actions = log.actions[row, : log.lengths[row]]
            yield _Played(rules, starts[row : row + 1], actions, totals)


def _chunks(
    played: Iterator[_Played], name: str | Observation, pad_seats: bool, reward: int, size: int
) -> Iterator[Chunk]:
    before, returns = np.empty(size, STATE), np.empty(size, np.float32)
    actions, games = np.empty((2, size), np.int64)

    def chunk(rules: Rules, count: int) -> Chunk:
        rows, seats = np.arange(count, dtype=np.int64), before["mover"][:count].astype(np.int64)
        seen = encoder_for(name, rules, pad_seats).many(before, rows, seats)
        masks = masks_of(before, rows).view(bool)
        return Chunk(seen, masks, actions[rows], seats, returns[rows], games[rows])

    rules, filled = Rules(), 0
    for number, (its_rules, game, left, totals) in enumerate(played):
        while len(left):
            if filled == size or (filled and its_rules != rules):
                yield chunk(rules, filled)
                filled = 0
            part = slice(filled, min(filled + len(left), size))
            actions[part], left = left[: size - filled], left[size - filled :]
            games[part], rules, filled = number, its_rules, part.stop
            _unroll(game, actions[part], reward, totals, before[part], returns[part])
    if filled:
        yield chunk(rules, filled)


@kernel
def _unroll(
    game: States, actions: Array, reward: int, totals: Array, before: States, returns: Array
) -> None:
    """Make the actions, and note how things stood before each."""
    state = game[0]
    for i in range(len(actions)):
        copy_record(before[i], state)
        returns[i] = totals[state.mover] - earned(state, state.mover, reward)
        advance(state, actions[i])
