"""Skip-Bo agents, and the arena that compares them."""

from skipbo_agents.loading import Agent, AgentError, as_agent, load

__all__ = [
    "Agent",
    "AgentError",
    "as_agent",
    "load",
]
