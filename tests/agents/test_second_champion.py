import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import SAMPLES, W, position

from skipbo_agents import analyse, load
from skipbo_agents.champion import Champion, join
from skipbo_agents.champion.network import SETTINGS
from skipbo_env import Game, GameBatch, Match, Rules, SkipBoError

TABLES = [
    Rules(stock_size=4, target=5),
    Rules(3, "three_decks", stock_size=3, target=4),
    Rules(4, "two_decks", 3, partners=True, visible_discards="top", scoring="mattel", target=50),
    Rules.preset("mattel", 6, target=1),
]


def after_turn(agent, game):
    game, seat, round_ = game.copy(), game.current_player, game.round
    while not game.is_over and (game.current_player, game.round) == (seat, round_):
        game.step(load(agent).act(game.view(seat)))
    return game


def last_card_fits(totals, **changes):
    others = {1: {"stock": [9, 9], "hand": [10, 11]}, 2: {"stock": [8] * 6, "hand": [10, 11]}}
    table = {"hand": [7, 7, 11, 12, 12], "stock": [1], "seats": others}
    return position(totals, players=3, stock_size=10, **table | changes)


def test_it_does_not_go_out_when_that_ends_the_match_for_another():
    game = last_card_fits([50, 44, 96])
    assert after_turn("champion-v1", game).winners == (1,)
    assert after_turn("champion-v2(aim='round')", game).winners == (1,)
    assert after_turn("champion-v2", game).round == 0


def test_it_goes_out_when_that_wins_the_match():
    assert after_turn("champion-v2", last_card_fits([45, 44, 96])).winners == (0,)
    assert after_turn("champion-v2", last_card_fits([440, 499, 0], scoring="mattel")).winners == (
        0,
    )


def test_it_plays_other_cards_while_it_waits_to_go_out():
    game = last_card_fits([57, 44, 96], hand=[3, 4, 5, 6, 7], builds=[0, 2])
    lines = [turn.moves for turn in analyse(game, top=100, judge="champion-v2").turns]
    assert lines[0][-1].kind == "discard"
    assert {len(moves) for moves in lines} == {1, 2, 3, 4, 5}


@pytest.mark.parametrize(
    "rules",
    [
        {"target": 30},
        {"target": 30, "scoring": "penalty_points"},
        {"target": 200, "scoring": "mattel", "players": 3},
        {"target": 30, "players": 4, "partners": True},
    ],
    ids=str,
)
def test_it_goes_out_at_once_wherever_waiting_can_gain_nothing(rules):
    agent, random = load("champion-v2"), np.random.default_rng(0)
    for _ in range(40):
        players, stock = rules.get("players", 2), int(random.integers(1, 9))
        sides = 2 if "partners" in rules else players
        totals = random.integers(rules["target"], size=sides).tolist() * (players // sides)
        seats = {1: {"stock": stock}, **({2: {"stock": []}} if "partners" in rules else {})}
        hand = random.integers(2, 13, size=5).tolist()
        game = position(totals, hand=hand, stock=[W], seats=seats, stock_size=10, **rules)
        game.step(agent.act(game.view(0)))
        assert game.round == 1


def test_it_does_not_wait_for_more_points_than_the_other_stock_holds():
    """Going out now ends one point short of the target, and no later moment gives more."""
    random, played = np.random.default_rng(0), 0
    for _ in range(40):
        stock, hand = int(random.integers(4, 13)), random.integers(2, 13, size=5).tolist()
        game = position([99 - stock, 84], hand=hand, stock=[5, 1], seats={1: {"stock": stock}})
        after = after_turn("champion-v2", game)
        played += after.round == 1 or after.view(0).stock_sizes[0] == 1
    assert played >= 35


def last_to_pass(own, totals=None, **rules):
    """Nothing is left to draw, the others have passed, and a discard of the mover's fits."""
    seats = {seat: {"stock": [10] * 3} for seat in (1, 2, 3)}
    table = {"stock": [11] * own, "discards": [[1]], "seats": seats, "rest": "buried"}
    return position(totals, players=4, passes=3, **table, **rules)


@pytest.mark.parametrize(
    ("own", "blocked", "chance"),
    [
        (2, "fewest", 1),
        (4, "fewest", 0.25),
        (2, "draw", 0.25),
    ],  # three share the lead in the second
)
def test_it_knows_the_result_of_the_pass_that_blocks_the_round(own, blocked, chance):
    for totals in (None, [0, 0, 0, 0]):
        turns = analyse(last_to_pass(own, totals, blocked=blocked), judge="champion-v2").turns
        (passing,) = (turn for turn in turns if [move.kind for move in turn.moves] == ["pass"])
        assert passing.chance == pytest.approx(chance, abs=1e-5)


def test_it_blocks_the_round_to_win_it_and_not_to_lose_it():
    seats = {1: {"stock": [10] * 2}}
    behind = position(stock=[11] * 3, discards=[[1]], seats=seats, rest="buried", passes=1)
    for game, kind in ((last_to_pass(2), "pass"), (behind, "play")):
        view = game.view(0)
        action = load("champion-v2").act(view)
        assert [move.kind for move in view.moves if move.action == action] == [kind]


def test_a_match_that_the_last_round_cannot_decide_is_split_evenly():
    game = position([50, 0], hand=[5, 6, 7, 8, 9], stock=[1], max_rounds=1)
    assert analyse(game, judge="champion-v2").match_chance == pytest.approx(0.5)


def test_it_sheds_stock_cards_when_only_a_narrow_loss_saves_the_match():
    """Both wilds would close the pile that the opponent's last card fits, or play one of ours."""
    seats = {1: {"stock": [6], "hand": [10, 10, 11, 11]}}
    table = {"hand": [W, 9, 9, 9, 9], "stock": [3, 3, 3, 3, 3, 12], "builds": [5, 10, 6, 6]}
    game = position([99, 94], seats=seats, **table)
    best = analyse(game, judge="champion-v2").turns[0]
    assert any(move.source == "stock" for move in best.moves)
    assert best.match_chance > 0.4
    for_round = analyse(position(seats=seats, **table), judge="champion-v2").turns[0]
    assert not any(move.source == "stock" for move in for_round.moves)


def test_the_match_chance_allows_for_the_others_holding_the_leader_back():
    totals = [13, 23, 24, 22]
    agent, table = load("champion-v2"), {"players": 4, "stock_size": 10, "target": 25}
    seats = {seat: {"stock": [seat + 4, *range(1, 10)][::-1]} for seat in (1, 2, 3)}
    start = position(totals, hand=[4, 6, 8, 9, 11], stock=10, seats=seats, **table)
    matches = start.view(0).sample_games(200, seed=0)
    won = np.mean([(0 in m.winners) / len(m.winners) for m in agent.rollout(matches)])
    assert analyse(start, judge=agent).match_chance == pytest.approx(won, abs=0.1)


@pytest.mark.parametrize(("scoring", "total"), [("mattel", 90), ("penalty_points", 100)])
def test_a_round_that_must_end_the_match_has_the_chance_of_the_match(scoring, total):
    table = {"players": 4, "scoring": scoring, "target": 100}
    seats = {seat: {"stock": [seat + 4, *range(1, 10)][::-1]} for seat in (1, 2, 3)}
    game = position([total] * 4, hand=[4, 6, 8, 9, 11], stock=3, seats=seats, **table)
    found = analyse(game, judge="champion-v2")
    assert found.chance > 0.5
    assert found.match_chance == pytest.approx(found.chance, abs=0.05)


def test_a_line_that_ends_the_match_has_its_exact_chance():
    game = last_card_fits([46, 44, 96])
    turns = analyse(game, top=100, judge="champion-v2").turns
    (going_out,) = (turn for turn in turns if turn.moves[0].source == "stock")
    assert going_out.match_chance == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize("scoring", ["winner_points", "penalty_points", "mattel"])
@pytest.mark.parametrize("target", [60, 1_000_000])
def test_the_match_chance_follows_the_totals_for_any_scoring_and_target(scoring, target):
    def chance(own, other):
        game = position(
            [own, other], hand=[5, 6, 7, 8, 9], stock=10, scoring=scoring, target=target
        )
        return analyse(game, judge="champion-v2").match_chance

    chances = [chance(0, target - 1), chance(0, 0), chance(target - 1, 0)]
    assert chances == sorted(set(chances), reverse=scoring == "penalty_points")


@pytest.mark.parametrize("rules", TABLES)
def test_it_plays_matches_out_at_any_table_alike_in_and_out_of_compiled_code(rules):
    agent, game = pickle.loads(pickle.dumps(load("champion-v2"))), Match(rules, seed=1)
    played = agent.rollout(game)
    while not game.is_over:
        game.step(agent.act(game.view(game.current_player)))
    assert game.to_dict() == played.to_dict()
    assert game.ending == "won"


def test_every_champion_has_a_name_of_its_own():
    weights = SAMPLES / "value_v1.safetensors"
    agents = [Champion(), Champion(2), Champion(weights=weights), load("champion-v2(level=2)")]
    names = ["champion", "champion(level=2)", f"champion(weights={str(weights)!r})"]
    assert [agent.name for agent in agents] == [*names, "champion-v2(level=2)"]
    assert repr(agents[1]) == "champion(level=2)"


def test_joined_champions_each_play_at_their_own_tables(tmp_path):
    first, other = load("champion-v1"), load("champion-v1")
    other.network(players=3)[SETTINGS:] *= 0.8
    join(first, other, tmp_path / "both.safetensors")
    both = load(tmp_path / "both.safetensors")
    for players, own, unused in ((2, first, other), (3, other, first)):
        games = GameBatch.deal(100, seed=0, players=players)
        assert both.value(games) == pytest.approx(own.value(games), abs=0.005)
        assert both.value(games) != pytest.approx(unused.value(games), abs=0.005)
        assert analyse(games[0], judge=both).chance == pytest.approx(both.value(games)[0], abs=1e-3)
        for _ in range(20):
            games.step(own.advise(games))
        agrees = [(both.advise(games) == one.advise(games)).mean() for one in (own, unused)]
        assert agrees[0] > max(0.9, agrees[1])


@pytest.mark.parametrize(
    ("other", "file", "cause"),
    [
        ("ppo", "both.safetensors", "two champions"),
        ("champion-v2", "both.safetensors", "differ"),
        ("champion(level=2)", "both.safetensors", "no level"),
        ("champion-v2(aim='round')", "both.safetensors", "no aim"),
        ("champion", "both", "add .safetensors"),
    ],
)
def test_join_refuses_what_does_not_fit(tmp_path, other, file, cause):
    with pytest.raises(SkipBoError, match=cause):
        join(load("champion-v1"), load(other), tmp_path / file)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["champion-v2(1, 'round')", "champion-v2(weights='other')"])
def test_stored_weights_take_no_other_weights(name):
    with pytest.raises(SkipBoError, match="a level and an aim"):
        load(name)


def test_the_first_champion_refuses_to_aim_for_the_match():
    with pytest.raises(SkipBoError, match="know only the round"):
        load("champion(aim='match')")


@pytest.mark.parametrize("name", ["champion-v1", "champion-v2"])
def test_value_is_each_seats_chance_from_its_view_alone(name):
    agent, games = load(name), GameBatch.deal(6, seed=0, players=3, stock_size=6)
    for _ in range(25):
        games.step(agent.advise(games))
    said = [analyse(game, judge=name).chance for game in games]
    assert agent.value(games) == pytest.approx(said, abs=0.01)
    by_seat = np.array([agent.value(games, seat) for seat in range(3)])
    assert by_seat.sum(axis=0).mean() == pytest.approx(1, abs=0.15)
    for seat in range(3):
        assert (agent.value(games.sample(seed=1, seats=seat), seat) == by_seat[seat]).all()
    over = agent.rollout(games)
    assert agent.value(over, 1).tolist() == [game.winners == (1,) for game in over]


def test_value_refuses_what_is_no_batch_or_no_seat():
    with pytest.raises(SkipBoError, match="takes a GameBatch"):
        load("champion").value(Game())
    with pytest.raises(SkipBoError, match="seats"):
        load("champion").value(GameBatch.deal(2), 2)


def test_one_champion_serves_several_threads():
    agent, batches = load("champion-v2"), [GameBatch.deal(200, seed=seed) for seed in range(4)]
    alone = [agent.value(games).tolist() for games in batches]
    with ThreadPoolExecutor(4) as threads:
        assert [found.tolist() for found in threads.map(agent.value, batches)] == alone


def test_it_plays_the_same_round_and_match_on_every_machine():
    agent = load("champion-v2")
    game = agent.rollout(Game(Rules.preset("mattel", 4), seed=0))
    match = agent.rollout(Match(Rules(3, target=30), seed=0))
    duel = agent.rollout(Game(seed=0))
    assert (duel.turn, duel.view(0).stock_sizes) == (85, (0, 6))
    assert (game.turn, game.view(0).stock_sizes) == (113, (0, 2, 2, 6))
    assert (match.round, match.totals) == (4, (22, 21, 34))
