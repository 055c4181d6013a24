"""The former place of `skipbo_env.frames`."""

from skipbo_env.frames import Frame, frames_of, round_of

__all__ = ["Frame", "frames_of", "round_of"]
