"""Where a Gymnasium environment's deals come from."""

from typing import Any

_ASSIGNED = -1  # Gymnasium's `np_random_seed` for a generator that the caller has assigned


def seed_for_deals(env: Any, seed: int | None) -> int | None:
    """`reset`'s own seed, or else one from a generator that was assigned to `np_random`."""
    if seed is None and env.np_random_seed == _ASSIGNED:
        return int(env.np_random.integers(2**63))
    return seed
