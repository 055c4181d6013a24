"""The error that an agent's mistake raises."""

from skipbo_env import SkipBoError


class AgentError(SkipBoError):
    """The agent can't be found or made."""
