"""The ways in which an agent can fail."""

import traceback
from typing import NamedTuple

from skipbo_agents.errors import AgentError, describe
from skipbo_env import IllegalMoveError
from skipbo_env.files import printable

CAUSES = ("error", "illegal", "timeout", "crash")


class Fault(NamedTuple):
    cause: str
    detail: str
    trace: str = ""
    shared: bool = False
    """Its process had several games, and any of them may be to blame."""

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        frames = error.__traceback__ and error.__traceback__.tb_next  # without our own
        trace = "".join(traceback.format_exception(type(error), error, frames))
        return cls("error", describe(error), trace[-8000:])

    @classmethod
    def of_move(cls, error: Exception) -> "Fault":
        """For what went wrong as the agent's answer was read."""
        return cls("illegal", str(error)) if isinstance(error, IllegalMoveError) else cls.of(error)

    @classmethod
    def timeout(cls, limit: float) -> "Fault":
        return cls("timeout", f"no move within {limit:g} s")


def cannot_load(name: str, why: str) -> AgentError:
    """`why` may hold lines that the program printed, such as a compiler's."""
    return AgentError("\n  ".join(map(printable, f"can't load {name}: {why}".splitlines())))
