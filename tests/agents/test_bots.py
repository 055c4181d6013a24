from itertools import pairwise

import numpy as np
import pytest
from helpers import W, position
from rules.rule_sets import house_mixes

from skipbo_agents import evaluate, load, turns
from skipbo_env import BatchEnv, Game, GameBatch, IllegalMoveError, Match, Rules

BOTS = ["random", "greedy", "blocker", "planner", "champion"]
RULE_SETS = [
    Rules(),
    Rules(visible_discards="top", deck="two_decks"),
    Rules(players=3, deck="three_decks", jokers_per_deck=0, stock_size=8),
    Rules(players=6, stock_size=22),
    Rules(players=4, partners=True, visible_discards="top"),
    Rules(players=6, partners=True, deck="three_decks", jokers_per_deck=4),
    Rules(stock_size=76),
    Rules(stock_size=1, max_turns=3),
]


def turn_of(name, game):
    """The bot's moves, until its turn ends or it has played a stock card."""
    bot, seat, moves = load(name), game.current_player, []
    while game.current_player == seat and not any("S" in move for move in moves):
        view = game.view(seat)
        action = bot.act(view)
        moves += [str(move) for move in view.moves if move.action == action]
        game.step(action)
    return moves


@pytest.mark.parametrize("name", BOTS)
@pytest.mark.parametrize("rules", RULE_SETS, ids=range(len(RULE_SETS)))
def test_a_rollout_is_the_game_that_act_plays_with_legal_moves(name, rules):
    bot, game = load(name), Game(rules, seed=3)
    rolled = bot.rollout(game)
    assert game.turn == 0
    assert rolled.is_over
    while not game.is_over:
        game.step(bot.act(game.view(game.current_player)))
    if name != "random":
        assert game.to_dict() == rolled.to_dict()


@pytest.mark.parametrize("name", [*BOTS, "ppo", "champion-v2"])
def test_every_move_is_legal_under_every_mix_of_house_rules(name):
    bot = load(name)
    for seed, rules in enumerate(house_mixes(60, seed=3)):
        assert bot.rollout(GameBatch.deal(2, seed, rules=rules)).is_over.all()


def test_every_option_of_a_turn_is_legal_under_every_mix_of_house_rules():
    chance = np.random.default_rng(0)
    for seed, rules in enumerate(house_mixes(40, seed=4)):
        games = GameBatch.deal(2, seed, rules=rules)
        for _ in range(12):
            options = turns(games)
            assert set(options.row) == set(np.flatnonzero(~games.is_over))
            chosen = options.best(chance.random(len(options)) + options.stock_cards)
            for option in chosen[chosen >= 0]:
                options.moves(option)  # raises for an illegal one
            options.play(chosen)


@pytest.mark.parametrize("name", ["planner", "champion"])
def test_a_search_counts_on_no_missing_build_pile(name):
    game = position(hand=[W, 12], stock=[9, 2], builds=[6], discards=[[1]], build_piles=1)
    assert turn_of(name, game)[-1].startswith("12>D")


@pytest.mark.parametrize("name", BOTS[1:])
def test_a_rollout_plays_a_match_to_its_end(name):
    match = load(name).rollout(Match(Rules(stock_size=5, target=10), seed=1))
    assert max(match.totals) >= 10


@pytest.mark.parametrize("name", BOTS[1:])
def test_advice_is_the_bots_move_and_steps_nothing(name):
    bot, batch = load(name), BatchEnv(8, seed=0, players=3)
    step = batch.reset()
    for _ in range(25):
        before = batch.game(0).to_dict()
        advice = bot.advise(batch)
        assert batch.game(0).to_dict() == before
        view = batch.view(0, step.player[0])
        assert advice[0] == load(name).act(view)
        step = batch.step(advice)


def test_random_picks_every_legal_action_about_equally():
    view, bot, picked = Game(seed=2).view(0), load("random"), []
    for seed in range(100 * len(view.legal_actions)):
        bot.reset(seed)
        picked.append(bot.act(view))
    actions, counts = np.unique(picked, return_counts=True)
    assert tuple(actions) == view.legal_actions
    assert 60 < counts.min() <= counts.max() < 140


@pytest.mark.parametrize("name", BOTS)
def test_a_bot_asked_out_of_turn_says_so(name):
    with pytest.raises(IllegalMoveError, match="seat 1 has no move"):
        load(name).act(Game(seed=0).view(1))


@pytest.mark.parametrize("name", BOTS)
def test_hidden_cards_change_no_move(name):
    game, guide, bot = Game(Rules(players=3), seed=5), load("greedy"), load(name)
    for seed in range(60):
        view = game.view(game.current_player)
        other = view.sample_game(seed)
        moves = []
        for table in (game, other):
            bot.reset(7)
            moves.append(bot.act(table.view(view.seat)))
        assert moves[0] == moves[1]
        game.step(guide.act(view))


def threatened(**mine):
    """A 4 on the first pile would hand the opponent their stock card, through their 5."""
    seats = {1: {"stock": [9, 9, 6], "hand": [10, 10, 11, 11], "discards": [[5]]}}
    return position(builds=[3], seats=seats, **{"stock": [9, 9, 12], **mine})


@pytest.mark.parametrize("name", ["blocker", "planner"])
def test_it_holds_back_a_card_that_would_open_a_pile(name):
    hand = [4, 8, 8, 10, 12]
    assert turn_of("greedy", threatened(hand=hand))[0] == "4>B1"
    assert "4>B1" not in turn_of(name, threatened(hand=hand))


@pytest.mark.parametrize("name", ["blocker", "planner", "champion"])
def test_the_own_stock_card_comes_before_blocking(name):
    game = threatened(hand=[4, 5, 6, 10, 12], stock=[9, 9, 7])
    assert turn_of(name, game)[-1] == "S(7)>B1"


@pytest.mark.parametrize("name", ["planner", "champion"])
def test_it_digs_for_a_buried_card_by_playing_on_another_pile(name):
    game = position(hand=[W, 12, 12, 12, 12], stock=[5], builds=[2, 8], discards=[[4, 9]])
    assert sorted(turn_of(name, game)) == ["D1(4)>B1", "D1(9)>B2", "S(5)>B1", "W>B1"]
    assert game.winners == (0,)


@pytest.mark.parametrize("name", ["blocker", "planner", "champion"])
def test_it_builds_up_to_the_partners_stock_card(name):
    partner = {2: {"stock": [9, 9, 3], "discards": [[2]]}}
    game = position(
        hand=[1, 8, 8, 10, 10], stock=[9, 9, 12], seats=partner, players=4, partners=True
    )
    assert turn_of(name, game)[-1].startswith("PS(3)")


@pytest.mark.parametrize("name", ["planner", "champion"])
def test_a_hand_of_wilds_over_deep_piles_still_finds_the_win(name):
    piles = [list(range(11, 0, -1))] * 4
    game = position(hand=[W] * 5, stock=[12], discards=piles)
    turn_of(name, game)
    assert game.winners == (0,)


@pytest.mark.parametrize(("lower", "higher"), list(pairwise(BOTS)))
@pytest.mark.parametrize(
    "rules",
    [Rules(), Rules(players=4, partners=True), Rules(build_piles=3, forced_ones=True)],
    ids=["two", "teams", "house"],
)
def test_each_rung_beats_the_one_below(lower, higher, rules):
    games = 120 if higher == "champion" else 500
    assert evaluate([higher, lower], games=games, seed=1, rules=rules).agents[0].ci95[0] > 0.5


def test_planner_wins_at_least_72_percent_against_greedy():
    assert evaluate(["planner", "greedy"], games=1000, seed=1).agents[0].ci95[0] > 0.72
