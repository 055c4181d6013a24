"""Nothing that a seat is given depends on a card that it can't see."""

import pickle
import random
from collections import Counter

import numpy as np
import pytest
from helpers import W, position, position_dict, step
from rule_sets import all_cards, every_rule_set, everything_in, moments

from skipbo_env import Game, IllegalMoveError, Match, Rules, encode
from skipbo_env.observations import OBSERVATIONS


def rearranged(game, viewer, chance):
    """The game with all that the viewer can't know made different."""
    values = game.to_dict()
    places = [(values["draw"], len(values["draw"]))]
    for number, seat in enumerate(values["seats"]):
        places.append((seat["stock"], len(seat["stock"]) - 1))
        if number != viewer:
            places.append((seat["hand"], len(seat["hand"])))
            if game.rules.visible_discards == "top":
                places += [(pile, len(pile) - 1) for pile in seat["discards"]]
    hidden = [pile[index] for pile, count in places for index in range(count)]
    chance.shuffle(hidden)
    for pile, count in places:
        for index in range(count):
            pile[index] = hidden.pop()
    values["generator"] = chance.getrandbits(64)
    for seat, pool in enumerate(values.get("stock_pool", ())):
        if seat != viewer:  # it tells what that seat held
            pool[:] = game.rules.card_counts
            for name in ("old", "fresh"):
                values["reshuffle"][name][seat] = [chance.randint(0, most // 2) for most in pool]
    return Game.from_dict(values)


def given_to(game, seat):
    view = game.view(seat)
    return {
        **everything_in(view),
        **{name: encode(view, name).tobytes() for name in OBSERVATIONS},
        "sample": view.sample_game(5).to_dict(),
        "samples": view.sample_games(2, seed=5)[1].to_dict(),
        "key": (view.key, hash(view)),
        "text": str(view),
    }


def test_rearranging_the_hidden_cards_changes_nothing_that_a_seat_is_given():
    chance, reshuffled, differing = random.Random(0), 0, 0
    for seed, rules in enumerate(every_rule_set()):
        for game in moments(rules, seed, every=45):
            reshuffled += "stock_pool" in game.to_dict()
            for seat in (game.current_player, chance.randrange(rules.players)):
                other = rearranged(game, seat, chance)
                differing += other.to_dict()["seats"] != game.to_dict()["seats"]
                assert given_to(other, seat) == given_to(game, seat)
    assert reshuffled > 30
    assert differing > 300


@pytest.mark.parametrize("visible", ["all", "top"])
def test_not_even_a_views_bytes_hold_a_hidden_card_or_the_generator(visible):
    chance = random.Random(0)
    for game in moments(Rules(4, stock_size=25, visible_discards=visible), seed=1, every=20):
        one, other = (rearranged(game, 1, chance).view(1) for _ in range(2))
        assert pickle.dumps(one) == pickle.dumps(other)


@pytest.mark.parametrize("kind", [Game, Match])
def test_a_view_does_not_hold_the_seed(kind):
    seed = 0x1234_5678_9ABC_DEF0
    game = kind(seed=seed)
    generator = int(game.to_dict()["generator"], 16)
    for word in (seed, generator):
        assert np.uint64(word).tobytes() in pickle.dumps(game)
        assert np.uint64(word).tobytes() not in pickle.dumps(game.view(0))


def test_the_movers_mask_is_not_shown_to_others():
    view = position(hand=[1, 7]).view(1)
    assert (view.legal_actions, view.moves, view.action_mask.any()) == ((), (), False)


def test_under_top_the_history_holds_only_the_moves_since_the_seats_own():
    seats = {1: {"hand": [8]}, 2: {"hand": [1, 9]}}
    game = position(players=3, hand=[7], seats=seats, visible_discards="top")
    step(game, "7>D1", "8>D1", "1>B1", "9>D1")
    histories = [[str(move) for move in game.view(seat).history] for seat in range(3)]
    assert histories == [["8>D1", "1>B1", "9>D1"], ["1>B1", "9>D1"], []]


def test_a_view_is_a_copy_that_later_moves_leave_alone():
    game = position(hand=[7])
    view = game.view(0)
    step(game, "7>D1")
    assert (view.hand, view.current_player) == ((7,), 0)


class TestSampling:
    def test_a_sample_looks_the_same_from_its_seat_and_holds_the_whole_deck(self):
        for seed, rules in enumerate(every_rule_set()):
            for game in moments(rules, seed, every=60):
                view = game.view(seed % rules.players)
                sample = view.sample_game(seed)
                assert everything_in(sample.view(view.seat)) == everything_in(view)
                assert all_cards(sample.to_dict()) == all_cards(game.to_dict())
                assert Game.from_dict(sample.to_dict()).to_dict() == sample.to_dict()

    def test_each_hidden_place_gets_each_unseen_card_as_often_as_it_should(self):
        other = {"hand": [5], "stock": [5, 5], "discards": [[5, 5]]}
        game = position(stock=[5, 5], draw=[5], seats={1: other}, visible_discards="top")
        view, places = game.view(0), [Counter() for _ in range(5)]
        for seed in range(2000):
            values = view.sample_game(seed).to_dict()
            own, other = values["seats"]
            piles = (own["stock"], other["stock"], other["hand"], other["discards"][0])
            for place, pile in zip(places, (*piles, values["draw"][::-1]), strict=True):
                place[pile[0]] += 1
        expected = [count / sum(view.unseen_counts) for count in view.unseen_counts]
        for place in places:
            assert [place[card] / 2000 for card in range(13)] == pytest.approx(expected, abs=0.025)

    def test_the_seed_decides_the_sample_and_its_reshuffles(self):
        view = Game(seed=0).view(0)
        one, same, other = (view.sample_game(seed).to_dict() for seed in (1, 1, 2))
        assert one == same
        assert one["draw"] != other["draw"]
        assert one["generator"] != other["generator"]

    def test_recycled_cards_are_never_dealt_into_a_stock(self):
        seats = {1: {"stock": [4, 4, 4, 9]}}
        game = position(hand=[12], stock=[3, 3, 9], seats=seats, builds=[11], rest="buried")
        game = Game.from_dict(step(game, "12>B1").to_dict())
        stocks = set()
        for seed in range(100):
            own, other = game.view(0).sample_game(seed).to_dict()["seats"]
            assert sorted(own["stock"] + other["stock"]) == [3, 3, 4, 4, 4, 9, 9]
            stocks.add(tuple(own["stock"]))
        assert len(stocks) == 4

    def test_recycled_cards_are_dealt_at_random_too(self):
        view = step(position(hand=[12], builds=[11], rest="buried"), "12>B1").view(1)
        hands = {view.sample_game(seed).view(0).hand for seed in range(50)}
        assert len(hands) > 40

    def test_a_stock_card_that_turns_up_after_a_reshuffle_is_not_dealt_again(self):
        seats = {1: {"stock": [4, 9]}}
        game = position(hand=[W], stock=[W, 1], seats=seats, builds=[[W] * 11], rest="buried")
        view = step(game, "W>B1", "S>B1").view(0)
        assert view.unseen_counts[W] == 7
        for seed in range(30):
            assert view.sample_game(seed).to_dict()["seats"][1]["stock"] == [4, 9]

    def test_the_true_stocks_are_always_among_those_that_can_be_sampled(self):
        checked = 0
        for seed, rules in enumerate(every_rule_set()):
            for game in moments(rules, seed, every=25):
                values = game.to_dict()
                face_down = Counter(card for seat in values["seats"] for card in seat["stock"][:-1])
                for pool in values.get("stock_pool", ()):
                    assert face_down <= Counter(dict(enumerate(pool)))
                    checked += 1
        assert checked > 300


class TestLookingAhead:
    def test_the_next_view_is_the_true_one_unless_it_says_that_a_hidden_card_shows(self):
        chance, shows = random.Random(0), Counter()
        for seed, rules in enumerate(every_rule_set()):
            for game in moments(rules, seed, every=30):
                view = game.view(game.current_player)
                for move in view.moves[:4]:
                    ahead = view.after(move)
                    shows[ahead.hidden_card_shows] += 1
                    truth = rearranged(game, view.seat, chance)
                    if ahead.hidden_card_shows:
                        sample = ahead.sample_game(seed).to_dict()
                        assert all_cards(sample) == all_cards(truth.to_dict())
                    else:
                        truth = step(truth, move).view(view.seat)
                        assert everything_in(ahead) == everything_in(truth)
        assert min(shows[True], shows[False]) > 30

    def test_looking_ahead_does_not_read_the_own_hidden_stock(self):
        ahead = position(hand=[9], stock=[2, 1]).view(0).after(0)
        assert (ahead.hidden_card_shows, ahead.stock_tops[0], ahead.moves) == (True, None, ())
        with pytest.raises(IllegalMoveError, match="depends on a hidden card"):
            ahead.after(0)

    @pytest.mark.parametrize("rest", ["draw", "buried"])
    def test_looking_ahead_does_not_read_the_draw_pile_or_the_reshuffle(self, rest):
        ahead = position(hand=[12], builds=[11], rest=rest).view(0).after(4)
        assert (ahead.hidden_card_shows, ahead.hand, ahead.hand_sizes[0]) == (True, (), 5)

    def test_looking_ahead_does_not_read_a_partners_covered_discard(self):
        seats = {2: {"discards": [[2, 1]]}}
        table = position_dict(
            players=4, partners=True, visible_discards="top", seats=seats, hand=[9]
        )
        ahead = Game.from_dict(table).view(0).after(32)
        assert (ahead.hidden_card_shows, ahead.discards[2][0]) == (True, (None,))

    def test_looking_ahead_stops_at_the_end_of_the_turn(self):
        view = position(hand=[7]).view(0)
        ahead = view.after(view.moves[0])
        assert (ahead.current_player, ahead.hand_sizes, view.hand) == (1, (0, 5), (7,))
        with pytest.raises(IllegalMoveError, match="it is seat 1's move"):
            ahead.after(48)

    def test_the_last_stock_card_hides_nothing(self):
        ahead = position(stock=[1]).view(0).after(0)
        assert (ahead.hidden_card_shows, ahead.winners) == (False, (0,))
