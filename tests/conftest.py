"""Settings for every test. The helpers that build positions are in `helpers.py`."""

import os

from hypothesis import HealthCheck, settings

# The networks are small, and threads that wait for a busy core make them many times slower.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# The same examples in every run, and no clock: a first call may have to compile.
settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile(
    "thorough", settings.get_profile("repeatable"), derandomize=False, max_examples=20_000
)
settings.load_profile("repeatable")
