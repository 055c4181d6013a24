"""`SkipBoText-v0`: `SkipBo-v0` with text in and out."""

import string
from typing import Any

from gymnasium.spaces import Text

from skipbo_agents.envs.single import SkipBoEnv
from skipbo_env import IllegalMoveError, Match, SkipBoError
from skipbo_env.base.checks import flag, whole_number
from skipbo_env.text import describe, describe_rules, parse_reply, playable
from skipbo_env.text.replies import try_again

LONGEST = 10_000  # characters of an observation


class SkipBoTextEnv(SkipBoEnv):
    """A step is one reply. An episode's first observation opens with the rules.

    A bad reply plays nothing, and gets its reason. After `retries` more in a row, it forfeits.
    """

    def __init__(
        self, opponents: Any = "greedy", *, retries: int = 1, legal_moves: bool = True, **more: Any
    ) -> None:
        for name in {"observation", "dtype", "pad_seats"} & set(more):
            raise SkipBoError(f"SkipBoText-v0 shows the table as text; leave out {name}")
        super().__init__(opponents, **more)
        self._retries = whole_number("retries", retries, 0, 1000)
        self._legal_moves = flag("legal_moves", legal_moves)
        self._raises, self._bad = more.get("illegal") == "raise", 0
        self.observation_space = Text(LONGEST, charset=string.printable)
        self.action_space = Text(LONGEST, min_length=0, charset=string.printable)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        self._bad, info = 0, super().reset(seed=seed, options=options)[1]
        rules = describe_rules(self.rules, isinstance(self.game, Match))
        return f"{rules}\n\n{self._table()}", info | {"bad_reply": False}

    def step(self, action: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise IllegalMoveError("the game is over; call reset()")
        if not isinstance(action, str):
            raise SkipBoError("an action here is a reply's text, such as 'MOVES: 1>B1, 4>D1'")
        try:
            moves = playable(self.game.view(self.seat), parse_reply(action))
        except IllegalMoveError as reason:
            return self._refuse(reason)
        self._bad, total = 0, 0.0
        for move in moves:
            _, reward, terminated, truncated, info = super().step(move.action)
            total += reward
        return self._table(), total, terminated, truncated, info | {"bad_reply": False}

    def _refuse(self, reason: IllegalMoveError) -> tuple[str, float, bool, bool, dict[str, Any]]:
        self._bad += 1
        reward, said = 0.0, try_again(reason)
        if self._bad > self._retries:
            if self._raises:
                raise reason
            reward, said, self._over = self.batch.give_up(), f"You forfeit: {reason}.", True
        said = said.encode("ascii", "backslashreplace").decode()  # it may quote the reply
        info = self._show(won=False)[1] | {"bad_reply": True}
        return f"{said}\n\n{self._table()}", reward, self._over, False, info

    def _table(self) -> str:
        return describe(self.game.view(self.seat), self._legal_moves)
