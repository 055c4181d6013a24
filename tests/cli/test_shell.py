"""What all commands share: the rules flags, numbers, errors and output."""

import io
import json
import subprocess
import sys
import warnings
from importlib.metadata import version
from typing import Annotated

import pytest
import typer

from skipbo_cli import main, output
from skipbo_cli.options import positive_option, whole_option
from skipbo_cli.rule_flags import with_rules
from skipbo_env import Rules, SkipBoError


@pytest.fixture
def run(skipbo, monkeypatch):
    """Runs a function as the only command of `skipbo`."""

    def run(command, *arguments):
        monkeypatch.setattr(main, "app", typer.Typer())
        main.app.command()(command)
        return skipbo(*arguments)

    return run


@with_rules
def show_rules(rules, match: bool = False):
    print(json.dumps((rules or Rules()).to_dict()))


def show_numbers(
    games: Annotated[int, whole_option("--games", help="", low=1)] = 5,
    seconds: Annotated[float, positive_option("--seconds", help="")] = 0.5,
):
    print(games, seconds)


@pytest.mark.parametrize(
    ("flags", "rules"),
    [
        ([], Rules()),
        (["--players", "4", "--partners"], Rules(players=4, partners=True)),
        (["--deck", " Two-Decks", "--stock-size", "1e1"], Rules(deck="two_decks", stock_size=10)),
        (["--preset", "Mattel", "--players", "5"], Rules.preset("mattel", players=5)),
        (["--visible-discards", "top", "--match"], Rules(visible_discards="top")),
        (["--match", "--target", "50", "--max-rounds", "3"], Rules(target=50, max_rounds=3)),
        (["--blocked", "Draw", "--max-turns", "9"], Rules(blocked="draw", max_turns=9)),
    ],
)
def test_the_rules_flags_give_rules(run, flags, rules):
    assert json.loads(run(show_rules, *flags).stdout) == rules.to_dict()


def test_a_rules_flag_that_changes_nothing_is_not_taken_in_silence(run):
    for flags, needs in ((["--target", 3], "--match"), (["--jokers-per-deck", 0], "ordinary")):
        status, _, message = run(show_rules, *flags)
        assert status == 1
        assert f"{flags[0]} has an effect only with {needs}" in message


def test_a_command_without_matches_has_no_flags_for_them(run):
    @with_rules
    def command(rules: "Rules"):
        pass

    shown = run(command, "--help").stdout
    assert "--max-turns" in shown
    assert "--max-rounds" not in shown


def test_a_flag_overrides_the_rules_file_and_defaults_follow_it(run, tmp_path):
    file = tmp_path / "règles de jeu.toml"
    file.write_text('Players = 2\ndeck = "three decks"\nStockSize = 9', encoding="utf-16")
    shown = run(show_rules, "--rules", file, "--players", 4, "--stock-size", 7).stdout
    assert json.loads(shown) == Rules(players=4, deck="three_decks", stock_size=7).to_dict()


def test_a_fault_in_the_rules_file_names_the_file(run, tmp_path):
    file = tmp_path / "house.toml"
    file.write_text("playrs = 3", encoding="utf-8")
    status, _, message = run(show_rules, "--rules", file)
    assert status == 1
    assert "house.toml" in message
    assert "did you mean 'players'?" in message


def test_optional_rules_are_none_without_flags(run):
    @with_rules
    def command(rules: "Rules | None" = None):
        print(rules and rules.players)

    assert run(command).stdout == "None\n"
    assert run(command, "--players", 3).stdout == "3\n"


@pytest.mark.parametrize("typed", ["1000000", "1e6", "1_000_000", " 1E6 "])
def test_numbers_may_be_typed_in_several_ways(run, typed):
    assert run(show_numbers, "--games", typed, "--seconds", "1e-3").stdout == "1000000 0.001\n"


@pytest.mark.parametrize("flag", ["--games", "--seconds"])
@pytest.mark.parametrize("typed", ["0", "-1", "many", "nan", "inf", "1,000", "2.000", ""])
def test_a_bad_number_is_refused_with_its_flag(run, flag, typed):
    status, shown, message = run(show_numbers, flag, typed)
    assert (status, shown) == (2, "")
    assert flag in message


def test_a_mistake_is_one_message_that_cannot_steer_the_terminal(run):
    def command():
        raise SkipBoError("no agent [bold]\x1b[2J; try\n  another")

    status, shown, message = run(command)
    assert (status, shown) == (1, "")
    assert message.startswith("error: no agent [bold]")
    assert message.endswith("; try\n  another\n")
    assert "\x1b" not in message


def test_a_file_system_error_is_one_message(run, tmp_path):
    def command():
        (tmp_path / "absent" / "folder").mkdir()

    status, _, message = run(command)
    assert status == 1
    assert message.startswith(f"error: {tmp_path / 'absent' / 'folder'}: ")


def test_a_bug_keeps_its_traceback(run):
    def command():
        int("not our error")

    with pytest.raises(ValueError, match="not our error"):
        run(command)


def test_our_warnings_are_plain_lines(run):
    def command():
        warnings.warn("the last game is lost", stacklevel=1)

    assert run(command) == (0, "", "warning: the last game is lost\n")


def test_progress_in_a_log_is_lines_on_standard_error(monkeypatch, capfd):
    monkeypatch.setattr(output, "SECONDS_BETWEEN_LINES", 0)
    with output.progress("Playing", 2000) as update:
        update(1500, note="61%")
    assert capfd.readouterr() == ("", "Playing: 1,500 of 2,000  61%\n")


def test_python_dash_m_is_the_command_and_starts_without_numba_or_torch():
    command = [sys.executable, "-X", "importtime", "-m", "skipbo_cli", "--version"]
    done = subprocess.run(command, capture_output=True, check=True, text=True)
    assert done.stdout.split() == ["skipbo", version("skipbo")]
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numba", "torch", "numpy"}


@pytest.mark.parametrize("command", main.COMMANDS)
def test_every_command_has_help(skipbo, command):
    status, shown, _ = skipbo(command, "--help")
    assert status == 0
    assert f"skipbo {command}" in shown


@pytest.mark.parametrize(
    ("words", "whole"), [("tou", "tournament"), ("eval --stock", "--stock-size")]
)
def test_the_shell_completes_commands_and_flags(skipbo, monkeypatch, words, whole):
    monkeypatch.setenv("_SKIPBO_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"skipbo {words}")
    monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
    assert skipbo().stdout.split() == [whole]


def test_a_narrow_code_page_does_not_stop_the_output(run, monkeypatch):
    def command():
        print("Zo\u00eb \u68cb", end="", flush=True)

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    run(command)
    assert sys.stdout.buffer.getvalue() == b"Zo\xeb ?"
