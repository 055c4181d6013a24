"""A checkpoint holds its games as bytes, which must outlast a new field in the state."""

import sys

import numpy as np
import pytest

from skipbo_env import Game
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.piles import LAYOUT, states_from_bytes
from skipbo_env.kernels.state import STATE


def test_states_from_before_the_house_rules_are_read_as_the_usual_game():
    states = states_of(Game(seed=1))
    names = [name for name in STATE.names if name not in ("full_hand", "build_piles")]
    old = states[names].astype(np.dtype([(name, STATE[name]) for name in names], align=True))
    read = states_from_bytes(old.view(np.uint8), f"{sys.byteorder} {old.dtype.descr}".encode())
    assert all(np.array_equal(read[name], states[name]) for name in STATE.names)


@pytest.mark.parametrize("layout", [b"", b"little [", LAYOUT.replace(b"players", b"unknown")])
def test_states_of_an_unknown_layout_are_not_read(layout):
    assert states_from_bytes(states_of(Game(seed=1)).view(np.uint8), layout) is None
