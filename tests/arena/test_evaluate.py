import json
import pickle
import random
import time
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from arena_bots import Batched, Seated, first_move, spec
from numba.core.compiler_lock import global_compiler_lock

from skipbo_agents import evaluate, load
from skipbo_agents.arena.suite import SUITE
from skipbo_agents.bots.greedy import Greedy
from skipbo_env import BatchEnv, Match, Rules, SkipBoError
from skipbo_env.files.records import read_records

SHORT = Rules(stock_size=5)
TABLES = {
    "duel": (["blocker", "greedy"], Rules(), False),
    "field": (["greedy", "blocker"], Rules(players=5, stock_size=5), False),
    "all different": (["greedy", "random", "blocker"], Rules(players=3, stock_size=5), False),
    "teams": (["blocker", "greedy"], Rules(players=4, partners=True), False),
    "field of teams": (["blocker", "greedy"], Rules(6, stock_size=5, partners=True), False),
    "blocked": (["random", "random"], Rules(players=3), False),
    "cut off": (["greedy", "blocker"], Rules(players=3, stock_size=5, max_turns=15), False),
    "match": (["blocker", "greedy"], Rules(stock_size=5, target=10, max_turns=20), True),
    "shared match": (["greedy", "blocker"], Rules(players=4, stock_size=2, target=4), True),
    "blocked match": (["random", "random"], Rules(target=2, max_rounds=4), True),
}


def rounds_of(record):
    game = record.start()
    for action in record.actions:
        playing = game.game if isinstance(game, Match) else game
        playing.step(action)
        if playing.is_over:
            yield playing


@pytest.mark.usefixtures("few_pictures")
@pytest.mark.parametrize("table", TABLES)
def test_the_figures_are_those_of_the_replayed_games(table, tmp_path):
    specs, rules, match = TABLES[table]
    agents = {f"agent {number}": name for number, name in enumerate(specs)}
    result = evaluate(agents, 60, 3, rules, match=match, out=tmp_path, records=True)
    records = list(read_records(tmp_path / "records.jsonl"))
    assert result.games == len(records) == 60
    for agent in result.agents:
        outcomes, scores, by_seat = Counter(), [], [[] for _ in range(rules.players)]
        for record in records:
            sharing = record.result.winners or range(rules.players)
            scores.append(np.mean([record.players[seat] == agent.name for seat in sharing]))
            outcomes[{1: "wins", 0: "losses"}.get(scores[-1], "draws")] += 1
            for seat, name in enumerate(record.players):
                by_seat[seat] += [scores[-1]] * (name == agent.name)
        assert outcomes == Counter(wins=agent.wins, losses=agent.losses, draws=agent.draws)
        assert agent.score == pytest.approx(np.mean(scores))
        assert agent.score_by_seat == pytest.approx(list(map(np.mean, by_seat)))
        assert agent.ci95[0] <= agent.score <= agent.ci95[1]
    assert sum(agent.score for agent in result.agents) == pytest.approx(1)
    rounds = [list(rounds_of(record)) for record in records]
    endings = Counter(one.ending for game in rounds for one in game)
    assert (result.blocked_rounds, result.cut_off_rounds) == (
        endings["blocked"],
        endings["cut_off"],
    )
    assert result.rounds == endings.total()
    assert result.turns == sum(one.turn for game in rounds for one in game)
    assert result.actions == sum(len(record.actions) for record in records)
    margins = [
        np.mean([lead(one, record.players.index("agent 0")) for one in game])
        for record, game in zip(records, rounds, strict=True)
    ]
    assert result.agents[0].stock_margin == pytest.approx(np.mean(margins), abs=1e-3)
    if table in ("blocked", "cut off", "shared match"):
        assert result.agents[0].draws > 0


def lead(game, seat):
    sides, sizes = game.rules.sides, game.view(0).stock_sizes
    left = [sum(sizes[side::sides]) for side in range(sides)]
    own = left.pop(seat % sides)
    return min(left) - own


def test_games_are_rounded_up_to_deals_played_from_every_seat():
    rows = list(evaluate(["blocker", "greedy"], 7, rules=Rules(players=3)).rows())
    assert [row["deal"] for row in rows] == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert sorted(Counter(row["seed"] for row in rows).values()) == [3, 3, 3]
    assert [rows[game][f"seat_{game % 3}"] for game in range(9)] == ["blocker"] * 9


def test_an_agent_against_itself_scores_exactly_half():
    assert evaluate(["greedy", "greedy"], 100).agents[0].score == 0.5


def test_three_agents_get_three_seats_and_meet_in_both_orders():
    rows = evaluate(["greedy", "blocker", "random"], 6).rows()
    assert len({(row["seat_0"], row["seat_1"], row["seat_2"]) for row in rows}) == 6


def test_partners_may_be_different_agents():
    rules = Rules(players=4, partners=True, stock_size=5)
    agents = evaluate(["greedy", "random", "blocker", "random"], 40, rules=rules).agents
    assert agents[0].wins == agents[2].wins == agents[1].losses > 30
    assert sum(agent.score for agent in agents) == pytest.approx(1)


def test_a_seed_gives_its_own_result_and_more_games_only_add_to_it():
    def rows(games, seed):
        return list(evaluate(["random", "greedy"], games, seed, SHORT).rows())

    assert rows(10, 1) == rows(100, 1)[:10] != rows(10, 2)


def test_the_sets_of_deals_are_disjoint_for_the_same_seed():
    sets = [
        {row["seed"] for row in evaluate(["greedy"] * 2, 400, 0, SHORT, deals=deals).rows()}
        for deals in ("evaluation", "periodic")
    ]
    for test in SUITE:
        for tuning in (False, True):
            sets.append(set(test.contest(tuning, 100).seeds(range(100))[0].tolist()))
    training = BatchEnv(1000, seed=0)
    training.reset()
    sets.append(set(map(int, training.seeds)))
    assert len(set().union(*sets)) == sum(map(len, sets))
    assert max(sets[-1]) < 2**63 <= min(set().union(*sets[:-1]))


@pytest.mark.parametrize("match", [False, True])
def test_the_compiled_the_batched_and_the_plain_path_play_the_same_games(match):
    def rows(agent, opponent):
        rules = Rules(players=3, stock_size=3, target=4)
        return list(evaluate({"a": agent, "b": opponent}, 12, 5, rules, match=match).rows())

    class ThroughAct:
        def __init__(self):
            self.bot = load("random")

        def reset(self, seed):
            self.bot.reset(seed)

        def act(self, view):
            return self.bot.act(view)

    batched = Batched()
    assert rows(batched, "random") == rows(first_move, "random") == rows(first_move, ThroughAct())
    assert max(batched.sizes) > 1


def test_a_subclass_of_a_compiled_bot_plays_by_its_own_act():
    class Lazy(Greedy):
        def act(self, view):
            return view.moves[-1]

    assert evaluate([Lazy(), "greedy"], 10, rules=SHORT).agents[0].wins == 0


def test_an_agent_with_memory_gets_a_copy_for_each_seat():
    bot = Seated()
    result = evaluate([bot, bot], 6, rules=Rules(players=3, stock_size=3))
    assert [agent.forfeits for agent in result.agents] == [0, 0]


def test_reset_gets_a_new_seed_in_each_game_that_is_not_the_deals():
    class Listener(Seated):
        def reset(self, seed):
            seeds.append(seed)
            np.random.RandomState(seed)
            super().reset(seed)

    seeds = []
    deals = {row["seed"] for row in evaluate([Listener(), "greedy"], 10, rules=SHORT).rows()}
    assert len(set(seeds)) == 10
    assert not {deal % 2**32 for deal in deals} & set(seeds)


def test_the_global_generators_do_not_show_the_seed_that_all_deals_follow_from():
    class Spy(Seated):
        def __deepcopy__(self, memo):  # called while the agents are loaded
            seen.append(np.random.get_state()[1][0])
            return Spy()

    seen = []
    evaluate(["greedy", Spy()], 3, 777, Rules(3, stock_size=1))
    assert seen
    assert 777 not in seen


def test_the_callers_random_generators_are_left_as_they_were():
    before = random.getstate(), np.random.get_state()[1].tolist()
    evaluate([lambda view: random.choice(view.moves), "greedy"], 2, rules=SHORT)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


def test_workers_change_nothing_even_for_a_sloppy_agent():
    agents = [spec("Sloppy"), "random"]
    one, two = (evaluate(agents, 20, 1, SHORT, workers=n) for n in (1, 2))
    assert one == two
    assert list(one.rows()) == list(two.rows())


def test_the_sequential_test_stops_at_the_first_deal_that_decides():
    result = evaluate(["blocker", "greedy"], sprt=(0.5, 0.55))
    assert result.sprt.decision == "high"
    assert "rather than" in str(result)
    assert "no estimate" in str(result)
    assert "interval" not in str(result)
    assert evaluate(["blocker", "greedy"], sprt=(0.5, 0.55), workers=2) == result
    shorter = evaluate(["blocker", "greedy"], result.games - 2, sprt=(0.5, 0.55))
    assert shorter.sprt.decision is None
    assert evaluate(["greedy", "blocker"], sprt=(0.5, 0.55)).sprt.decision == "low"


def test_memory_does_not_grow_with_the_games():
    held = []

    def note(done, total):
        held.append(tracemalloc.get_traced_memory()[0])

    rules = Rules(stock_size=1, max_turns=2)
    evaluate(["greedy", "greedy"], 2, rules=rules)
    tracemalloc.start()
    try:
        result = evaluate(["greedy", "greedy"], 80_000, rules=rules, progress=note)
    finally:
        tracemalloc.stop()
    assert held[-1] - held[-20] < 100_000  # under three bytes for each of 40,000 games
    assert len(result.deal_scores()) == 40_000


def test_a_result_prints_plots_and_pickles():
    result = evaluate({"$\\bad{$\x1b[2J": "greedy", "b": "random"}, 20, rules=SHORT)
    assert "\x1b" not in str(result)
    assert "95% interval" in str(result)
    assert result.plot()._repr_png_().startswith(b"\x89PNG")
    assert list(pickle.loads(pickle.dumps(result)).rows()) == list(result.rows())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agents": "greedy"}, "list of agents"),
        ({"agents": ["greedy"]}, "can't seat 1 agent; give 2"),
        ({"agents": ["greedy"] * 3, "rules": Rules(players=4)}, "give 2 or 4, or set players to 3"),
        ({"games": 0}, "games must be a whole number"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"rules": "mattel"}, "must be a Rules"),
        ({"sprt": (55, 60)}, "between 0 and 1"),
        ({"sprt": (0.6, 0.5)}, "the lower first"),
        ({"move_time": float("nan")}, "seconds above 0"),
        ({"resume": True}, "add --out"),
        ({"records": True}, "add --out"),
        ({"workers": 0}, "workers must be"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(SkipBoError, match=message):
        evaluate(**{"agents": ["greedy", "greedy"], **options})


def test_json_holds_one_entry_for_each_argument(skipbo):
    flags = ("--games", 5, "--players", 3, "--seed", 1, "--json")
    values = json.loads(skipbo("eval", "blocker", "greedy", *flags).stdout)
    assert values["games"] == 6
    assert [agent["name"] for agent in values["agents"]] == ["blocker", "greedy"]
    for agent in values["agents"]:
        assert agent["wins"] + agent["losses"] + agent["draws"] == 6
        assert agent["forfeits"] == 0
        assert agent["ci95"][0] <= agent["score"] <= agent["ci95"][1]


def test_the_command_gives_what_the_function_does(skipbo):
    flags = ("--games", "1e1", "--seed", 4, "--stock-size", 5, "--match", "--target", 9)
    outcome = skipbo("eval", "blocker", "greedy", *flags)
    result = evaluate(["blocker", "greedy"], 10, 4, Rules(stock_size=5, target=9), match=True)
    assert outcome.stdout.splitlines()[:5] == str(result).splitlines()[:5]


def test_a_match_that_max_rounds_cuts_off_is_reported(skipbo):
    flags = ("--match", "--max-rounds", 2, "--stock-size", 2, "--games", 4)
    said = skipbo("eval", "blocker", "greedy", *flags).stdout
    assert "Matches cut off: 4." in said
    assert "max_rounds=2 cut off 4 matches" in said
    assert "max_rounds=2 cut off 4 matches" in skipbo("tournament", "blocker", *flags).stdout


def test_a_cut_off_game_is_blamed_on_the_limit_that_it_reached():
    def wilds_only(view):
        wilds = [move for move in view.moves if str(move).startswith("W>B")]
        return wilds[0] if wilds else view.moves[-1]

    said = str(evaluate([wilds_only, wilds_only], 4))
    assert ("An endless turn cut off 2 games" in said, "max_turns" in said) == (True, False)
    assert "max_turns=3 cut off 2 games" in str(evaluate(["greedy"] * 2, 2, 0, Rules(max_turns=3)))


def test_compiling_is_not_timed_as_a_move():
    class Compiling(Batched):
        def act_batch(self, observations, masks):
            if not self.sizes:
                with global_compiler_lock:
                    time.sleep(0.3)
            return super().act_batch(observations, masks)

    for rival in ("greedy", first_move):
        own = evaluate([Compiling(), rival], 2, rules=Rules(max_turns=2)).agents[0]
        assert 0 < own.seconds_per_move * own.actions < 0.3


def test_the_sequential_test_says_at_most():
    said = str(evaluate(["greedy", "blocker"], sprt=(0.5, 0.6)))
    assert "greedy scores at most 50.0% rather than at least 60.0%" in said
