"""Value learning by TD(lambda): the algorithm behind the champions."""

from skipbo_train.value.learner import Learner
from skipbo_train.value.settings import Settings

__all__ = ["Learner", "Settings"]
