"""All that a sweep decides before a run starts."""

import pytest

from skipbo_env import SkipBoError
from skipbo_train import sweep
from skipbo_train.sweeps.plan import parse_grid, parse_seeds, plan


def trials(*grid, seeds=(1,)):
    return plan("quick", seeds, parse_grid(grid), {})


@pytest.mark.parametrize(
    ("typed", "seeds"),
    [
        ("1-5", [1, 2, 3, 4, 5]),
        ("7", [7]),
        (" 0, 3 - 4,1e3", [0, 3, 4, 1000]),
        ("1\N{EN DASH}2", [1, 2]),
        ("1..3", [1, 2, 3]),
    ],
)
def test_seeds_are_numbers_and_ranges(typed, seeds):
    assert parse_seeds(typed) == seeds


def test_every_combination_meets_every_seed():
    planned = trials("gamma=0.9, 0.99", "Rules.Players=2,3", seeds=(4, 5))
    settings = [(t.recipe.seed, t.recipe.gamma, t.recipe.all_rules()[0].players) for t in planned]
    assert settings == [(s, g, p) for s in (4, 5) for g in (0.9, 0.99) for p in (2, 3)]
    assert planned[1].group == "gamma=0.9 rules.players=3"
    assert planned[1].folder == "gamma-0.9+rules.players-3/seed-4"


def test_a_value_in_brackets_is_one_list():
    assert [t.recipe.actor for t in trials("actor=[32],[64,64]")] == [[32], [64, 64]]
    assert [t.recipe.actor for t in trials("actor=[64,64]")] == [[64, 64]]


def test_a_number_has_one_folder_however_it_is_spelled():
    assert trials("learning_rate=1e-3") == trials("Learning-Rate=0.001")


def test_folders_are_distinct_and_legal_on_every_system():
    values = ["a/b.py:Bot", "a/b.py:BOT", r"C:\a\b.py:Bot", "../..", "x" * 300, "x" * 301]
    names = [
        t.folder.removesuffix("/seed-1") for t in plan("quick", [1], {"opponents": values}, {})
    ]
    assert len({name.lower() for name in names}) == len(values)
    assert not set("".join(names)) & set('<>:"/\\|?* =')
    assert max(map(len, names)) < 70


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--seeds", "5-1"], "--seeds takes numbers and ranges"),
        (["--seeds", "-1"], "a seed must be a whole number from 0"),
        (["--seeds", ""], "--seeds takes numbers and ranges"),
        (["--seeds", "1-3,2"], "each once"),
        (["--seeds", "1-1e18"], "at most 10,000 runs"),
        (["--grid", "gamma"], "--grid takes key=a,b"),
        (["--grid", "gamma=,"], "needs a list of values for gamma"),
        (["--grid", "gama=0.9"], "--grid: unknown key 'gama'; did you mean 'gamma'?"),
        (["--grid", "gamma=0.9,2"], "with --grid: gamma should be less than or equal to 1"),
        (["--grid", "gamma=0.9,9e-1"], "are the same"),
        (["--grid", "gamma=0.9", "--grid", "Gamma=0.8"], "gamma is set twice"),
        (["--grid", "gamma=0.9", "--set", "gamma=0.8"], "gamma is set twice"),
        (["--grid", "seed=1,2"], "give the seeds with --seeds"),
        (["--workers", "2", "--scheduler", "tcp://127.0.0.1:1"], "either --workers or --scheduler"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(skipbo, tmp_path, flags, message):
    status, _, said = skipbo("sweep", "quick", "--out", tmp_path / "out", *flags)
    assert status == 1
    assert message in said
    assert not (tmp_path / "out").exists()


def test_other_peoples_files_are_not_overwritten(tmp_path):
    (tmp_path / "benchmark").mkdir()
    with pytest.raises(SkipBoError, match="benchmark would be overwritten"):
        sweep("quick", tmp_path)


def test_a_later_releases_sweep_is_refused(tmp_path):
    (tmp_path / "sweep.json").write_text('{"version": 2}', encoding="utf-8")
    with pytest.raises(SkipBoError, match="upgrade skipbo"):
        sweep("quick", tmp_path, resume=True)
