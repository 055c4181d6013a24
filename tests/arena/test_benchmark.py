import csv
import json

import numpy as np
import pytest
from helpers import SAMPLES
from scipy import stats

from skipbo_agents import benchmark, evaluate, load
from skipbo_agents.arena.suite import SUITE, VERSION
from skipbo_agents.shipped import PPO
from skipbo_agents.weights import write_weights
from skipbo_env import Rules, SkipBoError
from skipbo_env.files.records import read_records
from skipbo_env.rules.words import rules_in_words

pytestmark = pytest.mark.usefixtures("few_pictures")


@pytest.fixture(scope="module")
def groups():
    agents = {"ours": ["planner", "blocker", "greedy"], "base": "random", "same": ["random"]}
    return benchmark(agents, games=2)


@pytest.mark.parametrize("place", range(len(SUITE)), ids=[test.name for test in SUITE])
def test_each_test_and_its_opponent_are_as_in_the_golden_games(place):
    records = list(read_records(SAMPLES / f"benchmark_v{VERSION}_games.jsonl"))
    test, record = SUITE[place], records[place]
    assert len(records) == len(SUITE)
    assert (record.rules, record.match, record.players[0]) == (
        test.rules,
        test.match,
        test.opponent,
    )
    assert record.notes == {"test": test.name, "games": test.games}
    agent, game = load(test.opponent), record.start()
    for action in record.actions:
        assert int(agent.act(game.view(game.current_player))) == action
        game.step(action)


def test_the_deals_are_pinned():
    firsts = [int(SUITE[0].contest(tuning, 2).seeds(range(1))[0][0]) for tuning in (False, True)]
    assert firsts == [16958491572062498931, 11379989451366355976]


def test_a_group_reports_each_seed_and_their_mean_with_an_interval_over_seeds(groups):
    ours = groups.groups[0]
    seeds = [run.scores["overall"].score for run in ours.runs]
    for run, seed in zip(ours.runs, seeds, strict=True):
        assert seed == pytest.approx(np.mean([one.agents[0].score for one in run.evaluations]))
        assert f"{100 * seed:.1f}%" in str(groups)
    expected = stats.t.interval(0.95, 2, np.mean(seeds), stats.sem(seeds))
    assert ours.scores["overall"].score == pytest.approx(np.mean(seeds))
    low, high = ours.scores["overall"].ci95
    assert low <= max(expected[0], 0)
    assert min(expected[1], 1) <= high
    assert len(list(groups.rows())) == 5 * len(SUITE)


def test_groups_are_compared_on_the_same_deals(groups):
    ours, base, same = (group.scores for group in groups.groups)
    difference = groups.differences[0]
    assert base == same
    assert (difference.group, difference.minus) == ("ours", "base")
    for line, estimate in difference.scores.items():
        assert estimate.score == pytest.approx(ours[line].score - base[line].score)
        assert estimate.ci95[0] <= estimate.score <= estimate.ci95[1]


def test_pairing_by_deal_removes_the_luck_that_both_share(monkeypatch):
    cheap = tuple(test._replace(opponent="blocker") for test in SUITE)
    monkeypatch.setattr("skipbo_agents.arena.benchmark.SUITE", cheap)
    result = benchmark({"one": "greedy", "twins": ["greedy", "greedy"]}, games=60)
    alone, twins = (group.scores["overall"].ci95 for group in result.groups)
    assert twins == pytest.approx(alone)  # seeds that agree leave the deals' luck
    difference = result.differences[0].scores["overall"]
    assert difference.score == 0
    assert 0 < difference.ci95[1] < 0.8 * (alone[1] - alone[0]) / 2**0.5  # than if unpaired


def test_a_shortened_benchmark_says_so(groups):
    assert not groups.is_complete
    assert "not comparable" in str(groups)


def test_the_command_takes_groups_of_runs_and_saves_the_json_of_version_1(
    skipbo, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for run in ("a-1", "a-2"):
        (tmp_path / "runs" / run).mkdir(parents=True)
        (tmp_path / "runs" / run / "best.safetensors").write_bytes(PPO.read_bytes())
    (tmp_path / "runs/a-1.log").touch()
    flags = ("--games", 2, "--tuning", "--out", "out", "--json")
    values = json.loads(skipbo("benchmark", "@ours=runs/a-*", "greedy", *flags).stdout)
    assert values == json.loads((tmp_path / "out/result.json").read_bytes())
    assert [(g["name"], len(g["runs"])) for g in values["groups"]] == [("@ours", 2), ("greedy", 1)]
    assert (values["tuning"], values["groups"][0]["runs"][0]["forfeits"]) == (True, 0)
    with open(tmp_path / "out/scores.csv", newline="", encoding="utf-8") as file:
        assert {row["group"] for row in csv.DictReader(file)} == {"'@ours", "greedy"}
    sample = json.loads((SAMPLES / "benchmark_result_v1.json").read_bytes())
    assert keys_of(sample) <= keys_of(values)


@pytest.mark.parametrize("given", ["two.safetensors", "wrapped.py:agent"])
def test_a_network_for_two_forfeits_at_larger_tables_which_eval_refuses(
    given, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    layer = {"only.weight": np.zeros((105, 579), "f4"), "only.bias": np.zeros(105, "f4")}
    about = {"kind": "network", "encoding_version": 1, "observation": "planes", "pad_seats": False}
    write_weights("two.safetensors", layer, about | {"layers": ["only"]})
    code = "import skipbo_agents; agent = skipbo_agents.load('two.safetensors')"
    (tmp_path / "wrapped.py").write_text(code)
    forfeited = {row["test"] for row in benchmark(given, games=1).rows() if row["forfeits"]}
    assert forfeited == {"four-players", "six-players", "partners"}
    with pytest.raises(SkipBoError, match=f"{given}: .*trained for 2 players"):
        evaluate([given, "greedy"], 2, rules=Rules(players=3))


def keys_of(value, path=""):
    if isinstance(value, dict):
        return {key for name in value for key in keys_of(value[name], f"{path}/{name}")}
    return keys_of(value[0], path) if isinstance(value, list) else {path}


def test_a_pattern_that_matches_nothing_is_named(skipbo):
    outcome = skipbo("benchmark", "ours=no/such/run-*")
    assert outcome.status == 1
    assert "no/such/run-* matches no run" in outcome.stderr


def test_the_manual_lists_each_test_as_it_is():
    page = (SAMPLES.parents[1] / "docs" / "evaluation.md").read_text(encoding="utf-8")
    for test in SUITE:
        rules = rules_in_words(test.rules, test.match)
        assert f"| `{test.name}` | `{test.opponent}` | {test.games:,} | {rules} |" in page
