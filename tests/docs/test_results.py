"""The published figures are the stored ones, and the scripts that measure them still run."""

import json
import runpy
import sys
from importlib import import_module
from pathlib import Path

import pytest

from skipbo_cli.speed.rows import ROWS

ROOT = Path(__file__).parents[2]
SCRIPTS = ROOT / "benchmarks"
STORED = sorted(SCRIPTS.glob("figures/*.json"))


@pytest.fixture(autouse=True)
def _scripts_can_be_imported(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)


def test_the_pages_show_the_stored_figures():
    render = import_module("render")
    for page in render.PAGES:
        text = page.read_text(encoding="utf-8")
        assert render.PLACE.search(text)
        assert render.rendered(text) == text, "run: python benchmarks/render.py"


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_table_is_published_with_its_method_and_command(path):
    table = json.loads(path.read_bytes())
    page = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    assert page.count(f"<!-- figures: {path.stem} -->") == 1
    assert table["method"]
    assert all((ROOT / word).exists() for word in table["command"].split() if word.endswith(".py"))
    assert {len(row) for row in table["rows"]} == {len(table["columns"])}


def test_a_published_score_is_what_the_script_measures():
    strength, figures = import_module("strength"), import_module("figures")
    measured = strength.measure(strength.Row("blocker", "greedy"), workers=1, trial=False)
    assert measured in figures.read("ladder")["rows"]


def test_a_new_measurement_replaces_the_rows_and_keeps_the_method(tmp_path, monkeypatch):
    figures = import_module("figures")
    monkeypatch.setattr(figures, "FOLDER", tmp_path)
    figures.write("table", {"method": "By counting.", "columns": ["Games"], "rows": [[1]]})
    figures.publish("table", "count.py", ["Games"], [[2]], trial=False)
    figures.publish("table", "count.py", ["Games"], [[3]], trial=True)
    stored = figures.read("table")
    assert (stored["method"], stored["rows"]) == ("By counting.", [[2]])


@pytest.mark.parametrize(
    ("script", "table"),
    [
        ("strength.py ladder", "ladder"),
        ("house_rules.py", "house_rules"),
        ("calibration.py", "calibration"),
    ],
)
def test_a_trial_prints_the_stored_columns(script, table, tmp_path, monkeypatch, capsys):
    name, *arguments = script.split()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, *arguments, "--trial"])
    runpy.run_path(str(SCRIPTS / name), run_name="__main__")
    assert " | ".join(import_module("figures").read(table)["columns"]) in capsys.readouterr().out


def test_the_manual_says_what_each_row_of_bench_measures():
    method = (ROOT / "docs" / "performance.md").read_text(encoding="utf-8").split("## Method")[1]
    names = " ".join(line.split("|")[1] for line in method.splitlines() if line.startswith("|"))
    assert [row for row in ROWS if f"`{row}`" not in names] == []
