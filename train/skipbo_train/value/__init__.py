"""Value learning by self-play: the algorithm behind `champion`."""

from skipbo_train.value.learner import Learner, Settings

__all__ = ["Learner", "Settings"]
