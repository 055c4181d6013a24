"""One test for each rule and ruling of a match."""

import pytest
from helpers import PASS, eager_actions, position, step

from skipbo_env import Game, IllegalMoveError, Match, Rules


def after_a_win(stocks, totals=None, **rules):
    """The match after seat 0 plays its last card, the others holding `stocks`."""
    players = len(stocks) + 1
    seats = {seat: {"stock": size} for seat, size in enumerate(stocks, 1)}
    match = position(totals or [0] * players, players=players, stock=[1], seats=seats, **rules)
    return step(match, "S>B1")


def test_a_match_starts_with_the_deal_of_a_lone_round():
    match = Match(seed=3)
    assert match.to_dict()["seats"] == Game(seed=3).to_dict()["seats"]
    assert (match.totals, match.round, match.winners, match.loser) == ((0, 0), 0, (), None)


def test_the_step_that_ends_a_round_scores_it_and_deals_the_next():
    match = after_a_win([7])
    view = match.view(1)
    assert (match.is_over, match.round, view.totals) == (False, 1, (7, 0))
    assert (view.stock_sizes, view.turn, view.history) == ((30, 30), 0, ())


def test_the_start_moves_up_one_seat_each_round():
    starts = [after_a_win([1, 1], round=number).current_player for number in range(4)]
    assert starts == [1, 2, 0, 1]
    assert after_a_win([1, 1]).view(0).hand_sizes == (0, 5, 0)


def test_each_rounds_deal_is_the_same_however_the_last_was_played():
    deals = []
    for style in range(2):
        match = Match(Rules(stock_size=20), seed=1)
        next(action for action in eager_actions(match, style) if match.round == 1)
        deals.append((match.to_dict()["seats"], match.to_dict()["draw"]))
    assert deals[0] == deals[1]


def test_a_round_that_is_kept_stays_as_it_ended():
    match = position([0, 0], stock=[1])
    kept = match.game
    step(kept, "S>B1")
    assert (match.totals, match.game.is_over, kept.winners) == ((3, 0), False, (0,))


def test_totals_are_zeros_outside_a_match():
    assert step(position(stock=[1]), "S>B1").view(0).totals == (0, 0)


def test_winner_points_give_the_winner_the_losers_stock_count():
    assert after_a_win([7], [10, 20]).totals == (17, 20)


def test_winner_points_end_the_match_on_reaching_the_target():
    assert not after_a_win([7], [92, 99]).is_over
    match = after_a_win([7], [93, 99])
    assert (match.is_over, match.ending, match.winners, match.loser) == (True, "won", (0,), None)


def test_penalty_points_give_each_loser_their_own_stock_count():
    assert after_a_win([4, 9], [1, 2, 3]).totals == (1, 6, 12)


def test_penalty_points_end_the_match_only_over_the_target():
    assert not after_a_win([4, 9], [50, 10, 91]).is_over
    assert after_a_win([4, 9], [50, 10, 92]).is_over


def test_the_lowest_total_wins_penalty_points_and_the_highest_loses():
    match = after_a_win([4, 9, 9], [50, 10, 92, 95])
    assert (match.winners, match.loser) == ((1,), 3)


def test_the_loser_is_the_lowest_seat_among_those_with_the_highest_total():
    assert after_a_win([4, 5, 9], [0, 98, 100, 96]).loser == 2


def test_a_tie_for_the_lowest_total_is_a_shared_win():
    assert after_a_win([9, 4], [10, 95, 6]).winners == (0, 2)


def test_mattel_gives_the_winner_25_and_5_for_each_opposing_stock_card():
    assert after_a_win([4, 9], [1, 2, 3], scoring="mattel").totals == (1 + 25 + 65, 2, 3)


def test_mattel_ends_the_match_on_reaching_500():
    assert not after_a_win([1], [469, 0], scoring="mattel").is_over
    match = after_a_win([1], [470, 0], scoring="mattel")
    assert (match.winners, match.loser) == ((0,), None)


@pytest.mark.parametrize(
    ("scoring", "totals"),
    [("winner_points", (7, 0)), ("penalty_points", (0, 7)), ("mattel", (60, 0))],
)
def test_a_teams_stocks_count_together_and_both_seats_show_its_total(scoring, totals):
    assert after_a_win([3, 0, 4], partners=True, scoring=scoring).totals == totals * 2


def test_a_team_wins_or_loses_the_match_together():
    match = after_a_win([3, 1, 0, 4, 1], [5, 99, 0] * 2, partners=True)
    assert (match.totals, match.winners, match.loser) == ((5, 106, 2) * 2, (2, 5), 1)


@pytest.mark.parametrize(
    ("scoring", "totals"),
    [("winner_points", (3, 0)), ("penalty_points", (0, 3)), ("mattel", (40, 0))],
)
def test_a_blocked_round_with_a_winner_scores_as_usual(scoring, totals):
    match = position([0, 0], stock=2, passes=1, rest="buried", scoring=scoring)
    assert step(match, PASS).totals == totals


@pytest.mark.parametrize("scoring", ["winner_points", "penalty_points", "mattel"])
def test_a_drawn_or_cut_off_round_scores_nothing(scoring):
    drawn = step(position([1, 2], passes=1, rest="buried", scoring=scoring), PASS)
    cut_off = step(position([1, 2], hand=[7], stock=1, turn=1999, scoring=scoring), "7>D1")
    for match in (drawn, cut_off):
        assert (match.totals, match.round, match.is_over) == ((1, 2), 1, False)


def test_a_match_is_cut_off_with_no_winner_or_loser_after_max_rounds():
    assert not after_a_win([4, 9], round=998).is_over
    match = after_a_win([4, 9], round=999)
    assert (match.is_over, match.ending, match.winners, match.loser) == (True, "cut_off", (), None)


def test_the_last_round_can_still_win_the_match():
    assert after_a_win([7], [99, 0], round=999).winners == (0,)


def test_a_forfeit_ends_the_whole_match():
    match = position([0, 50, 90], players=3)
    match.forfeit(0)
    assert (match.ending, match.winners, match.loser) == ("forfeit", (1, 2), 0)


def test_a_finished_match_takes_no_more_actions():
    match = after_a_win([7], [99, 0])
    assert match.legal_actions() == []
    with pytest.raises(IllegalMoveError, match="the game is over"):
        match.step(PASS)
    assert (match.totals, match.round) == ((106, 0), 1)
