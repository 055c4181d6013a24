"""The game in words, for language models.

Scores depend on the wording, so these names keep theirs. Another wording gets another name.
"""

from skipbo_env.text.replies import parse_reply, playable
from skipbo_env.text.rules import describe_rules
from skipbo_env.text.table import describe

VERSION = 1

__all__ = ["VERSION", "describe", "describe_rules", "parse_reply", "playable"]
