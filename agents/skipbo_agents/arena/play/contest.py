"""Which games an evaluation plays: their deals, who sits where, and their chunks."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from skipbo_agents.arena.play.global_generators import LOAD_SEED
from skipbo_env import Rules, SkipBoError
from skipbo_env.base.checks import MAX_SEED, flag, whole_number
from skipbo_env.kernels.state import Array

MAX_GAMES = 10**9
JUDGE = "champion-v1"  # of luck
# Training draws the seeds of its deals from below this, so no evaluation ever meets one.
_HELD_OUT = np.uint64(1 << 63)


@dataclass(frozen=True)
class Contest:
    """In game `g` the agents are moved on by `g % rotations` seats.

    Games count in sets of one for each rotation. If `paired`, those of a set share their deal.
    """

    rules: Rules
    agents: int
    wanted: int  # games, before rounding up
    seed: int
    stream: str  # which set of deals; the same seed gives unrelated deals in each
    match: bool = False
    sprt: tuple[float, float] | None = None
    luck: bool = False  # also measure each game's luck
    precision: float | None = None  # stop when the intervals reach no further than this
    paired: bool = True
    secret: bool = False  # no report shows the seed
    load_seed: int = LOAD_SEED  # for the global generators, while an agent loads

    def __post_init__(self) -> None:
        object.__setattr__(self, "wanted", whole_number("games", self.wanted, 1, MAX_GAMES))
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0, MAX_SEED))
        object.__setattr__(self, "match", flag("match", self.match))
        object.__setattr__(self, "luck", flag("luck", self.luck))
        allowed = sorted({2, self.rules.sides, self.rules.players})
        if self.agents not in allowed:
            way_out = f", or set players to {self.agents}" if 2 < self.agents <= 6 else ""
            raise SkipBoError(
                f"a table of {self.rules.players} can't seat {self.agents} "
                f"agent{'s' * (self.agents != 1)}; give {' or '.join(map(str, allowed))}{way_out}"
            )

    @property
    def rotations(self) -> int:
        return max(self.agents, self.rules.sides)

    @property
    def games(self) -> int:
        return -(-self.wanted // self.rotations) * self.rotations

    @property
    def per_deal(self) -> int:
        """How many games share a deal."""
        return self.rotations if self.paired else 1

    @property
    def has_field(self) -> bool:
        """Whether the second agent holds several sides."""
        return self.agents < self.rules.sides

    def seating(self, games: range) -> Array:
        """By game and seat: the agent that sits there."""
        deals, moved = np.divmod(np.arange(games.start, games.stop), self.rotations)
        places = (np.arange(self.rules.players) - moved[:, None]) % self.rotations
        seated: Array = self._orders[deals[:, None] % len(self._orders), places]
        return seated

    @cached_property
    def _orders(self) -> Array:
        """The agents around the table. Whom one follows matters, so deals take turns at each."""
        if self.has_field:
            return np.array([[0] + [1] * (self.rotations - 1)])
        if self.agents > self.rules.sides:  # partners are chosen by the order given
            return np.arange(self.agents)[None]
        return np.array([(0, *rest) for rest in permutations(range(1, self.agents))])

    def seeds(self, games: range) -> tuple[Array, Array]:
        """Each game's deal, and by game and seat the agents' seeds, which reveal nothing of it."""
        first, end = games.start // self.per_deal, -(-games.stop // self.per_deal)
        layout = np.dtype([("deal", "<u8"), ("seats", "<u4", (self.per_deal, self.rules.players))])
        texts = (f"{self.stream}/{self.seed}/{deal}".encode() for deal in range(first, end))
        drawn = np.frombuffer(
            b"".join(hashlib.shake_256(text).digest(layout.itemsize) for text in texts), layout
        )
        skipped = games.start % self.per_deal
        wanted = slice(skipped, skipped + len(games))
        deals = np.repeat(drawn["deal"] | _HELD_OUT, self.per_deal)
        seats = drawn["seats"].reshape(-1, self.rules.players)
        return deals[wanted], seats[wanted].astype(np.uint64)

    def lanes(self, games: range) -> Array:
        """By game and seat. Seats of one agent that see the same deal never share a lane."""
        seating, players = self.seating(games), self.rules.players
        earlier = np.tril(seating[:, :, None] == seating[:, None, :], -1).sum(axis=2)
        rotation = np.arange(games.start, games.stop)[:, None] % self.per_deal
        lanes: Array = rotation * players + earlier
        return lanes

    def chunks(self, together: bool) -> Iterator[range]:
        """Whole sets, about an eighth of those before. They never depend on the workers.

        `together` says that the agents can play many games at once, which suits larger chunks.
        """
        fewest, most = (32, 2048) if together else (1, 256)
        if self.match:
            fewest, most = max(fewest // 4, 1), most // 8
        start = 0
        while start < self.games:
            deals = -(-min(max(start // 8, fewest), most) // self.rotations)
            end = min(start + deals * self.rotations, self.games)
            yield range(start, end)
            start = end
