"""Views as JSON values, written by the library or typed from a real table."""

import copy
import json
import random
from pathlib import Path

import pytest
from helpers import SAMPLES, W, eager_actions, position, position_dict
from rule_sets import all_cards, every_rule_set, everything_in, moments

from skipbo_env import Game, Match, PositionError, Rules, SkipBoError, View, encode
from skipbo_env.files import read_position, read_view
from skipbo_env.observations import OBSERVATIONS

EXAMPLE = Path(__file__).parents[2] / "configs" / "table.json"


def typed(own=(), other=(), **changes):
    seats = [
        {"stock_top": 6, "stock_size": 22, "discards": [[12, 11]], **dict(own)},
        {"stock_top": 10, "stock_size": 19, "discards": [[9]], **dict(other)},
    ]
    return {"hand": [2, 5, "W"], "builds": [3], "seats": seats, **changes}


def assert_comes_back(view):
    back = View.from_dict(json.loads(json.dumps(view.to_dict())))
    assert (back, back.to_dict()) == (view, view.to_dict())
    assert everything_in(back) == everything_in(view)
    assert (encode(back) == encode(view)).all()
    assert back.sample_games(1, 3)[0].to_dict() == view.sample_games(1, 3)[0].to_dict()


def test_every_view_comes_back_the_same():
    for seed, rules in enumerate(every_rule_set()[::3]):
        for game in moments(rules, seed, every=80):
            assert_comes_back(game.view(seed % rules.players))
            view = game.view(game.current_player)
            for move in view.moves[:1]:
                assert_comes_back(view.after(move))


def test_a_match_comes_back_without_its_seed():
    match = Match(Rules(stock_size=5, target=5), seed=1)
    list(eager_actions(match))
    forfeited = position(totals=[3, 8], round=2)
    assert "seed" not in forfeited.view(0).to_dict()["match"]
    assert_comes_back(forfeited.view(0))
    forfeited.forfeit(1)
    for game in (match, forfeited):
        assert_comes_back(game.view(1))


def test_the_stored_sample_opens():
    table = json.loads((SAMPLES / "view_v1.json").read_bytes())
    view = read_view(SAMPLES / "view_v1.json")
    assert {key: value for key, value in view.to_dict().items() if key != "rules"} == {
        key: value for key, value in table.items() if key != "rules"
    }


def test_the_example_is_a_table_to_move_at():
    view = read_view(EXAMPLE)
    assert (view.hand, view.build_heights, view.draw_size) == ((W, 2, 5, 5, 9), (3, 2, 8, 0), 64)
    assert "D3(4)>B1" in map(str, view.moves)


def test_what_is_left_out_is_filled_in():
    view = View.from_dict(typed())
    assert (view.rules, view.seat, view.current_player) == (Rules(), 0, 0)
    assert (view.hand_sizes, view.completed, view.draw_size) == ((3, 4), (), 108)
    assert view.builds == ((None,) * 3, (), (), ())
    assert View.from_dict(typed(current_player=1)).hand_sizes == (3, 5)
    assert View.from_dict(typed(other={"stock_size": 30, "discards": []})).hand_sizes == (3, 0)


def test_the_draw_size_tells_the_completed_cards_and_one_hand():
    view = View.from_dict(typed(draw_size=108 - 24 + 2))
    assert (view.completed, view.hand_sizes) == ((None,) * 24, (3, 2))


def test_a_wild_stands_in_where_a_number_has_run_out():
    view = View.from_dict(typed(own={"discards": [[2] * 11]}))
    assert {world.view(0).builds[0][1] for world in view.sample_games(30, seed=0)} == {W}


def test_cards_that_were_only_counted_are_unseen_and_dealt_at_random():
    view = View.from_dict(typed(completed=24))
    assert view.unseen_counts == View.from_dict(typed(builds=[])).unseen_counts
    assert View.from_dict(view.to_dict()) == view
    worlds = [*view.sample_games(200, seed=0), *map(view.sample_game, range(200))]
    wilds = []
    for world in worlds:
        completed = Game.from_dict(world.to_dict()).view(0).completed  # a whole deck, or it raises
        assert all(card in (W, index % 12 + 1) for index, card in enumerate(completed))
        wilds.append(completed.count(W))
    share = view.unseen_counts[W] / sum(view.unseen_counts)
    assert sum(wilds) / len(wilds) == pytest.approx(24 * share, rel=0.15)


def test_a_counted_pile_can_be_completed_and_reshuffled_in_a_look_ahead():
    table = typed(
        hand=[12], builds=[11], other={"hand_size": 5}, own={"stock_size": 27}, draw_size=0
    )
    ahead = View.from_dict(table).after("12>B1")
    assert ahead.hidden_card_shows
    assert len(Game.from_dict(ahead.sample_game(0).to_dict()).view(0).hand) == 5


def test_keys_and_values_are_read_as_people_type_them():
    other = {"Stock Top": "10", "stock-size": 19.0, "Discards": [[" ? ", "9"]]}
    table = {"Hand": ["2", "w"], "RULES": {"Visible Discards": "Top"}, "Builds": ["3"]}
    view = View.from_dict(table | {"seats": [typed()["seats"][0], other]})
    assert (view.hand, view.discards[1][0], view.build_heights[0]) == ((W, 2), (None, 9), 3)


@pytest.mark.parametrize("wild", ["Wild", "SB", "Skip-Bo", "joker"])
def test_a_wild_may_have_the_name_that_it_has_at_the_table(wild):
    assert View.from_dict(typed(hand=[2, 5, wild])) == View.from_dict(typed())


NONE_LEFT = {"stock": [0] * 13, "old": [0] * 13, "fresh": [0] * 13, "drawn": [0, 0], "kept": [0, 0]}
TOP = {"visible_discards": "top"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            typed(own={"discards": [[5] * 12]}),
            "card 5 appears 13 times, and the skipbo deck has 12",
        ),
        (typed(own={"discards": [[2] * 11, [W] * 17]}), "need 1 more numbers or wilds"),
        (typed(draw_size=50, completed=12), "the table has 116 cards.*hand_size was taken as 4"),
        (typed(draw_size=105, other={"hand_size": 4}), "159 cards.*leave out draw_size"),
        (typed(draw_size=10, other={"hand_size": 4}), "other 98 can't all be in completed piles"),
        (typed(hand=["*"]), 'a wild is 0 or "W"'),
        (typed(reshuffle=NONE_LEFT), "reshuffle.stock allows 0 face-down stock cards"),
        (typed(completed=120), "the table has 174 cards"),
        (typed(completed=2), "completed is 2 cards, but each completed pile has 12"),
        (typed(builds=[[7]]), "must rise from 1.*or be just its height"),
        (typed(builds=[12]), r"the height of builds\[0\] must be a whole number from 0 to 11"),
        (typed(hand=[1] * 6), "hand has 6 cards"),
        (typed(own={"hand_size": 5}), "hand_size is 5, but 'hand' has 3"),
        (typed(other={"stock_size": 31}), "deal it 30"),
        (typed(other={"stock_size": 0}), "count the top too"),
        (typed(other={"stock_top": None}), "needs its stock_top"),
        (typed(other={"hand": [1]}), "hand"),
        (typed(other={"discards": [["?", 3]]}), "the seat sees all of this pile"),
        (typed(other={"discards": [[4, 3]]}, rules=TOP), "names a buried card"),
        (typed(other={"discards": [["?"]]}, rules=TOP), "needs its top card"),
        (typed(rules={"players": 3}), "seats must have 3 seats"),
        (typed(seats=[]), "list every player"),
        (typed(match={"totals": [0, 0], "seed": 1}), "seed"),
        (typed(version=2), "upgrade"),
        (position_dict(), "unknown key 'draw'"),
        ([], "must be a table"),
    ],
)
def test_what_cannot_be_right_is_named(table, message):
    with pytest.raises(PositionError, match=message):
        View.from_dict(table)


def test_a_view_is_not_taken_for_a_position(tmp_path):
    with pytest.raises(SkipBoError, match=r"table\.json.*this is a view"):
        read_position(EXAMPLE)
    (tmp_path / "p.json").write_text(json.dumps(position_dict(mover=1)))
    assert read_view(tmp_path / "p.json") == position(mover=1).view(1)


def test_a_damaged_view_is_refused_or_sound():
    """`make test-bounds` runs this with each array index checked."""
    generator, sound = random.Random(0), 0
    whole = json.loads((SAMPLES / "view_v1.json").read_bytes())
    del whole["draw_size"]
    whole["history"] = whole["history"][:1]
    for _ in range(600):
        table = copy.deepcopy(whole)
        for _ in range(generator.randint(1, 3)):
            holder, key = table, generator.choice([*table, *["reshuffle", "seats"] * 5])
            while (
                isinstance(part := holder[key], dict | list) and part and generator.random() < 0.95
            ):
                holder, key = (
                    part,
                    generator.choice(list(part) if isinstance(part, dict) else range(len(part))),
                )
            holder[key] = generator.choice([0, 0, 1, 2, 3, 5, 12, 150, -1, None, "?", [], {}, True])
        try:
            view = View.from_dict(table)
        except PositionError:
            continue
        sound += 1
        for name in OBSERVATIONS:
            encode(view, name)
        world = view.sample_games(1, seed=0)[0].to_dict()
        assert all_cards(world) == all_cards(Game(view.rules, 0).to_dict())
    assert sound > 50
