"""View is defined beside Game, since each makes the other. Pickles look for it here too."""

from skipbo_env.game import View

__all__ = ["View"]
