import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from helpers import W, position, position_dict

from skipbo_agents import analyse, evaluate, load, tournament
from skipbo_env import Game, Match, Move, Rules, SkipBoError
from skipbo_env.files import read_position, read_view
from skipbo_env.files.records import Record, read_records, write_records

pytestmark = pytest.mark.usefixtures("few_pictures")

SHORT = Rules(stock_size=8)
loaded = cache(load)


def recorded(names, seed=0, rules=SHORT, match=False):
    game, agents, actions = (Match if match else Game)(rules, seed), list(map(loaded, names)), []
    while not game.is_over:
        actions.append(agents[game.current_player].act(game.view(game.current_player)))
        game.step(actions[-1])
    return Record(rules, actions, seed=seed, players=names, match=match)


def one_turn(moves, **table):
    start = position_dict(**table)
    record = Record(Rules(), [Move.parse(move) for move in moves.split()], position=start)
    (turn,) = analyse(record).turns
    return turn


def test_a_position_lists_legal_turns_best_first_and_the_best_is_the_champions():
    game = Game(seed=3)
    analysis = analyse(game, top=4)
    chances = [line.chance for line in analysis.turns]
    assert chances == sorted(chances, reverse=True)
    assert analysis.chance == chances[0]
    assert len({line.moves for line in analysis.turns}) == 4
    assert analysis.turns[0].moves[0].action == load("champion-v2").act(game.view(0))
    for line in analysis.turns:
        ahead = game.copy()
        for move in line.moves:
            ahead.step(move)


def test_a_win_in_hand_is_certain():
    analysis = analyse(position(hand=[1, 9], stock=[2]))
    assert str(analysis.turns[0]) == "100.0%  1>B1 S(2)>B1"


def test_a_waiting_seat_knows_that_it_is_about_to_lose():
    game = position(hand=[9], stock=[1], seats={1: {"hand": [5, 5]}})
    assert analyse(game.view(1)).chance == 0
    assert analyse(game.view(1)).turns == ()


def test_hidden_cards_change_nothing_that_the_coach_says():
    game = Game(seed=5)
    for seat in (0, 1):
        assert analyse(game.view(seat)) == analyse(game.view(seat).sample_game(1).view(seat))


OPPONENT = {1: {"stock": [9, 9, 5], "hand": [10, 10, 11, 11]}}


@pytest.mark.parametrize(
    ("moves", "hand", "stock", "kind"),
    [
        ("12>D1", [1, 8, 8, 12, 12], 2, "a missed stock play"),
        ("4>B1 12>D1", [4, 8, 8, 12, 12], 11, "a pile opened for the opponent"),
        ("W>B2 12>D1", [W, 8, 8, 12, 12], 11, "a wasted wild"),
    ],
)
def test_mistakes_are_named(moves, hand, stock, kind):
    turn = one_turn(moves, hand=hand, stock=[9, 9, stock], builds=[3], seats=OPPONENT)
    assert turn.mistake == kind
    assert turn.best != turn.played


def test_burying_the_way_to_the_stock_card_is_a_bad_discard():
    table = {"stock": [9, 4], "discards": [[3, 2]], "seats": {1: {"stock": [9, 9]}}}
    assert one_turn("12>D1", hand=[8, 8, 12, 12, 12], **table).mistake == "a bad discard"


@pytest.mark.parametrize(
    ("rules", "match"),
    [
        (SHORT, False),
        (Rules(4, stock_size=3, partners=True, target=7), True),
        (Rules(3, stock_size=5), False),
    ],
)
def test_a_game_splits_into_turns_and_its_result_into_skill_and_luck(rules, match):
    record = recorded((["champion-v2", "greedy"] * 2)[: rules.players], 1, rules, match)
    analysis = analyse(record)
    assert [move.action for turn in analysis.turns for move in turn.played] == list(record.actions)
    assert analysis.loss(0) < 0.01 < analysis.loss(1)
    assert analysis.skill(0) > 0 > analysis.skill(1)
    assert sum(analysis.skill(side) for side in range(rules.sides)) == pytest.approx(0)
    assert sum(analysis.luck(side) for side in range(rules.sides)) == pytest.approx(0)
    assert (len(analysis.results) > 1) == match
    losses = [turn.loss for turn in analysis.mistakes(1)]
    assert losses == sorted(losses, reverse=True)
    assert len(analysis.plot().axes[0].lines) == rules.sides * len(analysis.results)


@pytest.mark.parametrize("length", [0, 1, 30])
def test_an_unfinished_game_is_analysed_as_far_as_it_goes(length):
    analysis = analyse(Record(SHORT, recorded(["greedy"] * 2).actions[:length], seed=0))
    assert all(0 < chance < 1 for results in analysis.results for chance in results)
    assert "seat 1" in str(analysis)


def test_chances_are_roughly_calibrated():
    said, happened = [], []
    for seed in range(150):
        analysis = analyse(recorded(["champion-v2"] * 2, seed, Rules(stock_size=5)))
        said += [turn.chance for turn in analysis.turns]
        happened += [analysis.results[0][turn.seat] for turn in analysis.turns]
    said, happened = np.array(said), np.array(happened)
    for rows in (said < 0.3, said > 0.7):
        assert happened[rows].mean() == pytest.approx(said[rows].mean(), abs=0.09)


def test_a_players_losses_add_up_and_the_worst_positions_open_again(tmp_path):
    records = [recorded(["greedy", "planner"]), recorded(["planner", "greedy"], 1)]
    analysis = analyse(iter(records), player="greedy", top=3)
    total = analyse(records[0]).loss(0) + analyse(records[1]).loss(1)
    assert sum(analysis.losses.values()) == pytest.approx(total / 2)
    for path, blunder in zip(analysis.save_positions(tmp_path), analysis.worst, strict=True):
        assert analyse(read_position(path)).turns[0].moves == blunder.decision.best
    assert len(analysis.worst) == 3
    with pytest.raises(SkipBoError, match="did you mean 'greedy'"):
        analyse(records, player="gredy")


def test_the_command_takes_a_position_a_game_and_a_player(skipbo, tmp_path):
    start, games = tmp_path / "start.json", tmp_path / "games.jsonl"
    start.write_text(json.dumps(position_dict(hand=[1, 9], stock=[2]), indent=1), "utf-16")
    write_records(games, [recorded(["greedy", "planner"], seed) for seed in range(2)])
    assert "100.0%  1>B1 S(2)>B1" in skipbo("analyse", start).stdout
    said = skipbo("analyse", games, "--game", "2", "--plot", tmp_path / "game.png").stdout
    assert "The worst mistakes of greedy" in said
    assert (tmp_path / "game.png").read_bytes().startswith(b"\x89PNG")
    said = skipbo("analyse", games, "--player", "0", "--out", tmp_path / "worst").stdout
    assert "a wasted wild" in said
    assert len(list((tmp_path / "worst").iterdir())) == 5
    assert "--player" in skipbo("analyse", games, games).stderr


def test_a_pile_that_was_open_already_is_not_called_opened():
    table = {"stock": [9, 9, 11], "builds": [4], "seats": {1: {"stock": [5], "hand": [10, 10]}}}
    turn = one_turn("12>D1", hand=[5, 8, 8, 12, 12], **table)
    assert turn.mistake == "a pile left open for the opponent"


def test_the_last_kind_keeps_its_name_and_gets_a_reason_in_words():
    turns = analyse(recorded(["random", "greedy"], 2)).mistakes()
    reasons = {turn.reason for turn in turns if turn.mistake == "other card play"}
    assert "cards kept that were better played" in reasons
    assert "other card play" not in str(analyse(recorded(["random", "greedy"], 2), top=99))


@pytest.mark.parametrize(("players", "length"), [(2, 0), (2, 30), (3, 30)])
def test_a_forfeit_is_told_and_counts_against_the_seat(players, length):
    rules = Rules(players, stock_size=8)
    actions = recorded(["greedy"] * players, rules=rules).actions[:length]
    unfinished = analyse(Record(rules, actions, seed=0))
    record = Record(rules, actions, seed=0, forfeit=1, notes={"detail": "too slow"})
    analysis = analyse(record)
    assert f"seat 1 forfeited the round after {length} moves (too slow)" in str(analysis)
    assert analysis.results[0][1] == 0
    assert sum(analysis.results[0]) == pytest.approx(1)
    assert analysis.loss(1) == pytest.approx(unfinished.loss(1) + analysis.forfeited)
    assert "also forfeited 1 game." in str(analyse([record], player=1))
    if length:
        assert sum(unfinished.results[0]) == pytest.approx(1)
        assert analysis.forfeited == unfinished.results[0][1]
        assert "unfinished" in str(unfinished)


def test_a_game_that_was_cut_off_says_so():
    record = recorded(["greedy"] * 2, rules=Rules(max_turns=3))
    assert "The round was cut off, with no winner." in str(analyse(record))


def test_a_position_that_two_games_share_is_listed_once():
    record = recorded(["greedy", "planner"])
    once, twice = (analyse([record] * count, player=0).worst for count in (1, 2))
    assert [blunder.place for blunder in twice] == [blunder.place for blunder in once]


def test_the_command_takes_a_results_folder_and_names_each_games_file(skipbo, tmp_path):
    bots = ["greedy", "blocker", "planner"]
    tournament(bots, games=2, rules=Rules(stock_size=4), out=tmp_path / "a", records=True)
    said = skipbo("analyse", tmp_path / "a").stdout
    assert all(f"{bot} gave away" in said for bot in bots)
    said = skipbo("analyse", tmp_path / "a", "--player", "greedy", "--top", "1").stdout
    file, game, move = re.search(r"  (\S+), game (\d+), move (\d+):", said).groups()
    review = analyse(list(read_records(file))[int(game) - 1], player="greedy", top=1)
    assert review.worst[0].decision.first_action == int(move)
    evaluate(bots[:2], games=2, out=tmp_path / "b")
    assert "--records" in skipbo("analyse", tmp_path / "b").stderr
    assert "not a results folder" in skipbo("analyse", tmp_path).stderr


def test_only_a_judge_that_plays_for_the_match_gives_its_chance():
    match = Match(SHORT, seed=1)
    assert analyse(match, judge="champion-v1").match_chance is None
    assert analyse(Game(SHORT, seed=1)).match_chance is None
    for seat in (0, 1):
        told = analyse(match.view(seat))
        alone = analyse(Game(SHORT, seed=1).view(seat))
        assert told.chance == pytest.approx(alone.chance, abs=0.03)
        assert 0.4 < told.match_chance < 0.6
    match.forfeit(1)
    assert [analyse(match.view(seat)).match_chance for seat in (0, 1)] == [
        1,
        0,
    ]
    for wrong in ("greedy", "champion(level=2)", 3):
        with pytest.raises(SkipBoError, match="can't be the judge"):
            analyse(match, judge=wrong)


@pytest.mark.parametrize("seat", [0, 1])
def test_a_match_with_a_head_start_is_judged_round_by_round(seat):
    rules = Rules(head_start=(10, 0))
    analysis = analyse(Match(rules, seed=0).view(seat))
    assert analysis.match_chance is None
    assert analysis == analyse(Game(rules, seed=0).view(seat))


def test_the_second_champion_finds_no_fault_in_its_own_match():
    record = recorded(["champion-v2", "greedy"], 1, Rules(stock_size=4, target=5), match=True)
    review = analyse(record)
    assert review.mistakes(0) == []
    assert review.loss(1) > 0.01
    assert "Match" in review.turn_table()


def test_the_command_takes_a_typed_table_and_a_judge(skipbo):
    table = Path(__file__).parents[2] / "configs" / "table.json"
    for judge in ("champion-v1", "champion-v2"):
        said = skipbo("analyse", table, "--judge", judge).stdout
        assert str(analyse(read_view(table), judge=judge).turns[0]) in said
