"""Names and numbers as people type them."""

import re

import pytest

from skipbo_env import Rules, RulesError, SkipBoError
from skipbo_env.rules.lenient import tidy_keys, tidy_name, tidy_number, tidy_rules


@pytest.mark.parametrize("text", ["two_decks", "Two-Decks", " TWO  decks\t", "two\xa0decks"])
def test_a_name_may_have_any_case_and_spacing(text):
    assert tidy_name(text) == "two_decks"


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        *[(typed, 10**6) for typed in ("1e6", "1E+06", "1_000_000", " 1000000 ", "1000000.0", 1e6)],
        ("2.5e3", 2500),
        ("-3", -3),
        ("007", 7),
        ("3e-3", 0.003),
        (".5", 0.5),
        ("18446744073709551615", 2**64 - 1),
    ],
)
def test_a_number_is_read_exactly(typed, number):
    assert (tidy_number(typed), type(tidy_number(typed))) == (number, type(number))


@pytest.mark.parametrize(
    "typed", ["1,000", "2.000", "", "nan", "inf", "1e99999999", "1__0", "\u0663", True, None, 1e19]
)
def test_what_is_unclear_is_left_for_the_caller_to_refuse(typed):
    assert tidy_number(typed) is typed


@pytest.mark.parametrize("key", ["stock_size", "Stock-Size", " stock size ", "stockSize"])
def test_a_key_may_have_any_case_and_spacing(key):
    assert tidy_keys({key: 3}, ["stock_size", "deck"], "here") == {"stock_size": 3}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"stok_size": 1}, "here: unknown key 'stok_size'; did you mean 'stock_size'?"),
        ({3: 1}, "here: unknown key 3; use one of: stock_size, deck"),
        ({"deck": 1, "Deck": 1}, "here: 'deck' and 'Deck' both set deck; keep one"),
        (["deck"], "here must be a table"),
    ],
)
def test_an_unknown_or_repeated_key_is_refused_with_the_fix(table, message):
    with pytest.raises(SkipBoError, match=re.escape(message)):
        tidy_keys(table, ["stock_size", "deck"], "here")


def test_rules_may_be_typed_loosely():
    typed = {"Players": "4", "partners": "Yes", "deck": "Skip-Bo", "scoring": "Penalty Points"}
    assert tidy_rules(typed) == Rules(4, partners=True, scoring="penalty_points")


def test_rules_may_start_from_a_preset():
    typed = {"preset": " Mattel", "players": 5, "target": "1e3"}
    assert tidy_rules(typed) == Rules(5, stock_size=20, scoring="mattel", target=1000)


@pytest.mark.parametrize("number", ["2.000", "2,000", "-5", 1.5])
def test_a_number_that_is_unclear_or_out_of_range_is_refused_as_typed(number):
    with pytest.raises(RulesError, match=f"max_turns must be a whole number .* not '?{number}"):
        tidy_rules({"max_turns": number})
