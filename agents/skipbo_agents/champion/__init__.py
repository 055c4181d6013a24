"""`champion`: a search of the whole turn, scored by a value network learned in self-play."""

from skipbo_agents.champion.agent import Champion, join

__all__ = ["Champion", "join"]
