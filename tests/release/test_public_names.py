"""Programs written against the release keep working, and each addition is a choice."""

import pytest
from public_names import ADDED, RELEASED, added, broken, current, read


@pytest.fixture(scope="module")
def now():
    return current()


def test_nothing_that_was_released_is_removed_or_changed(now):
    assert list(broken(read(RELEASED), now)) == []


def test_every_addition_is_listed(now):
    assert added(now) == read(ADDED), "if that is meant, run: python tests/release/public_names.py"


@pytest.mark.parametrize(
    ("after", "breaks"),
    [
        ("f(a, b=1, *, c=2, d=3)", False),
        ("f(a, b=1, c=2)", False),
        ("f(a=0, b=1, *, c=2, **more)", False),
        ("g(a, b=1, *, c=2)", True),
        ("f", True),
        ("f(a, b=1)", True),
        ("f(a, b=2, *, c=2)", True),
        ("f(a, b, *, c=2)", True),
        ("f(z, b=1, *, c=2)", True),
        ("f(a, z=0, b=1, *, c=2)", True),
        ("f(a, *, b=1, c=2)", True),
        ("f(a, b=1, *, c=2, d)", True),
    ],
)
def test_a_signature_may_only_widen(after, breaks):
    assert any(broken(["f(a, b=1, *, c=2)"], [after])) == breaks


def test_a_command_may_require_less_and_never_more():
    lenient, strict = ["skipbo x", "skipbo x --out"], ["skipbo x requires --out"]
    assert not any(broken(lenient + strict, lenient))
    assert any(broken(lenient, lenient + strict))
    assert any(broken(lenient, lenient[:1]))
