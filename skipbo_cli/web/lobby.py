"""The games that are open in browsers, and what a new one may be."""

import secrets
import threading
from collections.abc import Callable, Sequence

from skipbo_agents.pages.payloads import Payload
from skipbo_agents.play_session import PlaySession, is_shipped
from skipbo_agents.shipped import SHIPPED
from skipbo_cli.web.payloads import choices_payload, session_payload
from skipbo_env import Rules, SkipBoError
from skipbo_env.base.checks import MAX_SEED, one_of, seed_or_random
from skipbo_env.files.records import Record

_STRENGTHS = {  # any other shipped agent is stronger than these
    "random": "very easy",
    "greedy": "easy",
    "blocker": "easy",
    "planner": "medium",
    "ppo": "medium",
    "champion": "hard",
}


class StaleError(SkipBoError):
    """The request was made for an earlier step of the game."""


class OpenGame:
    """Requests come on several threads. Until the game is over, `session` needs the `lock`."""

    def __init__(self, session: PlaySession) -> None:
        self.session, self.lock = session, threading.Lock()
        self.id, self.step, self.is_over = secrets.token_urlsafe(9), 0, session.is_over

    def change(self, step: int, change: Callable[[PlaySession], object]) -> Payload:
        """A request names the step that it saw, so none can take effect twice."""
        with self.lock:
            if step != self.step:
                raise StaleError("the game has moved on")
            change(self.session)
            self.step, self.is_over = step + 1, self.session.is_over
            return self.payload

    @property
    def payload(self) -> Payload:
        return {"id": self.id, "step": self.step, **session_payload(self.session)}


class Lobby:
    """`model` holds the command line's choices. With a `seed`, games are dealt from it upwards."""

    def __init__(self, model: PlaySession, seed: int | None) -> None:
        self._model = model
        self._seed = seed
        self._games: dict[str, OpenGame] = {}
        self._lock = threading.Lock()

    @property
    def form(self) -> Payload:
        return {"agents": list(self._agents.values()), **choices_payload(self._model)}

    @property
    def _agents(self) -> dict[str, Payload]:
        """From easy to hard, and then the command line's. A path here can hide a shipped name."""
        ideas = {}
        for name, shipped in SHIPPED.items():
            ideas[name] = shipped.idea
            if name.startswith("champion"):
                ideas[f"{name}(level=2)"] = "Also plays its best lines on, over many possible deals"
        agents: dict[str, Payload] = {
            name: {"name": name, "about": idea, "strength": _STRENGTHS.get(name, "very hard")}
            for name, idea in ideas.items()
            if is_shipped(name)
        }
        for name in self._model.opponents:
            agents.setdefault(name, {"name": name, "about": None, "strength": None})
        return agents

    def find(self, game_id: str) -> OpenGame | None:
        return self._games.get(game_id)

    @property
    def games(self) -> list[OpenGame]:
        """Oldest first."""
        return list(self._games.values())

    @property
    def unfinished(self) -> list[OpenGame]:
        return [game for game in self.games if not game.is_over]

    def deal(
        self, rules: Rules, opponents: Sequence[str], seat: int, match: bool, replaces: str | None
    ) -> OpenGame:
        """Start a game. It `replaces` one that its player abandons."""
        names = [one_of("agent", name, self._agents) for name in opponents]
        with self._lock:
            record = Record(rules, (), seed_or_random(self._seed), match=match)
            session = PlaySession(record, seat, names)
            if self._seed is not None:
                self._seed = (self._seed + 1) % (MAX_SEED + 1)
            if (abandoned := self.find(replaces or "")) and not abandoned.is_over:
                del self._games[abandoned.id]
            return self.add(session)

    def add(self, session: PlaySession) -> OpenGame:
        game = OpenGame(session)
        self._games[game.id] = game
        return game
