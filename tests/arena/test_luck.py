"""Scores with the luck taken out. `benchmarks/luck.py` makes the same checks at full size."""

import csv
import json
import shutil

import numpy as np
import pytest
from helpers import SAMPLES

from skipbo_agents import benchmark, evaluate, load, tournament
from skipbo_agents.arena.play import luck
from skipbo_agents.arena.play.outcomes import DEALING, list_outcomes
from skipbo_agents.arena.stats.intervals import SPRT_BOUND, AdjustedScores, Scores
from skipbo_agents.arena.suite import SUITE
from skipbo_env import Rules, SkipBoError
from skipbo_env.files.records import read_records
from skipbo_env.kernels.match import start
from skipbo_env.kernels.piles import blank_states
from skipbo_env.kernels.state import STATE

pytestmark = pytest.mark.usefixtures("few_pictures")

TINY = Rules(stock_size=2)
# The draw pile starts with 28 cards, so it is soon reshuffled while the stocks are still deep.
RESHUFFLING = Rules(4, "two_decks", 20, max_turns=24)


def wrong_judge(states):
    """It likes wilds and high stock cards, far too much, and thinks that they help seat 1."""
    liking = states["hand"][:, 0, 0] + states["stock_top"][:, 0] / 8 - states["hand"][:, 1, 3]
    values = np.zeros((len(states), states["sides"][0]))
    values[:, 0], values[:, 1] = -liking / 6, liking / 6
    return values


@pytest.fixture
def judged_wrongly(monkeypatch):
    monkeypatch.setattr(luck, "side_chances", wrong_judge)


class Quitter:
    """Plays as `blocker` does, but gives up when it holds two wilds: a forfeit that luck brings."""

    def __init__(self):
        self.blocker = load("blocker")

    def act(self, view):
        return None if view.hand.count(0) >= 2 else self.blocker.act(view)


def errors_apart(values, true=0.0):
    return abs(values.mean(axis=0) - true) / values.std(axis=0) * len(values) ** 0.5


def test_what_could_have_come_has_its_true_chances_also_after_a_reshuffle(tmp_path):
    evaluate(["planner"] * 4, 1200, rules=RESHUFFLING, out=tmp_path, records=True)
    positions, weights, sums = np.zeros(2000, STATE), np.zeros(2000), []
    for record in list(read_records(tmp_path / "records.jsonl"))[::4]:  # one game of each deal
        table, actions = blank_states(2, RESHUFFLING, False), np.array(record.actions, np.int8)
        start(table[0], np.uint64(record.seed))
        seed = np.uint64(len(sums))
        count, step = list_outcomes(table, actions, DEALING, seed, positions, weights)
        assert step == len(actions)
        states, cards = positions[:count], np.arange(13)
        held = states["hand"][:, :, :13].sum(axis=1)
        on_stocks = (states["stock_top"][:, :4, None] == cards).sum(axis=1)
        # After a reshuffle anyone who saw all hands knows what the draw pile holds.
        in_pile = np.arange(states["pack"].shape[1]) < states["draw_size"][:, None]
        pile = ((states["pack"][:, :, None] == cards) & in_pile[:, :, None]).sum(axis=1)
        late = states["recycled"][:, None]
        common = [(seen * pile).sum(axis=1, keepdims=True) * late for seen in (held, on_stocks)]
        signs = np.hstack([held * ~late, held * late, on_stocks * ~late, on_stocks * late, *common])
        sums.append(weights[:count] @ signs)
    assert np.mean(np.array(sums)[:, -1] != 0) > 0.5  # most games got past a reshuffle
    assert errors_apart(np.array(sums)).max() < 3.7  # of 54


@pytest.mark.parametrize(
    ("rules", "match"),
    [
        (TINY, False),
        (RESHUFFLING, False),
        (Rules(4, stock_size=1, partners=True, visible_discards="top"), False),
        (Rules(3, stock_size=1, target=1), True),
    ],
    ids=["duel", "reshuffles", "partners", "match"],
)
def test_a_wrong_judge_adds_no_bias(judged_wrongly, rules, match):
    agents = ["blocker", "greedy"]
    true = evaluate(agents, 20_000, 1, rules, match=match).agents[0].score
    result = evaluate(agents, 600, 2, rules, match=match, luck=True)
    adjusted, plain = result.deal_scores(luck_adjusted=True), result.deal_scores()
    assert errors_apart(adjusted[:, 0], true) < 3
    assert errors_apart(adjusted[:, 0] - plain[:, 0]) < 3
    assert adjusted.sum(axis=1) == pytest.approx(1)
    assert result.agents[0].luck_adjusted.score == pytest.approx(adjusted[:, 0].mean())


def test_forfeits_that_the_cards_bring_about_add_no_bias(judged_wrongly):
    result = evaluate([Quitter(), "greedy"], 800, rules=TINY, luck=True)
    assert result.agents[0].forfeits > 100
    assert errors_apart(result.deal_scores(True)[:, 0] - result.deal_scores()[:, 0]) < 3


@pytest.fixture(scope="module")
def judged():
    return evaluate(["planner", "blocker"], 400, rules=Rules(stock_size=3), luck=True)


@pytest.fixture(scope="module")
def runs(judged):
    """The true score, and running sums of many runs whose deals are drawn from those played."""
    deals = judged.deal_scores(luck_adjusted=True)[:, 0]
    drawn = np.random.default_rng(0).choice(deals, (1000, 400))
    sums = np.arange(1, 401), drawn.cumsum(axis=1), (drawn**2).cumsum(axis=1)
    return deals.mean(), AdjustedScores(*sums)


def test_the_champion_removes_much_of_the_luck_and_changes_no_plain_result(judged):
    assert judged.deal_scores()[:, 0].var() > 1.5 * judged.deal_scores(True)[:, 0].var()
    plain = evaluate(["planner", "blocker"], 400, rules=Rules(stock_size=3)).to_dict()
    values = judged.to_dict()
    assert values.pop("luck_judge") == "champion-v1"
    for agent, without in zip(values["agents"], plain["agents"], strict=True):
        assert set(agent.pop("luck_adjusted")) == {"score", "ci95"}
        agent["seconds_per_move"] = without["seconds_per_move"]
    assert values == plain


@pytest.mark.parametrize("games", [10, 100, 800])
def test_the_adjusted_interval_covers_the_true_score(runs, games):
    true, running = runs
    covered = (abs(running.mean - true) <= running.reach())[:, games // 2 - 1].mean()
    assert 0.935 < covered < (0.98 if games >= 100 else 1.01)


def test_the_sequential_test_on_adjusted_scores_errs_at_most_one_time_in_twenty(runs):
    true, running = runs
    for rates, wrong_sign in (((true, true + 0.07), 1), ((true - 0.07, true), -1)):
        ratios = running.log_likelihood_ratio(*rates)
        decided = abs(ratios) >= SPRT_BOUND
        assert decided.any(axis=1).mean() > 0.99
        first = ratios[np.arange(len(ratios)), decided.argmax(axis=1)]
        assert np.mean(first * wrong_sign > 0) < 0.06  # 5%, and the noise


def covered_on_stopping(running, true, precision):
    narrow = running.reach() <= precision
    assert narrow.any(axis=1).all()
    means = running.mean[np.arange(len(narrow)), narrow.argmax(axis=1)]
    return np.mean(abs(means - true) <= precision)


@pytest.mark.parametrize("precision", [0.03, 0.1, 0.3])
def test_a_run_that_stops_at_a_precision_has_it_with_luck(runs, precision):
    assert covered_on_stopping(runs[1], runs[0], precision) > 0.935


@pytest.mark.parametrize("true", [0.5, 0.8, 0.97])
def test_a_run_that_stops_at_a_precision_has_it_without_luck(true):
    deals = np.random.default_rng(1).binomial(2, true, (600, 130)) / 2
    running = Scores(np.arange(1, 131), deals.cumsum(axis=1), (deals**2).cumsum(axis=1))
    assert covered_on_stopping(running, true, 0.08) > 0.93


@pytest.mark.parametrize("with_luck", [False, True])
def test_precision_stops_at_the_first_deal_that_gives_it(with_luck):
    def reach(result):
        one = result.agents[0].luck_adjusted or result.agents[0]
        return max(abs(end - one.score) for end in one.ci95)

    def play(**options):
        return evaluate(["planner", "blocker"], rules=TINY, luck=with_luck, **options)

    reports = []
    result = play(precision=0.08, progress=lambda *report: reports.append(report))
    assert result.precision.reached
    assert reports[-1] == (result.games, result.games)
    short = play(games=result.games - 2, precision=0.08)
    assert reach(result) <= 0.08 < reach(short)
    assert "ran out before 8 points" in str(short)


@pytest.mark.parametrize("precision", [0, 1, 1e-9, "fine", float("nan")])
def test_a_precision_that_is_none_is_refused(precision):
    with pytest.raises(SkipBoError, match=r"such as 0\.01"):
        evaluate(["greedy", "greedy"], precision=precision)


def test_with_luck_the_sequential_test_looks_at_the_adjusted_score():
    result = evaluate(["planner", "greedy"], rules=TINY, sprt=(0.45, 0.55), luck=True)
    adjusted = AdjustedScores.of(result.deal_scores(luck_adjusted=True)[:, 0])
    assert result.sprt.log_likelihood_ratio == pytest.approx(
        adjusted.log_likelihood_ratio(0.45, 0.55)
    )
    assert result.sprt.decision == "high"


def test_it_resumes_and_runs_in_workers_to_the_same_result(tmp_path):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    def play(luck=True, **options):
        return evaluate(["blocker", "greedy"], 40, rules=TINY, luck=luck, **options)

    with pytest.raises(KeyboardInterrupt):
        play(out=tmp_path, progress=stop)
    with pytest.raises(SkipBoError, match="luck was champion-v1, and is now not set"):
        play(luck=False, out=tmp_path, resume=True)
    whole = play()
    assert play(out=tmp_path, resume=True, workers=2) == whole
    with open(tmp_path / "games.csv", newline="", encoding="utf-8") as file:
        saved = [float(row["luck_adjusted_0"]) for row in csv.DictReader(file)]
    assert np.mean(saved) == pytest.approx(whole.agents[0].luck_adjusted.score)


def test_a_stored_folder_resumes_under_the_same_judge(tmp_path):
    """The sample stopped after 32 games. A judge whose values change needs a new name."""
    shutil.copytree(SAMPLES / "evaluation_luck_v1", tmp_path / "old")
    agents, reports = ["planner", "greedy"], []
    resumed = evaluate(
        agents,
        36,
        rules=TINY,
        luck=True,
        out=tmp_path / "old",
        resume=True,
        progress=lambda done, total: reports.append(done),
    )
    whole = evaluate(agents, 36, rules=TINY, luck=True)
    assert reports == [32, 36]
    assert resumed.deal_scores(True) == pytest.approx(whole.deal_scores(True), abs=1e-3)


@pytest.mark.parametrize("scoring", ["winner_points", "penalty_points", "mattel"])
def test_the_judge_removes_luck_from_matches(scoring):
    rules = Rules(stock_size=3, scoring=scoring, target=50 if scoring == "mattel" else 3)
    result = evaluate(["planner", "blocker"], 50, rules=rules, match=True, luck=True)
    plain, adjusted = (
        [row[key] for row in result.rows()] for key in ("score_0", "luck_adjusted_0")
    )
    assert np.var(plain) > 1.5 * np.var(adjusted)


def test_a_tournament_also_rates_without_luck(skipbo, tmp_path):
    flags = ("--games", 60, "--stock-size", 2, "--json")
    plain = json.loads(skipbo("tournament", "planner", *flags).stdout)["ratings"]
    values = json.loads(skipbo("tournament", "planner", *flags, "--luck").stdout)
    adjusted = [rating.pop("luck_adjusted") for rating in values["ratings"]]
    assert (values["ratings"], values["luck_judge"]) == (plain, "champion-v1")
    assert 0 < np.ptp(adjusted[0]["ci95"]) < np.ptp(plain[0]["ci95"])
    assert "Elo without luck" in str(tournament(["random"], 2, rules=TINY, luck=True, out=tmp_path))
    assert "luck_adjusted_elo_low" in (tmp_path / "ratings.csv").read_text()


def test_the_benchmark_also_scores_without_luck(judged_wrongly, monkeypatch):
    cheap = tuple(test._replace(opponent="blocker") for test in SUITE)
    monkeypatch.setattr("skipbo_agents.arena.benchmark.SUITE", cheap)
    agents = {"ours": ["planner", "blocker"], "base": "greedy"}
    result, plain = benchmark(agents, games=2, luck=True), benchmark(agents, games=2)
    ours, base = result.groups
    assert [group.scores for group in result.groups] == [group.scores for group in plain.groups]
    scores = [one.agents[0].luck_adjusted.score for run in ours.runs for one in run.evaluations]
    assert ours.luck_adjusted["overall"].score == pytest.approx(np.mean(scores))
    gap = result.to_dict()["differences"][0]["luck_adjusted"]["overall"]["score"]
    assert gap == pytest.approx(np.mean(scores) - base.luck_adjusted["overall"].score)
    assert "Without luck" in str(result)
    assert "luck" not in json.dumps(plain.to_dict())


def test_the_report_says_when_luck_widens_the_interval():
    result = evaluate(["planner", "random"], 150, rules=Rules(stock_size=5), luck=True)
    assert "saves no games" in str(result)
