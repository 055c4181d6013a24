"""One learner against other agents: the batch, and the Gymnasium environments on it."""

from skipbo_agents.envs.versus import VersusBatch, VersusStep

__all__ = ["VersusBatch", "VersusStep"]
