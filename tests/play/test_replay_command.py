import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sessions import finished_record

from skipbo_agents import analyse, evaluate
from skipbo_env.files.records import write_records
from skipbo_env.render import render_image
from skipbo_env.render.frames import frames_of


@pytest.fixture(autouse=True)
def record():
    record = finished_record(["Ann", "[red]Bo\x1b[2J"])
    write_records("games.jsonl", [record, finished_record(players=3, match=True, target=5)])
    return record


def visited(result):
    return [int(move) for move in re.findall(r"move (\d+) of \d+>", result.stdout)]


def test_the_terminal_steps_both_ways_and_jumps(typing, record):
    lines = ["b", "", "", "B", "20", "what", "e", ""]
    result = typing(lines, "replay", "games.jsonl", "--no-coach")
    assert visited(result) == [0, 0, 1, 2, 1, 20, 20, len(record.actions)]
    assert "won the round" in result.stdout
    assert "[red]Bo?[2J" in result.stdout


def test_the_terminal_jumps_to_the_next_turn_and_the_next_mistake(typing, record):
    turn = min(analyse(record).mistakes(1), key=lambda turn: turn.first_action)
    result = typing(["t", "0", "m"], "replay", "games.jsonl", "--seat", 1)
    turn_end = next(i for i, action in enumerate(record.actions, 1) if action >= 48)
    *before, stop = visited(result)
    assert before == [0, turn_end, 0]
    agreed = stop - turn.first_action
    assert turn.played[:agreed] == turn.best[:agreed]
    assert turn.played[agreed] != turn.best[agreed]
    assert turn.reason in result.stdout
    assert f"better {turn.best[agreed]}" in result.stdout


def test_a_moves_note_shows_after_it_as_plain_text(typing, record):
    notes = {"0": "[bold]First\x1b[2J\r\n\nSecond", "2": {"why": "a\nb", "odds": [0.5]}, "3": 0}
    write_records("noted.jsonl", [replace(record, notes={"moves": notes})])
    shown = typing([""] * 4, "replay", "noted.jsonl", "--no-coach").stdout
    assert [re.findall(r"(?m)^  \| (.*)", part) for part in re.split(r"move \d+ of", shown)] == [
        [],
        ["[bold]First\\x1b[2J", "", "Second"],
        [],
        ["why: a", "b", "odds: [0.5]"],
        ["0"],
        [],
    ]


@pytest.mark.usefixtures("few_pictures")
def test_a_results_folder_gives_the_game_that_its_csv_numbers(skipbo):
    evaluate(["greedy", "blocker"], games=4, out="results", records=True)
    evaluate(["greedy", "blocker"], games=4, out="scores")
    skipbo("replay", "results", "--game", 2, "--out", "a.txt")
    skipbo("replay", "results/records.jsonl", "--game", 3, "--out", "b.txt")
    skipbo("replay", "scores", "--game", 2, "--out", "c.txt")
    assert Path("a.txt").read_text() == Path("b.txt").read_text() == Path("c.txt").read_text()
    assert "has no game 4" in skipbo("replay", "scores", "--game", 4).stderr


@pytest.mark.parametrize("command", ["replay --out mine.html", "analyse --plot mine.png"])
def test_no_file_is_overwritten(skipbo, command):
    mine = Path(command.split()[-1])
    mine.write_text("mine")
    assert "already exists" in skipbo(*command.split(), "games.jsonl").stderr
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("fault", ['"players":', '"players":9', '"players":2,"players":2'])
def test_a_fault_on_a_later_line_does_not_spoil_a_game(skipbo, record, fault):
    line = record.to_json()
    Path("games.jsonl").write_text("\n".join([line, line.replace('"players":2', fault), line]))
    assert skipbo("replay", "games.jsonl", "--no-coach", "--out", "1.txt").status == 0
    assert "line 2" in skipbo("replay", "games.jsonl", "--game", 2, "--out", "2.txt").stderr


def test_other_hands_show_only_when_asked_for_by_name(skipbo):
    for more, hidden in (([], True), (["--all-seeing"], False)):
        out = Path(f"{hidden}.txt")
        assert skipbo("replay", "games.jsonl", "--game", 2, "--out", out, *more).status == 0
        text = out.read_text()
        assert ("hand ?" in text) == hidden
        assert "won the match" in text


def test_the_gif_shows_each_move_in_the_tables_own_colours(skipbo, record):
    assert skipbo("replay", "games.jsonl", "--out", "a.GIF", "--moves", "0-8").status == 0
    with Image.open("a.GIF") as gif:
        assert gif.n_frames == 9
        first = np.array(gif.convert("RGB"), int)
    assert np.abs(first - render_image(record.start().view(0), record.players)).mean() < 2


def test_a_gif_may_be_one_picture(skipbo):
    skipbo("replay", "games.jsonl", "--out", "a.gif", "--moves", "5-5")
    with Image.open("a.gif") as gif:
        assert gif.n_frames == 1


def test_a_gif_that_is_too_long_is_refused_with_the_way_out(skipbo):
    write_records("long.jsonl", [finished_record(match=True, target=60)])
    result = skipbo("replay", "long.jsonl", "--out", "a.gif")
    assert "as with --moves 0-1000" in result.stderr
    assert not Path("a.gif").exists()


def test_asking_for_a_game_that_was_cut_off_the_file_says_so(skipbo):
    Path("games.jsonl").write_bytes(Path("games.jsonl").read_bytes()[:-20])
    assert skipbo("replay", "games.jsonl", "--out", "a.txt").status == 0
    result = skipbo("replay", "games.jsonl", "--game", 2)
    assert "was cut short" in result.stderr
    assert "holds 1 game;" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lost.jsonl", "lost.jsonl"),
        ("games.jsonl --game 3", "holds 2 games"),
        ("games.jsonl --game 0", "count from 1"),
        (".", "has no games.csv"),
        ("games.jsonl --seat 2", "from 0 to 1"),
        ("games.jsonl --moves 9-3", "--moves takes a range"),
        ("games.jsonl --moves many", "--moves takes a range"),
        ("games.jsonl --out a.mp4", ".html, .gif or .txt"),
    ],
)
def test_a_mistake_on_the_command_line_gets_one_message(skipbo, arguments, message):
    result = skipbo("replay", *arguments.split())
    assert result.status == 1
    assert message in result.stderr


def test_the_end_of_a_round_shows_the_points_that_it_brought():
    record = finished_record(match=True, target=6)
    match, played = record.start(), 0
    while match.round == 0:
        match.step(record.actions[played])
        played += 1
    assert not match.is_over
    ending = next(frame for frame in frames_of(record) if frame.played == played)
    assert ending.game.is_over
    assert tuple(seat.total for seat in ending.scene(0).seats) == match.totals != (0, 0)
