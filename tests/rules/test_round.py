"""One test for each rule and ruling of a round."""

import pytest
from helpers import PASS, W, discard, play, position, step

from skipbo_env import Game, IllegalMoveError, Rules


def plays(game):
    return [str(move) for move in game.view(game.current_player).moves if move.kind == "play"]


class TestDealing:
    def test_each_player_gets_a_stock_and_the_rest_is_the_draw_pile(self):
        view = Game(Rules(players=3), seed=0).view(0)
        assert view.stock_sizes == (30, 30, 30)
        assert view.draw_size == 162 - 90 - 5
        assert (view.builds, view.completed) == (((),) * 4, ())
        assert view.discards == (((),) * 4,) * 3

    def test_each_stock_shows_its_top_card_to_everyone(self):
        game = position(stock=[3, 4], seats={1: {"stock": [5, 6]}})
        assert game.view(0).stock_tops == game.view(1).stock_tops == (4, 6)

    def test_a_player_has_no_hand_before_their_first_turn(self):
        assert Game(Rules(players=3), seed=0).view(0).hand_sizes == (5, 0, 0)

    def test_seat_0_starts_and_play_goes_up_by_seat(self):
        game, movers = Game(Rules(players=3), seed=0), []
        for _ in range(5):
            movers.append(game.current_player)
            game.step(game.legal_actions()[-1])
        assert movers == [0, 1, 2, 0, 1]


class TestDrawing:
    def test_a_turn_starts_by_drawing_up_to_five(self):
        game = position(hand=[7], seats={1: {"hand": [1, 2, 3]}}, draw=[4, 5, 6])
        assert step(game, "7>D1").view(1).hand == (1, 2, 3, 5, 6)

    def test_a_full_hand_draws_nothing(self):
        game = position(hand=[7], seats={1: {"hand": [1, 2, 3, 4, 5]}})
        before = game.view(0).draw_size
        assert step(game, "7>D1").view(0).draw_size == before

    def test_playing_the_last_hand_card_draws_five_and_the_turn_goes_on(self):
        game = step(position(hand=[1], draw=[2, 3, 4, 5, 6]), "1>B1")
        assert (game.current_player, game.view(0).hand) == (0, (2, 3, 4, 5, 6))

    def test_a_play_that_leaves_a_card_in_hand_draws_nothing(self):
        assert step(position(hand=[1, 9]), "1>B1").view(0).hand == (9,)

    @pytest.mark.parametrize("move", ["S>B1", "D1>B1"])
    def test_a_hand_that_was_empty_before_draws_after_a_play_from_any_source(self, move):
        game = position(stock=[9, 1], discards=[[1]], draw=[2, 3, 4, 5, 6])
        assert step(game, move).view(0).hand == (2, 3, 4, 5, 6)

    def test_discarding_the_last_card_draws_nothing(self):
        game = position(hand=[7])
        game.step(discard(7, pile=0))
        assert game.view(0).hand == ()


class TestPlaying:
    def test_cards_are_played_from_the_hand_the_stock_and_the_discard_piles(self):
        game = position(hand=[1, 9], stock=[9, 2], discards=[[], [3]])
        view = step(game, play("hand"), play("stock"), play("discard", pile=1)).view(0)
        assert view.builds[0] == (1, 2, 3)
        assert (view.hand, view.stock_sizes[0], view.discards[0][1]) == ((9,), 1, ())
        assert (view.current_player, view.turn) == (0, 0)

    def test_playing_is_never_compulsory(self):
        assert step(position(hand=[1], stock=[9, 1]), "1>D1").current_player == 1

    def test_a_build_pile_starts_at_1(self):
        assert plays(position(hand=[1, 2, 12])) == ["1>B1", "1>B2", "1>B3", "1>B4"]

    def test_a_build_pile_rises_by_one(self):
        assert plays(position(hand=[3, 4, 5, 6], builds=[4])) == ["5>B1"]

    def test_the_build_piles_are_shared(self):
        game = position(hand=[1, 9], seats={1: {"hand": [2]}})
        assert step(game, "1>B3", "9>D1", "2>B3").view(0).build_heights == (0, 0, 2, 0)

    def test_playing_a_stock_card_turns_up_the_next(self):
        assert step(position(hand=[9], stock=[5, 7, 1]), "S>B1").view(1).stock_tops[0] == 7

    def test_only_the_top_of_a_discard_pile_may_be_played(self):
        game = position(hand=[9], discards=[[4, 3]], builds=[2, 3])
        assert plays(game) == ["D1(3)>B1"]
        assert plays(step(game, "D1>B1")) == ["D1(4)>B1", "D1(4)>B2"]

    def test_an_opponents_cards_may_not_be_played(self):
        other = {"hand": [1], "stock": [1], "discards": [[1]]}
        assert plays(position(hand=[9], seats={1: other})) == []


class TestWilds:
    @pytest.mark.parametrize("height", range(11))
    def test_a_wild_stands_for_any_number(self, height):
        game = step(position(hand=[W, 9], builds=[height]), "W>B1")
        assert game.view(0).builds[0] == (*range(1, height + 1), W)

    def test_the_card_after_a_wild_is_the_next_number(self):
        assert plays(position(hand=[3, 4], builds=[[1, 2, W]])) == ["4>B1"]

    def test_a_wild_may_be_played_from_the_stock(self):
        game = step(position(hand=[9], stock=[9, W], builds=[5]), "S>B1")
        assert game.view(0).build_heights[0] == 6

    def test_a_wild_may_be_played_on_another_wild(self):
        assert step(position(hand=[W, W, 9]), "W>B1", "W>B1").view(0).builds[0] == (W, W)

    def test_a_wild_may_be_discarded_and_covered(self):
        game = position(hand=[W, 9], discards=[[W]], seats={1: {"hand": [8]}})
        assert step(game, "W>D1", "8>D1", "9>D1").view(0).discards[0][0] == (W, W, 9)

    def test_a_wild_may_be_played_from_a_discard_pile(self):
        game = step(position(hand=[9], discards=[[W]], builds=[6]), "D1>B1")
        assert game.view(0).build_heights[0] == 7


class TestCompleting:
    @pytest.mark.parametrize("last", [12, W])
    def test_a_pile_that_reaches_the_top_is_set_aside_at_once(self, last):
        game = position(hand=[last, 1], builds=[11])
        view = step(game, play("wild" if last == W else "hand")).view(0)
        assert (view.builds[0], view.completed) == ((), (*range(1, 12), last))
        assert "1>B1" in plays(game)

    def test_three_decks_build_up_to_the_king(self):
        game = step(position(deck="three_decks", hand=[12, 13, 9], builds=[11]), "12>B1")
        assert (game.view(0).build_heights[0], game.view(0).completed) == (12, ())
        assert step(game, "13>B1").view(0).completed == tuple(range(1, 14))

    def test_a_full_pile_is_set_aside_before_the_hand_is_refilled(self):
        view = step(position(hand=[12], builds=[11], rest="buried"), "12>B1").view(0)
        assert (len(view.hand), view.draw_size, view.completed) == (5, 7, ())


class TestReshuffling:
    def test_completed_cards_become_the_draw_pile_when_a_card_must_be_drawn(self):
        game = position(hand=[1], draw=[W, W], completed=range(1, 13), rest="buried")
        view = step(game, "1>B1").view(0)
        assert (view.hand[:2], len(view.hand)) == ((W, W), 5)
        assert sorted([*view.hand[2:], *game.to_dict()["draw"]]) == list(range(1, 13))
        assert view.completed == ()

    def test_completed_cards_are_not_shuffled_in_just_because_the_draw_pile_is_empty(self):
        game = position(hand=[1], draw=[9] * 5, completed=range(1, 13), rest="buried")
        view = step(game, "1>B1").view(0)
        assert (view.draw_size, view.completed) == (0, tuple(range(1, 13)))

    def test_a_full_hand_causes_no_reshuffle(self):
        full = {1: {"hand": [9] * 5}}
        game = position(hand=[7], seats=full, completed=range(1, 13), rest="buried")
        assert step(game, "7>D1").view(0).completed == tuple(range(1, 13))

    def test_wilds_come_back_as_wilds(self):
        game = step(position(hand=[W], builds=[[W] * 11], rest="buried"), "W>B1")
        assert (game.view(0).hand, game.to_dict()["draw"]) == ((W,) * 5, [W] * 7)

    def test_the_new_draw_pile_is_shuffled(self):
        start = position(hand=[12], builds=[11], rest="buried").to_dict()
        games = [Game.from_dict({**start, "generator": word}) for word in range(20)]
        assert len({tuple(step(game, "12>B1").to_dict()["draw"]) for game in games}) == 20


class TestDiscarding:
    @pytest.mark.parametrize("pile", range(4))
    def test_any_card_goes_on_any_own_pile_and_ends_the_turn(self, pile):
        game = step(position(hand=[7, 8], discards=[[1], [7], [12], [W]]), discard(7, pile))
        assert game.view(0).discards[0][pile][1:] == (7,)
        assert (game.current_player, game.turn, game.view(0).hand) == (1, 1, (8,))

    def test_only_a_hand_card_may_be_discarded(self):
        game = position(hand=[7], stock=[8], discards=[[9]])
        assert game.legal_actions() == [discard(7, pile) for pile in range(4)]

    def test_every_discarded_card_is_visible_to_all(self):
        assert position(discards=[[3, W, 5]]).view(1).discards[0][0] == (3, W, 5)

    def test_under_top_others_see_only_the_top_card_and_the_depth(self):
        game = position(discards=[[3, W, 5]], visible_discards="top", players=4, partners=True)
        piles = [game.view(seat).discards[0][0] for seat in range(4)]
        assert piles == [(3, W, 5), *[(None, None, 5)] * 3]

    def test_one_discard_pile_can_hold_nearly_the_whole_deck(self):
        game = position(deck="three_decks", jokers_per_deck=4, hand=[7], mover=1, rest="buried")
        game = step(game, "7>D1", "pass")
        assert len(game.view(1).discards[0][3]) == 168 - 7


class TestWinning:
    def test_the_last_stock_card_wins_at_once_whatever_else_is_held(self):
        game = step(position(hand=[5, 6], stock=[1], discards=[[7]], mover=1), "S>B1")
        assert (game.is_over, game.ending, game.winners) == (True, "won", (1,))
        assert game.legal_actions() == []

    def test_the_winner_draws_nothing_more(self):
        assert step(position(stock=[1]), "S>B1").view(0).hand == ()

    def test_the_winning_turn_counts_as_a_turn(self):
        assert step(position(stock=[1], turn=8), "S>B1").turn == 9

    def test_a_winning_card_that_completes_a_pile_sets_it_aside(self):
        game = step(position(stock=[12], builds=[11]), "S>B1")
        assert (game.winners, len(game.view(0).completed)) == ((0,), 12)

    def test_a_forfeit_makes_all_other_sides_winners(self):
        game = position(players=6, partners=True)
        game.forfeit(4)
        assert (game.ending, game.winners) == ("forfeit", (0, 2, 3, 5))
        with pytest.raises(IllegalMoveError, match="the game is over"):
            game.forfeit(0)


class TestRunningOut:
    def test_with_nothing_left_to_draw_a_player_keeps_the_short_hand(self):
        game = position(hand=[7], draw=[3, 4], rest="buried")
        assert step(game, "7>D1").view(1).hand == (3, 4)

    def test_a_player_with_an_empty_hand_may_still_play(self):
        game = step(position(hand=[1], discards=[[2]], rest="buried"), "1>B1")
        assert game.legal_actions() == [play("discard"), PASS]

    def test_a_pass_ends_the_turn(self):
        game = step(position(rest="buried"), PASS)
        assert (game.current_player, game.turn, game.is_over) == (1, 1, False)

    def test_a_pass_is_illegal_with_a_card_in_hand(self):
        assert PASS not in position(hand=[7], rest="buried").legal_actions()

    def test_a_round_is_blocked_when_every_seat_has_passed_in_a_row(self):
        game = step(position(players=3, rest="buried"), PASS, PASS)
        assert not game.is_over
        assert step(game, PASS).ending == "blocked"

    @pytest.mark.parametrize("between", [["D1>B1", PASS], ["9>D2", PASS]])
    def test_a_play_or_a_discard_restarts_the_count_of_passes(self, between):
        hand = [9] if "9>D2" in between else []
        game = step(position(hand=hand, discards=[[1]], passes=1, rest="buried"), *between)
        assert not game.is_over
        assert step(game, PASS).ending == "blocked"

    def test_the_fewest_stock_cards_win_a_blocked_round(self):
        game = position(players=3, seats={1: {"stock": 2}}, passes=2, rest="buried")
        assert step(game, PASS).winners == (1,)

    def test_a_tie_for_the_fewest_is_a_draw(self):
        game = step(position(players=3, stock=4, passes=2, rest="buried"), PASS)
        assert (game.ending, game.winners) == ("blocked", ())

    def test_a_tie_for_more_than_the_fewest_does_not_matter(self):
        game = position(players=3, seats={2: {"stock": 1}}, passes=2, rest="buried")
        assert step(game, PASS).winners == (2,)

    def test_blocked_draw_makes_every_blocked_round_a_draw(self):
        game = step(position(stock=1, blocked="draw", passes=1, rest="buried"), PASS)
        assert (game.ending, game.winners) == ("blocked", ())

    def test_a_round_is_cut_off_with_no_winner_after_max_turns(self):
        game = step(position(hand=[7], stock=1, seats={1: {"hand": [8]}}, turn=1998), "7>D1")
        assert not game.is_over
        assert (step(game, "8>D1").ending, game.winners, game.turn) == ("cut_off", (), 2000)

    def test_the_last_turn_can_still_win_or_block(self):
        assert step(position(stock=[1], turn=1999), "S>B1").ending == "won"
        assert step(position(passes=1, turn=1999, rest="buried"), PASS).ending == "blocked"


class TestPartners:
    @pytest.mark.parametrize(("players", "partners"), [(4, [2, 3, 0, 1]), (6, [3, 4, 5, 0, 1, 2])])
    def test_partners_sit_opposite_each_other(self, players, partners):
        rules = Rules(players, partners=True)
        assert [rules.partner(seat) for seat in range(players)] == partners

    def test_the_mover_may_play_the_partners_stock_and_discards_but_not_their_hand(self):
        partner = {"stock": [9, 2], "discards": [[], [4]], "hand": [6]}
        game = position(players=4, partners=True, hand=[9], builds=[1, 3, 5], seats={2: partner})
        assert plays(game) == ["PS(2)>B1", "PD2(4)>B2"]
        view = step(game, play("partner_stock"), play("partner_discard", 1, pile=1)).view(0)
        assert (view.stock_tops[2], view.discards[2][1]) == (9, ())
        assert view.build_heights == (2, 4, 5, 0)

    def test_without_partners_the_opposite_seat_is_an_opponent(self):
        assert plays(position(players=4, hand=[9], seats={2: {"stock": [1]}})) == []

    def test_discards_go_only_onto_own_piles(self):
        view = step(position(players=4, partners=True, hand=[9]), "9>D1").view(0)
        assert [piles[0] for piles in view.discards] == [(9,), (), (), ()]

    def test_a_player_whose_stock_is_empty_goes_on_taking_turns(self):
        game = step(position(players=4, partners=True, hand=[9], stock=[1]), "S>B1", "9>D1")
        for _ in range(3):
            game.step(game.legal_actions()[-1])
        view = game.view(0)
        assert (view.current_player, len(view.hand), view.stock_tops[0]) == (0, 5, None)

    @pytest.mark.parametrize("moves", [("S>B1", "PS>B2"), ("PS>B1", "S>B2")])
    def test_a_team_wins_when_both_its_stocks_are_empty(self, moves):
        game = position(players=6, partners=True, mover=4, stock=[1], seats={1: {"stock": [1]}})
        assert not step(game, moves[0]).is_over
        assert step(game, moves[1]).winners == (1, 4)

    def test_a_blocked_round_goes_to_the_team_with_the_fewest_cards_together(self):
        seats = {2: {"stock": 7}}
        game = position(players=4, partners=True, stock=0, seats=seats, passes=3, rest="buried")
        assert step(game, PASS).winners == (1, 3)
