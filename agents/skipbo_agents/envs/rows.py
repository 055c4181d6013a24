"""What Gymnasium's and Stable-Baselines3's vector environments both do."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from skipbo_agents.envs.versus import VersusBatch
from skipbo_agents.seeds import derived_seed
from skipbo_env.base.checks import whole_number
from skipbo_env.base.errors import SkipBoError
from skipbo_env.envs.display import Display
from skipbo_env.envs.options import start_position
from skipbo_env.game import Game, Match
from skipbo_env.kernels.state import Array

_NO_LIMIT = (None, -1)  # as `gymnasium.make` spells it


class Rows:
    """The games of one or more batches, which may differ in their rules, numbered as rows.

    A row whose episode has ended stays as it is until `restart`.
    """

    def __init__(
        self,
        batches: Sequence[VersusBatch],
        *,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        render_view: int | str | None = None,
    ) -> None:
        self.batches = batches
        self._places = [(batch, game) for batch in batches for game in range(len(batch))]
        self._firsts = np.cumsum([0, *map(len, batches)]).tolist()
        self.all = np.arange(len(self._places))
        self.lengths = np.zeros(len(self), np.int64)
        """The learner's actions so far in each row's episode."""
        self.limit = None
        if max_episode_steps not in _NO_LIMIT:
            self.limit = whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
        self.display = Display(render_mode, render_view, batches[0].rules)

    def __len__(self) -> int:
        return len(self._places)

    def locate(self, row: int) -> tuple[VersusBatch, int]:
        """The row's batch, and its game there."""
        return self._places[row]

    def _split(self, rows: Array) -> Iterator[tuple[VersusBatch, Array]]:
        """Each batch that has some of these rows, and their games in it."""
        for batch, first in zip(self.batches, self._firsts, strict=False):
            if len(games := rows[(rows >= first) & (rows < first + len(batch))] - first):
                yield batch, games

    def positions(self, options: Any) -> list[Game | Match | None]:
        """Where each row starts, by the `options` of a reset: one dict, or a list with one each."""
        if not isinstance(options, list | tuple):
            found = {batch: start_position(options, batch.rules) for batch in self.batches}
            return [found[batch] for batch, _ in self._places]
        if len(options) != len(self):
            raise SkipBoError(
                f"there are {len(self)} games and {len(options)} sets of options; "
                "give one dict for all, or a list with one for each"
            )
        pairs = zip(options, self._places, strict=True)
        return [start_position(one, batch.rules) for one, (batch, _) in pairs]

    def reset(self, seed: int | None, positions: Sequence[Game | Match | None]) -> None:
        """Start every row: from its position, or else from a new deal."""
        for number, (batch, first) in enumerate(zip(self.batches, self._firsts, strict=False)):
            own = seed if number == 0 or seed is None else derived_seed(seed, number)
            given = [one for one in positions[first : first + len(batch)] if one is not None]
            batch.start(own, games=given if len(given) == len(batch) else None)
            if len(given) < len(batch):
                self.put(self.all[first : first + len(batch)], positions)
        self.lengths[:] = 0

    def put(self, rows: Array, positions: Sequence[Game | Match | None]) -> None:
        """Those of `rows` that have a position go on from there."""
        for row in rows.tolist():
            if (position := positions[row]) is not None:
                batch, game = self._places[row]
                batch.place(np.array([game]), [position])

    def restart(self, rows: Array) -> None:
        for batch, games in self._split(rows):
            batch.restart(games)
        self.lengths[rows] = 0

    def set_opponents(self, opponents: Any, rows: Array) -> None:
        for batch, games in self._split(rows):
            batch.set_opponents(opponents, games)

    def play(self, actions: Any) -> tuple[Array, Array, Array]:
        """The learner's rewards, and which rows are terminated and which truncated."""
        if len(self.batches) == 1:
            rewards, terminated, truncated = self.batches[0].play(actions)
        else:
            parts = zip(self.batches, np.split(actions, self._firsts[1:-1]), strict=True)
            results = [batch.play(part) for batch, part in parts]
            rewards, terminated, truncated = map(np.concatenate, zip(*results, strict=True))
        self.lengths += 1
        if self.limit is not None:
            truncated |= (self.lengths >= self.limit) & ~terminated
        return rewards, terminated, truncated

    def observe(self) -> Any:
        return _join([batch.observe() for batch in self.batches])

    def observe_one(self, row: int) -> Any:
        batch, game = self._places[row]
        return batch.observe_one(game)

    def masks(self) -> Array:
        masks: Array = _join([batch.masks() for batch in self.batches])
        return masks

    def seats(self) -> Array:
        return np.concatenate([batch.seats for batch in self.batches])

    def won(self) -> Array:
        """By row: whether the episode is over, with the learner among its winners."""
        return np.concatenate([batch.won(np.arange(len(batch))) for batch in self.batches])

    def met(self) -> list[Any]:
        """By row: whom the learner is playing."""
        return [one for batch in self.batches for one in batch.opponents]

    def show(self, row: int, display: Display | None = None) -> Any:
        batch, game = self._places[row]
        return batch.show(game, display or self.display)


def _join(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], dict):
        return {key: _join([part[key] for part in parts]) for key in parts[0]}
    return np.concatenate(parts)
