"""Games as arrays to learn from: a row for each action, with what its player saw and then won."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from skipbo_agents.drivers import MoveLog, driver_for
from skipbo_agents.loading import as_agent
from skipbo_agents.seeds import derived_seed
from skipbo_env import GameBatch, Observation, Rules, SkipBoError
from skipbo_env.base.checks import MAX_SEED, one_of, whole_number
from skipbo_env.base.errors import shorten
from skipbo_env.files.records import Record, read_records
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.actions import ACTIONS, write_mask
from skipbo_env.kernels.jit import copy_record, kernel
from skipbo_env.kernels.match import advance
from skipbo_env.kernels.rewards import REWARDS, earned
from skipbo_env.kernels.state import STATE, Array, States
from skipbo_env.observations import Encoder, encoder_for
from skipbo_env.rules import resolve_rules

_AT_ONCE = 256  # games that the agents play side by side
_HOT = np.arange(256)  # so many states stay in the processor's cache until they are encoded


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

    `source` is a record, a file of them, or any iterable of these. With `games` it is an agent for
    every seat, or a list with one for each, who play that many games.
    """
    reward, size = one_of("reward", reward, REWARDS), whole_number("size", size, 1, 2**20)
    if games is not None:
        rules, games = resolve_rules(rules, {}), whole_number("games", games, 1, 2**62)
        seed = whole_number("seed", 0 if seed is None else seed, 0, MAX_SEED)
        played = _play(_seated(source, rules), games, seed, rules, match, reward)
    elif seed is not None or rules is not None or match:
        raise SkipBoError("records have their own seed, rules and match; for an agent, give games")
    else:
        played = _read(source, reward)
    return (
        chunk
        for table, numbered in groupby(enumerate(played), lambda one: one[1].rules)
        for chunk in _chunks(numbered, encoder_for(observation, table, pad_seats), reward, size)
    )


def _records_in(source: Any) -> Iterator[Record]:
    if isinstance(source, Record):
        yield source
    elif isinstance(source, str | os.PathLike) and os.path.isfile(source):
        yield from read_records(source)
    elif isinstance(source, Iterable) and not isinstance(source, str):
        for part in source:
            yield from _records_in(part)
    else:
        raise SkipBoError(
            f"{shorten(source)} is no record, and no file of them, such as the records.jsonl that "
            "--records saves in a results folder; for an agent, give games"
        )


def _read(source: Any, reward: str) -> Iterator[_Played]:
    for record in _records_in(source):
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
    played: Iterator[tuple[int, _Played]], encoder: Encoder, reward: str, size: int
) -> Iterator[Chunk]:
    before, kind, filled = np.empty(len(_HOT), STATE), REWARDS.index(reward), 0
    for number, (_, game, left, totals) in played:
        while count := min(len(left), size - filled, len(_HOT)):
            if not filled:
                seen, masks = encoder.empty(size), np.empty((size, ACTIONS), np.int8)
                (actions, seats, games), returns = np.empty((3, size), "i8"), np.empty(size, "f4")
            rows, filled = slice(filled, filled + count), (filled + count) % size
            actions[rows], games[rows], left = left[:count], number, left[count:]
            _unroll(
                game, actions[rows], kind, totals, before, masks[rows], seats[rows], returns[rows]
            )
            encoder.write(before, _HOT[:count], seats[rows], seen[rows])
            if not filled:
                yield Chunk(encoder.joined(seen), masks.view(bool), actions, seats, returns, games)
    if filled:
        others = (part[:filled] for part in (masks.view(bool), actions, seats, returns, games))
        yield Chunk(encoder.joined(seen[:filled]), *others)


@kernel
def _unroll(
    game: States,
    actions: Array,
    reward: int,
    totals: Array,
    before: States,
    masks: Array,
    seats: Array,
    returns: Array,
) -> None:
    """Make the actions, and note how things stood before each."""
    state = game[0]
    for i in range(len(actions)):
        copy_record(before[i], state)
        write_mask(state, state.mover, masks[i])
        seats[i], returns[i] = state.mover, totals[state.mover] - earned(state, state.mover, reward)
        advance(state, actions[i])
