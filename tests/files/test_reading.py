"""Rules files and position files, as people save them."""

import json
import re

import pytest
from fuzzing import damaged_bytes
from helpers import SAMPLES, position_dict
from hypothesis import given
from saving import SAVED_AS, saved

from skipbo_env import FileError, Game, Match, PositionError, Rules, RulesError, SkipBoError
from skipbo_env.files import read_position, read_rules, read_text

RULES_FILE, POSITION_FILE = SAMPLES / "rules_v1.toml", SAMPLES / "position_v1.json"
RULES = Rules(4, "two_decks", 12, partners=True, visible_discards="top", max_turns=1000)


def test_the_sample_rules_file_opens():
    assert read_rules(RULES_FILE) == RULES


def test_the_sample_position_opens_as_the_match_that_it_was():
    match = read_position(POSITION_FILE)
    view = match.view(0)
    assert (type(match), match.totals, match.round) == (Match, (0, 4), 1)
    assert (view.hand, view.stock_tops, view.turn) == ((1, 3, 4, 6, 7), (4, 9), 43)
    assert (len(view.history), str(view.history[-1])) == (64, "9>D2")


def test_a_position_with_no_match_opens_as_a_game(tmp_path):
    assert type(read_position(saved(tmp_path, json.dumps(position_dict())))) is Game


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(way, tmp_path):
    save = SAVED_AS[way]
    assert read_text(saved(tmp_path, save("Väinö \u20ac\n"))).strip() == "Väinö \u20ac"
    rules = "# Säännöt\n" + RULES_FILE.read_text("utf-8")
    assert read_rules(saved(tmp_path, save(rules))) == RULES
    match = read_position(saved(tmp_path, save(POSITION_FILE.read_text("utf-8"))))
    assert match.to_dict() == read_position(POSITION_FILE).to_dict()


def test_a_rules_file_may_be_typed_loosely(tmp_path):
    text = """
        [Rules]
        Players = "4"
        partners = True  # as in Python
        DECK = " Two-Decks "
        stock size\xa0= 12.0
        visible-discards = "Top"
        max_turns = 1e3
    """
    assert read_rules(saved(tmp_path, text)) == RULES


def test_overrides_replace_a_files_options_before_the_defaults_are_chosen(tmp_path):
    assert read_rules(saved(tmp_path, "Players = 2\ntarget = 9"), players="5") == Rules(5, target=9)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("player = 3", RulesError, "unknown key 'player'; did you mean 'players'?"),
        ("players = 3\nPlayers = 4", RulesError, "'players' and 'Players' both set players"),
        ("players = 3\n\nplayers = 4", FileError, "overwrite a value (at line 3"),
        ("players = 6\nstock_size = 30", RulesError, "use stock_size <= 22"),
        (
            "deck = two_decks",
            FileError,
            "line 1, column 8); set each key once, as in players = 3 or",
        ),
        ("# nothing", FileError, "the file sets no option"),
        ("max_turns = 1,000", FileError, "not valid TOML"),
        ("max_turns = 2.000", FileError, "2.000 is ambiguous; write 2 or 2000"),
        ("players = " + "9" * 5000, FileError, "too deep or too long"),
        ("players = " + "[" * 10**5, FileError, "too deep or too long"),
        ("#" * (2**20 + 1), FileError, "over the limit of 1 MB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_rules_file_is_refused_with_its_name_and_the_fix(text, error, message, tmp_path):
    path = saved(tmp_path, text)
    with pytest.raises(error, match=f"^{re.escape(str(path))}: .*{re.escape(message)}"):
        read_rules(path)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("", FileError, "not valid JSON at the end of the file"),
        ('{"draw": [1, 2', FileError, "not valid JSON at the end of the file"),
        ('{"draw": [], "draw": []}', FileError, "the key 'draw' is repeated"),
        ('{\n"partners": True}', FileError, "at 'True}': Expecting value: line 2"),
        ("{}", PositionError, "the position lacks the key 'rules'"),
        ("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", FileError, "not a text file"),
        ("9" * 5000, FileError, "too deep or too long"),
        ("[" * 10**5, FileError, "too deep or too long"),
        (" " * (2**20 + 1), FileError, "over the limit of 1 MB"),
    ],
    ids=lambda value: ascii(value[:20]) if isinstance(value, str) else "",
)
def test_a_bad_position_file_is_refused_with_its_name_and_the_fix(text, error, message, tmp_path):
    path = saved(tmp_path, text)
    with pytest.raises(error, match=f"^{re.escape(str(path))}: .*{re.escape(message)}"):
        read_position(path)


def test_a_path_that_is_no_file_is_named(tmp_path):
    with pytest.raises(FileError, match=r"no\\x1bne\.toml: there is no such file"):
        read_rules(tmp_path / "no\x1bne.toml")
    with pytest.raises(FileError, match="this is a folder"):
        read_rules(tmp_path)
    with pytest.raises(FileError, match="expected the path of a file, not 0"):
        read_rules(0)


@pytest.mark.parametrize(
    ("read", "sample"), [(read_rules, RULES_FILE), (read_position, POSITION_FILE)]
)
def test_a_damaged_file_raises_only_our_errors(read, sample, tmp_path):
    refusals, text = [], sample.read_text("utf-8")

    @given(damaged_bytes([text.encode(), text.encode("utf-16")]))
    def attempt(data):
        try:
            read(saved(tmp_path, data))
        except SkipBoError as error:
            refusals.append(str(error))

    attempt()
    assert refusals
    assert all(text.startswith(str(tmp_path)) and text.isprintable() for text in refusals)
