"""Sampled worlds fit all that the seat knows, and come as often as they should."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from helpers import W, eager_actions, position, position_dict, step
from rule_sets import all_cards, every_rule_set, moments

from skipbo_env import Game, GameBatch, Match, Rules, SkipBoError

SAMPLES = 20_000


def counts(*hands):
    return np.array([np.bincount(hand, minlength=14) for hand in hands])


def hands_of(worlds, seat):
    """How often each hand comes, as sorted cards."""
    rows = Counter(map(bytes, worlds.hands[:, seat]))
    return Counter({tuple(np.repeat(range(14), list(row)).tolist()): n for row, n in rows.items()})


def assert_as_often(found, expected):
    assert set(found) <= set(expected)
    samples, total = found.total(), sum(expected.values())
    for world, weight in expected.items():
        chance = weight / total
        assert abs(found[world] - samples * chance) <= 4.5 * (samples * chance) ** 0.5 + 1, world


def before_a_reshuffle(stock=(3, 9), hand=(3, 4, 5, 12), **table):
    """Seat 0 discards, and seat 1 then draws from the completed cards."""
    seats = {1: {"stock": list(stock), "hand": list(hand)}}
    completed = table.pop("completed", [3, 3, 4, 8])
    return position(hand=[7], stock=[9], seats=seats, completed=completed, rest="buried", **table)


def test_before_a_reshuffle_every_deal_is_equally_likely():
    seats = {1: {"stock": [1, 9], "hand": [2, 2]}}
    view = position(hand=[7], stock=[3, 9], seats=seats, draw=[4], rest="buried").view(0)
    expected = Counter(tuple(sorted(deal[:2])) for deal in permutations([1, 2, 2, 3, 4]))
    assert_as_often(hands_of(view.sample_games(SAMPLES, seed=0), 1), expected)


def test_every_card_of_a_whole_deck_reaches_a_hand_as_often_as_it_should():
    view = step(position(hand=[7]), "7>D1").view(0)
    held = view.sample_games(SAMPLES, seed=0).hands[:, 1].sum(0)
    assert_as_often(Counter(dict(enumerate(held[:13]))), dict(enumerate(view.unseen_counts)))


def test_after_a_reshuffle_a_hand_has_its_old_cards_and_its_draws():
    view = step(before_a_reshuffle(), "7>D1").view(0)
    expected = Counter(
        tuple(sorted([*old[1:], drawn]))
        for old in permutations([3, 3, 4, 5, 12])
        for drawn in [3, 3, 4, 8]
    )
    assert_as_often(hands_of(view.sample_games(SAMPLES, seed=0), 1), expected)


def test_a_card_that_was_played_since_may_have_been_old_or_fresh():
    """Seat 1 keeps three cards, draws two, and discards a 3, as one who picks blindly might."""
    game = before_a_reshuffle(hand=[3, 4, 5], completed=[3, 3, 4, 8, 8, 6, 6, 6, 6])
    view = step(game, "7>D1", "3>D1").view(0)
    fresh = list((Counter([3, 3, 4, 8, 8, 6, 6, 6, 6]) - Counter(view.hand)).elements())
    assert len(fresh) == 4
    expected = Counter()
    for old in permutations([3, 3, 4, 5]):
        for drawn in permutations(fresh, 2):
            hand = sorted([*old[1:], *drawn])
            for _ in range(hand.count(3)):
                expected[tuple(hand[1:])] += 1
    assert_as_often(hands_of(view.sample_games(SAMPLES, seed=0), 1), expected)


def test_with_a_proposed_hand_the_rest_comes_as_often_as_it_should():
    game, hand = step(before_a_reshuffle(), "7>D1"), [3, 3, 4, 5, 12]
    expected = Counter(
        old[0]
        for old in permutations([3, 3, 4, 5, 12])
        for drawn in [3, 3, 4, 8]
        if sorted([*old[1:], drawn]) == hand
    )
    hands = np.tile(counts(np.array([], int), hand), (1500, 1, 1))
    worlds = GameBatch([game]).sample(1500, seed=0, seats=0, hands=hands)
    assert (worlds.hands == hands).all()
    assert_as_often(Counter(world.to_dict()["seats"][1]["stock"][0] for world in worlds), expected)


def test_a_seat_that_has_not_drawn_holds_no_reshuffled_card():
    seats = {1: {"hand": [1, 1, 1]}, 2: {"hand": [2, 2]}}
    table = position_dict(players=3, hand=[7], seats=seats, completed=[8] * 4, rest="buried")
    worlds = step(Game.from_dict(table), "7>D1").view(0).sample_games(200, seed=0)
    assert (worlds.hands[:, :, 8] == [0, 2, 0]).all()


def test_a_hand_that_was_emptied_holds_only_reshuffled_cards():
    game = before_a_reshuffle(hand=[1, 2, 3, 4], completed=[W] * 5 + [5] * 5, stock=[2, 9])
    step(game, "7>D1", "1>B1", "2>B1", "3>B1", "4>B1")
    step(game, "W>B1" if W in game.view(1).hand else "5>B1")
    worlds = game.view(0).sample_games(200, seed=0)
    assert (worlds.hands[:, 1, [W, 5]].sum(1) == 5).all()


def reshuffled_moments(rules, seed, every):
    """Games after a reshuffle, each with the cards of the last one and the stocks' pool then."""
    game, shuffled, before = Game(rules, seed), None, None
    for count, action in enumerate(eager_actions(game, seed)):
        view = game.view(0)
        reshuffled = before is not None and view.draw_size > before.draw_size
        if reshuffled:
            shuffled = Counter(before.completed)
            if action < 48 and before.build_heights[action % 4] == rules.top - 1:
                shuffled.update([*before.builds[action % 4], W, rules.top])
        if shuffled and (reshuffled or count % every == 0):
            yield game, shuffled
        before = view


@pytest.mark.parametrize("visible", ["all", "top"])
def test_the_draw_pile_has_only_reshuffled_cards_and_the_true_hands_always_fit(visible):
    checked = 0
    for seed, rules in enumerate(r for r in every_rule_set() if r.visible_discards == visible):
        for game, shuffled in reshuffled_moments(rules, seed, every=25):
            games = GameBatch([game] * rules.players)
            seats, truth = np.arange(rules.players), game.to_dict()
            for hands in (None, games.hands):
                worlds = games.sample(seed=checked, seats=seats, hands=hands)
                assert (worlds.view_keys(seats) == games.view_keys(seats)).all()
                seat = checked % rules.players
                world = worlds[seat].to_dict()
                stocks = Counter(card for one in world["seats"] for card in one["stock"][:-1])
                assert Counter(world["draw"]) <= shuffled
                assert stocks <= Counter(dict(enumerate(truth["stock_pool"][seat])))
                assert all_cards(world) == all_cards(truth)
                # Sampled hands fit too, and so do a sampled world's from any other seat.
                games.sample(seed=0, seats=seats, hands=worlds.hands)
                worlds.sample(seed=0, seats=seats[::-1], hands=worlds.hands)
            checked += 1
    assert checked > 100


def test_a_sample_follows_from_the_view_the_row_and_the_seed():
    for game in moments(Rules(3, visible_discards="top"), seed=2, every=70):
        view = game.view(1)
        twins = GameBatch([game, view.sample_game(9), game])
        same = twins.sample(seed=4, seats=1), view.sample_games(3, seed=4)
        assert [one.to_dict() for one in same[0]] == [one.to_dict() for one in same[1]]
        assert same[0][0].to_dict() != same[0][2].to_dict()


def test_a_view_of_a_match_samples_matches():
    assert isinstance(Match(seed=0).view(0).sample_games(2)[0], Match)
    assert isinstance(Game(seed=0).view(0).sample_games(2)[0], Game)
    won = position(totals=[0, 0], stock=[1]).view(0).after(0).sample_games(2, seed=0)
    assert (won[0].totals, won.is_over.any()) == ((3, 0), False)


def test_a_position_of_the_first_release_takes_what_cannot_be_in_a_stock_for_reshuffled():
    table = step(position(hand=[12], builds=[11], rest="buried"), "12>B1").to_dict()
    del table["reshuffle"]
    game = Game.from_dict(table)
    assert game.to_dict() == table
    for world in game.view(0).sample_games(20, seed=0):
        assert sorted(world.to_dict()["draw"]) == sorted(table["draw"])


@pytest.mark.parametrize(
    ("own", "other", "message"),
    [
        ([7], [3, 3, 4, 5, 12], "seat 0 sees its own hand, which holds nothing"),
        ([], [3, 3, 4, 5], "seat 1 holds 5 cards, not 4"),
        ([], [3, 3, 4, 5, 5], "hold 2 of card 5, and only 1 are unseen by seat 0"),
        ([], [3, 3, 4, 5, 13], "hold 1 of card 13, and only 0 are unseen"),
        ([], [3, 3, 3, 3, 4], "knows from the reshuffle"),
        ([], [3, 3, 4, 4, 8], "knows from the reshuffle"),
    ],
)
def test_hands_that_do_not_fit_the_view_are_refused(own, other, message):
    games = GameBatch([step(before_a_reshuffle(), "7>D1")])
    hands = [games.hands[0], counts(np.array(own, int), other)]
    with pytest.raises(SkipBoError, match=rf"hands\[1\], for row 0.*{message}"):
        games.sample(2, seats=0, hands=hands)


@pytest.mark.parametrize(
    ("hands", "message"),
    [
        (np.zeros((2, 14), int), r"shape \(1, 2, 14\), not \(2, 14\)"),
        (np.zeros((2, 2, 14), int), r"shape \(1, 2, 14\)"),
        (np.full((1, 2, 14), -1), "is -1; a count"),
        (np.full((1, 2, 14), 256), "is 256; a count"),
        (np.full((1, 2, 14), 0.5), "is 0.5; a count"),
        (np.full((1, 2, 14), np.nan), "is nan; a count"),
        ([[[1], [1, 2]]], "an array of whole numbers"),
        ("hands", "an array of whole numbers"),
    ],
)
def test_hands_must_be_counts(hands, message):
    with pytest.raises(SkipBoError, match=message):
        GameBatch.deal(1, seed=0).sample(hands=hands)
