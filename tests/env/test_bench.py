"""No test here judges a speed: they check what is measured, and how it is reported."""

import itertools
import json

import pytest

from skipbo_cli.commands.bench import ROW_HELP
from skipbo_cli.speed import processes, rows, timing, works
from skipbo_cli.speed.timing import Reading
from skipbo_env.base import extras


@pytest.fixture(autouse=True)
def _short_scripts(monkeypatch):
    monkeypatch.setattr(works, "BATCH_STEPS", 20)


def bench(skipbo, *names):
    outcome = skipbo("bench", *names, "--seconds", "0.001", "--json")
    assert outcome.status == 0
    return {row["name"]: row for row in json.loads(outcome.stdout)["rows"]}


def test_chosen_rows_are_measured_beside_their_peers(skipbo):
    measured = bench(skipbo, "AEC,batch", "gymnasium", "aec")
    assert list(measured) == ["aec", "batch", "gymnasium"]
    for row in measured.values():
        assert row["peer"] == "connect_four"
        assert row["ratio"] == pytest.approx(row["value"] / row["peer_value"])


def test_a_rate_is_the_median_count_a_second_and_skips_the_first_call(monkeypatch):
    now, costs = [0.0], itertools.chain([1000, 2, 2, 50], itertools.repeat(2))

    def work():
        now[0] += next(costs)
        return 10

    monkeypatch.setattr(timing.time, "perf_counter", lambda: now[0])
    assert timing.rates(1, work) == [5]


def test_memory_grows_with_the_games():
    idle, peak = processes.megabytes("batch", 10_000)
    assert 14 < peak - idle < 100  # the states alone take 14 MB


@pytest.mark.parametrize(
    ("name", "reading", "cells"),
    [
        ("aec", Reading(251_234, 10_000), ["251,000 steps/s", "25.1x", ">= 20x: met"]),
        ("aec", Reading(190_000, 10_000), ["connect_four: 10,000", ">= 20x: MISSED"]),
        ("startup", Reading(3, 1), ["3.00 s", "<= 2x: MISSED"]),
        ("planner", Reading(0.5), ["0.500 ms/game", "<= 10 ms/game: met"]),
    ],
)
def test_the_table_says_whether_a_target_is_met(skipbo, monkeypatch, name, reading, cells):
    monkeypatch.setitem(rows.ROWS, name, rows.ROWS[name]._replace(measure=lambda _: reading))
    line = skipbo("bench", name).stdout.splitlines()[-1]
    assert set(cells) <= {cell.strip() for cell in line.split("|")}


def test_a_row_whose_extra_is_missing_says_so(skipbo, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    measured = bench(skipbo, "aec", "training")
    assert measured["aec"]["value"] > 0
    assert measured["training"]["value"] is None
    for name, extra in (("aec", "bench"), ("training", "train")):
        assert measured[name]["met"] is None
        assert f"needs the '{extra}' extra" in measured[name]["note"]
    assert "not measured" in skipbo("bench", "training").stdout


def test_an_unknown_row_is_refused_before_any_is_measured(skipbo):
    outcome = skipbo("bench", "aec", "bach")
    assert (outcome.status, outcome.stdout) == (1, "")
    assert "did you mean 'batch'" in outcome.stderr


def test_the_help_lists_every_row():
    assert ROW_HELP.endswith(", ".join(rows.ROWS) + ".")


def test_the_search_rows_are_measured_beside_a_step(skipbo):
    for row in bench(skipbo, "copy", "sample", "step", "turns").values():
        assert "BatchEnv step" in row["peer"]
        assert row["ratio"] == pytest.approx(row["value"] / row["peer_value"])
