"""Seeded games, moves, observations and rewards are the release's, bit for bit.

If one of these fails, mend the code, or give the new behaviour a new name.
"""

import json

import pytest
from helpers import SAMPLES
from pins import PINS, digest

RELEASED = json.loads((SAMPLES / "release" / "pins.json").read_bytes())


@pytest.mark.parametrize("name", RELEASED | PINS)
def test_it_is_as_released(name):
    assert digest(PINS[name]()) == RELEASED[name]
