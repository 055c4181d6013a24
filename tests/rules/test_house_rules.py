"""The house rules, and the turn that goes round for ever."""

import json

import numpy as np
import pytest
from helpers import PASS, W, discard, eager_actions, play, position, step
from rule_sets import house_mixes, moments

import skipbo_agents
from skipbo_env import (
    BatchEnv,
    Game,
    GameBatch,
    IllegalMoveError,
    Match,
    Record,
    Rules,
    RulesError,
    View,
    encode,
    env,
)
from skipbo_env.observations import OBSERVATIONS
from skipbo_env.observations import move_fields as f
from skipbo_env.render import render_image
from skipbo_env.rules.lenient import tidy_rules

MINI = Rules.preset("mini")


def test_a_smaller_hand_is_drawn_at_the_start_and_in_mid_turn():
    assert Game(Rules(hand_size=2)).view(0).hand_sizes == (2, 0)
    assert len(step(position(hand=[1], hand_size=3), "1>B1").view(0).hand) == 3


@pytest.mark.parametrize(
    ("move", "reason"),
    [("1>B3", "no build pile 3"), ("7>D2", "no discard pile 2"), ("D2>B1", "no discard pile 2")],
)
def test_a_pile_that_does_not_exist_is_refused(move, reason):
    with pytest.raises(IllegalMoveError, match=reason):
        position(hand=[1, 7], build_piles=2, discard_piles=1).step(move)


def test_only_the_piles_that_exist_are_shown():
    game = Game(MINI, seed=0)
    assert "B2" in str(game)
    assert not any(pile in str(game) for pile in ("B3", "D3"))
    wider = Game(Rules.preset("mini", build_piles=4, discard_piles=4), seed=0)
    assert (render_image(game) != render_image(wider)).any()


def test_a_thinned_deck_completes_a_pile_at_its_highest_number():
    game = step(position(hand=[6, 2], builds=[5], numbers=6), "6>B1")
    assert game.view(0).completed == (1, 2, 3, 4, 5, 6)


@pytest.mark.parametrize(
    "table", [{"hand": [1, 7]}, {"hand": [7], "stock": [9, 1]}, {"discards": [[1]]}], ids=str
)
def test_a_one_from_any_source_must_be_played_before_the_turn_ends(table):
    game = position(forced_ones=True, **table)
    with pytest.raises(IllegalMoveError, match="a 1 must be played"):
        game.step(discard(7) if "hand" in table else PASS)


def test_no_wild_is_forced_and_no_one_without_an_empty_pile():
    assert discard(7) in position(hand=[W, 7], forced_ones=True).legal_actions()
    assert discard(7) in position(hand=[1, 7], builds=[1] * 4, forced_ones=True).legal_actions()


def test_a_wild_that_may_not_be_discarded_is_played():
    game = position(hand=[W], no_wild_discards=True)
    assert game.legal_actions() == [play("wild", build) for build in range(4)]
    with pytest.raises(IllegalMoveError, match="no wild be discarded"):
        game.step("W>D1")


def test_a_head_start_holds_in_every_round_and_is_no_reward():
    match = Match(Rules(stock_size=6, head_start=(0, 4), target=30), seed=0)
    dealt = {0: match.view(0).stock_sizes}
    assert not GameBatch([match]).returns("progress").any()
    for _ in eager_actions(match):
        dealt.setdefault(match.round, match.view(0).stock_sizes)
    assert len(dealt) > 3
    assert set(list(dealt.values())[:-1]) == {(6, 2)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"head_start": (30, 0)}, "use at most 29"),
        ({"head_start": (5,)}, "a number for each of the 2 seats"),
        ({"head_start": 5}, "a number for each of the 2 seats"),
        ({"head_start": (-1, 0)}, "each head_start must be a whole number"),
        ({"numbers": 6, "deck": "two_decks"}, "leave numbers out"),
        ({"numbers": 4}, "use stock_size <= 28"),
        ({"numbers": 4, "copies": 1, "wilds": 0}, "use more cards"),
    ],
)
def test_house_rules_that_can_not_be_played_are_refused_with_the_way_out(options, message):
    with pytest.raises(RulesError, match=message):
        Rules(**options)


@pytest.mark.parametrize("typed", ["10,0", " 10, 0 ", "10 0", "[10, 0]", [10, "0"]])
def test_a_head_start_is_read_as_people_type_it(typed):
    assert tidy_rules({"Head start": typed}) == Rules(head_start=(10, 0))
    assert Rules(head_start=(0, 0)) == Rules()


def through_json(values):
    return json.loads(json.dumps(values))


def test_files_and_spaces_hold_every_mix():
    for seed, rules in enumerate([*house_mixes(25, seed=2), Rules(hand_size=1, stock_size=80)]):
        spaces = {
            name: BatchEnv(1, players=rules.players, observation=name).observation_space
            for name in OBSERVATIONS
        }
        state_space = BatchEnv(1, players=rules.players).state_space
        for game in moments(rules, seed, every=25):
            view = game.view(game.current_player)
            assert Game.from_dict(through_json(game.to_dict())).to_dict() == game.to_dict()
            assert View.from_dict(through_json(view.to_dict())) == view
            assert all(encode(view, name) in space for name, space in spaces.items())
            assert GameBatch([game]).state()[0] in state_space
        record = Record(rules, list(eager_actions(Game(rules, seed), seed)), seed=seed)
        assert Record.from_json(record.to_json()).replay().to_dict() == game.to_dict()


def test_the_moves_observation_counts_on_no_missing_pile():
    table = {"hand": [1, 9], "stock": [9, 2], "builds": [5, 6]}
    usual, narrow = (
        encode(position(**table, **rules).view(0), "moves")[-1]
        for rules in ({}, {"build_piles": 2, "discard_piles": 1})
    )
    fields = [f.STOCK_DISTANCE, f.STOCK_IN_REACH, f.HAND_STUCK, f.EMPTY_PILES]
    assert usual[fields].tolist() == [1, 1, 1, 4]
    assert narrow[fields].tolist() == [7, 0, 2, 1]


class TestAnEndlessTurn:
    @staticmethod
    def wild_or_discard(legal):
        wilds = [action for action in legal if action // 4 == 2]
        return wilds[0] if wilds else legal[-1]

    def actions(self):
        game, actions = Game(seed=0), []
        while not game.is_over and len(actions) < 5000:
            actions.append(self.wild_or_discard(game.legal_actions()))
            game.step(actions[-1])
        return game, actions

    def near_its_end(self, left):
        return step(Game(seed=0), *self.actions()[1][:-left])

    def test_it_is_cut_off_at_its_thousandth_play(self):
        game, actions = self.actions()
        assert (game.ending, game.winners) == ("cut_off", ())
        assert max(actions[-1000:]) < 48 <= actions[-1001]
        assert Game.from_dict(game.to_dict()).ending == "cut_off"

    @pytest.mark.parametrize("left", [1, 500, 990])
    def test_a_stored_position_keeps_its_count(self, left):
        game = Game.from_dict(self.near_its_end(left).to_dict())
        assert step(game, *self.actions()[1][-left:]).ending == "cut_off"

    def test_the_environments_truncate(self):
        game, last = self.near_its_end(1), self.actions()[1][-1]
        aec, batch = env(), BatchEnv(1)
        aec.reset(options={"position": game})
        aec.step(last)
        batch.reset(games=[game])
        assert all(aec.truncations.values())
        assert batch.step([last]).truncated[0]

    def test_a_search_sees_the_cut_off_and_takes_it_for_no_win(self):
        games = GameBatch([self.near_its_end(1)])
        turns = skipbo_agents.turns(games)
        assert turns.ends_round.any()
        assert not turns.returns()[turns.ends_round].any()
        assert np.all(skipbo_agents.load("champion").value(games) < 0.999)
