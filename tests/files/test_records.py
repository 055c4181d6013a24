"""Records, and files of them."""

import json
import pickle
import re
import tracemalloc
import warnings
from dataclasses import replace

import numpy as np
import pytest
from fuzzing import damaged_bytes, damaged_values
from helpers import SAMPLES, eager_actions, position_dict
from hypothesis import given, settings
from saving import SAVED_AS, saved

from skipbo_env import (
    CutShortWarning,
    FileError,
    Game,
    Match,
    Move,
    Record,
    RecordError,
    Rules,
    SkipBoError,
    read_records,
    write_records,
)
from skipbo_env.files.records import Result

SAMPLE = SAMPLES / "records_v1.jsonl"
LINES = SAMPLE.read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def samples():
    return list(read_records(SAMPLE))


def test_the_sample_file_opens(samples):
    forfeited, unfinished = samples[4:]
    assert samples[2].seed == 2**64 - 1
    assert (forfeited.players, forfeited.notes) == (("Väinö", "greedy"), {"why": "left the table"})
    assert forfeited.result == Result("forfeit", winners=(1,), totals=(0, 14))
    assert (unfinished.result, len(unfinished.actions)) == (None, 10)


@pytest.mark.parametrize("kind", [Game, Match])
@pytest.mark.parametrize("start", ["seed", "position"])
def test_a_record_replays_exactly_from_its_file(kind, start, tmp_path):
    game = kind(Rules(players=3, target=20), seed=8)
    origin = {start: 8 if start == "seed" else game.to_dict()}
    first = game.to_dict()
    record = Record(game.rules, eager_actions(game), match=kind is Match, **origin)
    write_records(tmp_path / "a.jsonl", [record])
    (read,) = read_records(tmp_path / "a.jsonl")
    assert read == record == pickle.loads(pickle.dumps(record))
    assert (read.start().to_dict(), read.replay().to_dict()) == (first, game.to_dict())
    assert (read.result.ending, read.result.winners) == (game.ending, game.winners)


def test_a_record_keeps_its_own_plain_copy_of_what_it_is_given():
    start, notes = position_dict(hand=[1, 7]), {"pair": (1, 2)}
    record = Record(Rules(), [Move.parse("1>B1"), np.int8(76)], position=start, notes=notes)
    start["seats"].clear()
    notes.clear()
    assert Record.from_json(record.to_json()) == record
    assert (record.actions, record.notes) == ((4, 76), {"pair": [1, 2]})


def test_any_name_stays_on_its_line(tmp_path):
    record = Record(Rules(), [], seed=0, players=["a\nb\u2028\ud800", "\0"])
    write_records(tmp_path / "a", [record] * 2)
    assert list(read_records(tmp_path / "a")) == [record] * 2


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_record_file_reads_the_same_however_it_was_saved(way, samples, tmp_path):
    text = "".join(json.dumps(json.loads(line), ensure_ascii=False) + "\n" for line in LINES)
    assert list(read_records(saved(tmp_path, SAVED_AS[way](text)))) == samples


def test_files_with_byte_order_marks_may_be_joined(samples, tmp_path):
    joined = b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES)
    assert list(read_records(saved(tmp_path, joined))) == samples


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_anywhere_gives_its_whole_games_and_says_what_was_lost(encoding, tmp_path):
    whole = Record(Rules(), [], seed=0)
    last = Record(Rules(), [60], seed=0, players=["Väinö", 'a"\\'], notes={"x": [None, -1.5e-9]})
    start = f"{whole.to_json()}\n\n{whole.to_json()}\n"
    data = (start + last.to_json().replace("\\u00e4", "ä")).encode(encoding)
    for end in range(len(start.encode(encoding)) + 1, len(data) - (encoding == "utf-16")):
        with pytest.warns(CutShortWarning, match="line 4 is lost.*whole games read: 2"):
            assert list(read_records(saved(tmp_path, data[:end]))) == [whole] * 2


def test_a_file_that_a_power_cut_padded_with_zeros_gives_its_whole_games(samples, tmp_path):
    with pytest.warns(CutShortWarning, match="line 2 is lost"):
        read = list(read_records(saved(tmp_path, f"{LINES[0]}\n{LINES[1][:99]}" + "\0" * 99)))
    assert read == samples[:1]


def changed(**values):
    return json.dumps({**json.loads(LINES[0]), **values})


def test_a_record_may_hold_its_numbers_as_text(samples):
    values = json.loads(LINES[3], parse_int=str)
    assert Record.from_json(json.dumps(values)) == samples[3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LINES[0][:99], "line 1: the file was cut short within its first game"),
        (f"{LINES[0]}\n{LINES[0][:99]}\n{LINES[0]}", 'line 2: \'{"version"'),
        (f"{LINES[0]}\n{LINES[0].replace(':', '=', 1)}", "is not a whole record"),
        (json.dumps(json.loads(LINES[0]), indent=2), "one JSON object on each line"),
        (json.dumps(position_dict()), "this is a position"),
        ("[]", "the record must be a table"),
        ('{"version": 1, "seed": 1}', "the record lacks the key 'rules'"),
        (changed(version=2, novelty=1), "version 2, and this release reads up to 1"),
        (changed(sead=1), "unknown key 'sead'; did you mean 'seed'?"),
        (changed(seed=1), "does not replay"),
        (changed(seed=None), "from a seed or from a position"),
        (changed(position=position_dict()), "from a seed or from a position"),
        (changed(seed=None, position=position_dict(players=3)), "rules differ"),
        (changed(seed=2**64), "seed must be a whole number"),
        (changed(actions=[105]), "actions[0] must be a whole number from 0 to 104"),
        (changed(actions="60"), "actions must be a list"),
        (changed(actions=[104]), "actions[0] does not replay (pass (action 104) is illegal"),
        (changed(actions=[]), "but replays to an unfinished game"),
        (changed(result={"ending": "won", "winners": [0]}), "but replays to"),
        (changed(forfeit=0), "a game that has ended can't be forfeited"),
        (changed(forfeit=2), "forfeit must be a whole number from 0 to 1"),
        (changed(players=["alone"]), "players must be 2 names"),
        (changed(notes={"x": float("nan")}), "notes may hold only what JSON can"),
        ("[" * 10**5, "too deep or too long"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_record_is_refused_with_its_line_and_the_cause(text, message, tmp_path):
    path = saved(tmp_path, text)
    with pytest.raises(SkipBoError, match=f"^{re.escape(str(path))}.*{re.escape(message)}"):
        list(read_records(path))


def test_a_record_past_a_limit_is_refused(tmp_path):
    with pytest.raises(FileError, match="line 1 is over the limit of 16 MB"):
        list(read_records(saved(tmp_path, " " * (2**24 + 1))))
    with pytest.raises(RecordError, match="over the limit of 16 MB"):
        Record(Rules(), [], seed=0, notes={"x": " " * 2**24}).to_json()


def test_a_record_that_does_not_replay_leaves_the_old_file(samples, tmp_path):
    write_records(path := tmp_path / "a", samples)
    with pytest.raises(RecordError, match="does not replay"):
        write_records(path, [samples[0], replace(samples[0], seed=1)])
    assert list(read_records(path)) == samples


def test_a_large_file_streams_in_constant_memory(samples, tmp_path):
    record, path = replace(samples[5], notes={"padding": "x" * 20_000}), tmp_path / "large"
    tracemalloc.start()
    try:
        write_records(path, (record for _ in range(300)))
        count = sum(1 for _ in read_records(path))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count == 300
    assert peak < path.stat().st_size / 10


def test_a_damaged_record_is_refused_or_can_be_written_again():
    accepted = []

    @settings(max_examples=3 * settings().max_examples)
    @given(damaged_values([json.loads(line) for line in LINES[3:]]))
    def read(values):
        try:
            record = Record.from_json(json.dumps(values))
        except SkipBoError:
            return
        assert Record.from_json(record.to_json()) == record
        accepted.append(record)

    read()
    assert accepted


@given(data=damaged_bytes([SAMPLE.read_bytes(), SAMPLE.read_text("utf-8").encode("utf-16")]))
def test_a_damaged_file_raises_only_our_errors(data, tmp_path):
    path, message = saved(tmp_path, data), str(tmp_path)
    try:
        with warnings.catch_warnings(action="ignore", category=CutShortWarning):
            list(read_records(path))
    except SkipBoError as error:
        message = str(error)
    assert message.startswith(str(tmp_path))
    assert message.isprintable()
