"""A checkpoint holds its games as bytes, which must outlast a new field in the state."""

import numpy as np

from skipbo_env import Game
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels import piles
from skipbo_env.kernels.state import STATE


def test_todays_states_are_read_once_a_rule_has_added_a_field(monkeypatch):
    states = states_of(Game(seed=1))
    fields = [(name, STATE[name]) for name in STATE.names]
    monkeypatch.setattr(piles, "STATE", np.dtype([*fields, ("new_rule", "i8")], align=True))
    read = piles.states_from_bytes(states.view(np.uint8), piles.LAYOUT)
    assert all(np.array_equal(read[name], states[name]) for name in STATE.names)
    assert read["new_rule"].tolist() == [0]
