"""Hypothesis strategies that damage a good file, to reach deeper than noise would."""

import copy

from hypothesis import strategies as st

_EDGES = [-1, 0, 1, 5, 12, 13, 14, 15, 104, 105, 127, 128, 256, 2**31, 2**63, 2**64, 10**400]
_WORDS = ["", "W", "3", "1e3", "1e999", "0xff", "pass", "PS(13)>B1", "S>B1", "top", "\ud800", "\0"]
VALUES = st.recursive(
    st.sampled_from([None, True, False, *_EDGES, *_WORDS]) | st.floats() | st.integers(0, 13),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(_WORDS), inner),
    max_leaves=4,
)


@st.composite
def damaged_values(draw, good):
    """One of `good` with a few of its parts replaced, removed, repeated or moved elsewhere."""
    value, held = copy.deepcopy(draw(st.sampled_from(good))), []
    for _ in range(draw(st.integers(1, 3))):
        parent, key = None, None
        part = value
        while (
            isinstance(part, dict | list) and part and (parent is None or draw(st.integers(0, 3)))
        ):
            keys = list(part) if isinstance(part, dict) else range(len(part))
            parent, key = part, draw(st.sampled_from(keys))
            part = parent[key]
        change = draw(st.sampled_from(["replace", "number", "remove", "insert"]))
        if change == "remove":
            held.append(parent.pop(key))
        elif change == "insert" and isinstance(parent, list):
            parent.insert(key, held.pop() if held else copy.deepcopy(part))
        else:
            parent[key] = draw(st.integers(0, 20) if change == "number" else VALUES)
    return value


@st.composite
def damaged_bytes(draw, good):
    """One of `good` with a few stretches replaced by noise, and perhaps cut short."""
    data = draw(st.sampled_from(good))
    noise = st.binary(max_size=4) | st.text('[]{}",:=.\n 019e-\\', max_size=4).map(str.encode)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(noise) + data[at + draw(st.integers(0, 4)) :]
    return data[: draw(st.none() | st.integers(0, len(data)))]
