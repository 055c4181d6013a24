"""The former place of `skipbo_env.words`."""

from skipbo_env.words import describe_goal, describe_outcome

__all__ = ["describe_goal", "describe_outcome"]
