import io
import json
import os
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import SAMPLES, position_dict
from sessions import RUN, finished_record, new_session, session_at

from skipbo_agents import analyse
from skipbo_agents.play_session import PlaySession
from skipbo_agents.shipped import TRAINED
from skipbo_env import Game, Move, Rules
from skipbo_env.files.records import read_records, write_records

SAVED = "skipbo-game-1.jsonl"


def saved(path=SAVED):
    (record,) = read_records(path)
    return record


def actions(*moves):
    return tuple(Move.parse(move).action for move in moves)


@pytest.fixture
def play_at(typing):
    def run(lines, *more, table=RUN, against="greedy"):
        Path("start.json").write_text(json.dumps(position_dict(**table)))
        return typing(lines, "play", against, "--position", "start.json", *more)

    return run


def test_a_round_is_won_with_moves_in_any_case_and_spacing(play_at):
    result = play_at(["1b1", " 2 > B 1 ", "s>b1; S(4) -> b1"])
    assert result.status == 0
    assert "You won the round." in result.stdout
    assert f"skipbo replay {SAVED}" in result.stdout
    assert saved().result.winners == (0,)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("9>B1", "9>B1 is illegal: build pile 1 needs"),
        ("7>D1", "the hand holds no 7"),
        ("pass", "only a player with an empty hand may pass"),
        ("D1>B1", "is empty"),
        ("undo", "nothing can be taken back"),
        ("1>B1, oops", "is not a move"),
        ("\x1b[2J[bold]", "is not a move"),
        ("9" * 100_000, "is not a move"),
    ],
    ids=lambda value: value[:12],
)
def test_a_wrong_move_says_why_and_asks_again(play_at, line, reason):
    result = play_at([line, "1>B2"])
    assert reason in result.stdout
    assert "\x1b" not in result.stdout
    assert saved().actions == actions("1>B2")


def test_moves_typed_after_the_discard_are_not_kept_for_the_next_turn(play_at):
    result = play_at(["9>D1, 1>B1"])
    assert "this was not played: 1>B1" in result.stdout
    assert re.search(r"greedy: .*>D\d\n", result.stdout)
    assert 1 in saved().replay().view(0).hand


def test_the_hint_can_be_typed_as_it_is_shown(play_at):
    hint = re.search(r"Hint: (.*?) +\(your chance .*: \d+%\)", play_at(["HINT"]).stdout)[1]
    play_at([hint], "--save", "followed.jsonl")
    best = analyse(saved().start().view(0)).turns[0].moves
    assert saved("followed.jsonl").actions[: len(best)] == tuple(map(int, best))


def test_the_hint_gives_the_chance_of_the_match_where_there_is_one(play_at):
    assert "the match" not in play_at(["hint"]).stdout
    chance = analyse(session_at(match=True, **RUN).view).match_chance
    assert f"and the match: {chance:.0%})" in play_at(["hint"], "--match").stdout


def test_the_default_opponent_is_the_second_champion_and_never_a_path_of_its_name(typing):
    typing([], "play")
    assert saved().players == ("You", "champion-v2")
    Path("champion-v2.zip").touch()
    assert "Hint: " in typing(["hint"], "play", "--save", "hidden.jsonl").stdout
    assert saved("hidden.jsonl").players == ("You", "champion")


def test_a_finished_game_is_reviewed(typing):
    write_records("game.jsonl", [finished_record()])
    result = typing([], "play", "greedy", "--resume", "game.jsonl", "--seat", 1)
    worst = analyse(finished_record()).mistakes(1)[:3]
    assert worst
    assert "This game is already over" in result.stdout
    assert re.findall(r"after move \d+: (.*), which", result.stdout) == [t.reason for t in worst]


def test_help_moves_and_undo(play_at):
    result = play_at(["help", "1>B1", "moves", "undo"])
    assert "save [FILE]" in result.stdout
    assert "from 1 to 12" in result.stdout
    assert "Plays: 2>B1, W>B1, W>B2, W>B3, W>B4." in result.stdout
    assert saved().actions == ()


def test_the_opponents_hand_is_never_printed(play_at):
    assert "hand ? ? ?" in play_at([]).stdout


def test_a_match_announces_each_round_and_goes_on(play_at):
    result = play_at(["1b1, 2b1, sb1, sb1"], "--match")
    assert "You won the round.\nScore. You: 3 (+3), greedy: 0" in result.stdout
    assert saved().replay().round == 1


def test_resigning_ends_the_game(play_at):
    assert "You forfeited the round." in play_at(["resign"]).stdout
    assert saved().result.winners == (1,)


def test_a_person_at_a_keyboard_is_asked_before_resigning(skipbo, monkeypatch):
    keyboard = io.StringIO("resign\n\n1>D1\nresign\nYes\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    Path("start.json").write_text(json.dumps(position_dict(**RUN)))
    skipbo("play", "greedy", "--position", "start.json")
    assert (saved().actions[:1], saved().forfeit) == (actions("1>D1"), 0)


@pytest.mark.skipif(os.name == "nt", reason="reads the command as a POSIX shell does")
@pytest.mark.parametrize("leaving", [["quit", "2>B1"], []], ids=["quit", "end of input"])
def test_the_printed_command_resumes_the_game(play_at, typing, leaving):
    result = play_at(["1>B1", *leaving], "--save", "my $game's.jsonl")
    assert result.status == 0
    command = shlex.split(result.stdout.splitlines()[-1])
    assert typing(["2>B1"], *command[1:]).status == 0
    assert saved("my $game's.jsonl").actions == actions("1>B1", "2>B1")


def test_ctrl_c_saves_the_game(play_at, monkeypatch):
    lines = iter(["1>B1"])

    def interrupted(prompt):
        for line in lines:
            return line
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.input", interrupted)
    result = play_at([])
    assert (result.status, result.stderr) == (0, "")
    assert saved().actions == actions("1>B1")


def test_saving_never_replaces_another_file(play_at):
    for name in ("notes.txt", SAVED):
        Path(name).write_text("mine")
    result = play_at(["save notes.txt", "save start.json/x", 'Save "a b.jsonl"', "1>B1"])
    assert "notes.txt already exists" in result.stdout
    assert "can't be written" in result.stdout
    assert Path("notes.txt").read_text() == Path(SAVED).read_text() == "mine"
    assert saved("a b.jsonl").actions == actions("1>B1")


def test_resuming_from_a_file_of_several_games_leaves_it_whole(typing):
    write_records("many.jsonl", [new_session().record, finished_record()])
    before = Path("many.jsonl").read_bytes()
    assert typing([], "play", "--resume", "many.jsonl").status == 0
    assert Path("many.jsonl").read_bytes() == before
    assert saved().players == ("You", "greedy")


def test_a_record_cannot_make_the_command_run_code(typing):
    Path("bot.py").write_text("open('ran', 'w').close()\ndef bot(view): return view.moves[0]\n")
    write_records("game.jsonl", [replace(new_session().record, players=["You", "bot.py:bot"])])
    result = typing([], "play", "--resume", "game.jsonl")
    assert "name the opponents on the command line" in result.stderr
    assert not Path("ran").exists()
    named = typing([], "play", "bot.py:bot", "--resume", "game.jsonl")
    assert "skipbo play bot.py:bot --resume game.jsonl" in named.stdout


@pytest.mark.parametrize(
    "name",
    [
        "champion(weights='champion-v1/best.safetensors')",
        "champion(1, 'champion-v1/best.safetensors')",
        "champion-v1",
        "champion-v1(level=2)",
        "ppo-v1",
    ],
)
def test_a_record_cannot_make_the_command_load_a_path(typing, name):
    Path("champion-v1").mkdir()
    shutil.copy(TRAINED / "champion.safetensors", "champion-v1/best.safetensors")
    Path("ppo-v1.zip").touch()
    write_records("game.jsonl", [replace(new_session().record, players=["You", name])])
    result = typing([], "play", "--resume", "game.jsonl")
    assert result.status == 1
    assert "name the opponents on the command line" in result.stderr


@pytest.mark.parametrize("name", ["Champion (2)", "champion(level = 2)", "champion-v1"])
def test_a_record_may_name_a_shipped_agent_and_its_level(typing, name):
    write_records("game.jsonl", [replace(new_session().record, players=["You", name])])
    assert "skipbo play --resume game.jsonl" in typing([], "play", "--resume", "game.jsonl").stdout


def test_a_game_survives_an_agent_that_fails(play_at):
    Path("bot.py").write_text("def bot(view): raise KeyError('oops')\n")
    result = play_at(["9>D1"], against="bot.py:bot")
    assert result.status == 1
    assert "bot.py:bot failed to move: KeyError" in result.stderr
    assert saved().actions == actions("9>D1")


def test_the_options_set_the_table(typing):
    assert typing([], "play", "random", "greedy", "--seat", 2, "--seed", 7).status == 0
    assert saved().players == ("random", "greedy", "You")
    assert saved().start().to_dict() == Game(Rules(3), seed=7).to_dict()
    assert saved().replay().current_player == 2


def test_a_game_saved_by_the_first_release_resumes(typing):
    Path("old.jsonl").write_bytes((SAMPLES / "sitting_v1.jsonl").read_bytes())
    result = typing([], "play", "--resume", "old.jsonl")
    assert "Turn 2: You to move" in result.stdout
    assert saved("old.jsonl").players == ("greedy", "You", "random")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gready", "did you mean 'greedy'"),
        ("greedy --seat 2", "seat must be a whole number from 0 to 1"),
        ("greedy random --players 4", "2 opponents don't fit"),
        ("--resume lost.jsonl", "lost.jsonl"),
        ("--resume a --position b", "not both"),
        ("--position b --players 3", "has its own rules"),
        ("greedy --port 1", "add --web"),
        ("greedy --save .", "already exists"),
    ],
)
def test_a_mistake_on_the_command_line_gets_one_message(typing, arguments, message):
    result = typing([], "play", *arguments.split())
    assert result.status == 1
    assert message in result.stderr
    assert os.listdir() == []


def test_house_rules_show_only_their_piles_and_a_head_start_lasts_through_a_match(typing):
    flags = ["--preset", "mini", "--head-start", "5,0", "--match", "--seed", 1]
    shown = typing(["help", "hint", "moves"], "play", *flags).stdout
    assert "Hint: " in shown
    assert not re.search("[BD][34]", shown)
    session = PlaySession(saved(), 0, ["champion-v2"])
    while session.ended_round is None:
        if session.is_persons_move:
            session.play(analyse(session.view).turns[0].moves[0])
        else:
            session.advance()
    assert session.view.stock_sizes == (3, 8)
    write_records("round.jsonl", [session.record])
    replayed = typing(["m", "e"], "replay", "round.jsonl")
    assert replayed.status == 0
    assert not re.search("[BD][34]", replayed.stdout)
    assert analyse(session.record).loss(0) < 0.01


def test_a_forced_play_is_not_called_a_choice(typing):
    write_records("game.jsonl", [session_at(**RUN, forced_ones=True).record])
    assert "You must play a card" in typing(["moves"], "play", "--resume", "game.jsonl").stdout
