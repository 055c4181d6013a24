"""A dataset's rows are what each player saw, did and was paid."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from gymnasium.spaces import Dict, Discrete

from skipbo_agents import dataset, load
from skipbo_env import Game, GameBatch, Match, Observation, Rules, SkipBoError, encode
from skipbo_env.files.records import Record, write_records

SHORT = Rules(stock_size=4, target=6)


def played(rules=SHORT, seed=0, match=False):
    game, greedy, actions = (Match if match else Game)(rules, seed), load("greedy"), []
    while not game.is_over:
        actions.append(greedy.act(game.view(game.current_player)))
        game.step(actions[-1])
    return Record(rules, actions, seed, match=match)


def whole(chunks):
    chunks = list(chunks)
    return type(chunks[0])(*map(np.concatenate, zip(*chunks, strict=True)))


def move_by_move(records, observation, reward):
    for number, record in enumerate(records):
        game, end = record.start(), GameBatch([record.replay()]).returns(reward)[0]
        for action in record.actions:
            view = game.view(game.current_player)
            to_come = (end - GameBatch([game]).returns(reward)[0])[view.seat]
            yield encode(view, observation), view.action_mask, action, view.seat, to_come, number
            game.step(action)


@pytest.mark.parametrize(
    ("observation", "reward"), [("planes", "win"), ("history", "progress"), ("moves", "points")]
)
def test_records_give_the_rows_of_their_replay(tmp_path, observation, reward):
    forfeited = replace(played(), actions=played().actions[:9], forfeit=1)
    placed = replace(played(seed=2), seed=None, position=Game(SHORT, 2).to_dict())
    records = [played(), played(seed=1, match=True), forfeited, placed]
    write_records(tmp_path / "games.jsonl", records)
    chunks = list(dataset(tmp_path / "games.jsonl", observation=observation, reward=reward, size=7))
    assert {len(chunk.actions) for chunk in chunks[:-1]} == {7}
    expected = zip(*move_by_move(records, observation, reward), strict=True)
    for column, wanted in zip(whole(chunks), expected, strict=True):
        np.testing.assert_allclose(column, wanted, atol=1e-6)


def test_the_winners_rows_return_one_and_an_unfinished_games_nothing():
    record = played()
    rows = whole(dataset([record, replace(record, actions=record.actions[:5])]))
    winners = np.where(rows.seats[:-5] == record.result.winners[0], 1, -1)
    assert np.array_equal(rows.returns, [*winners, *[np.nan] * 5], equal_nan=True)


def test_several_files_are_read_in_turn(tmp_path):
    write_records(file := tmp_path / "games.jsonl", [record := played()])
    games = whole(dataset([file, str(file), record])).games
    assert np.bincount(games).tolist() == [len(record.actions)] * 3


def test_other_rules_begin_a_new_chunk_and_your_own_observation_sees_them():
    space = Dict(players=Discrete(7))
    own = Observation(lambda view: {"players": view.rules.players}, space)
    chunks = dataset([played(), played(Rules(3, stock_size=2))], observation=own)
    assert [set(chunk.observations["players"]) for chunk in chunks] == [{2}, {3}]


@pytest.mark.parametrize("match", [False, True])
def test_each_agent_plays_its_own_seat(match):
    def last(view):
        return view.legal_actions[-1]

    rules = Rules(3, stock_size=2, max_turns=30, max_rounds=2)
    rows = whole(dataset(["greedy", last, "ppo"], 3, rules=rules, match=match))
    is_last = rows.actions == 104 - rows.masks[:, ::-1].argmax(axis=1)
    assert [is_last[rows.seats == seat].all() for seat in range(3)] == [False, True, False]
    assert set(rows.games) == {0, 1, 2}


def test_a_seed_repeats_the_games_and_no_two_deals_are_alike():
    one, again, other = (whole(dataset("greedy", 300, seed, rules=SHORT)) for seed in (1, 1, 2))
    assert all(map(np.array_equal, one, again))
    assert not np.array_equal(one.actions[:99], other.actions[:99])
    games = np.split(one.observations, np.flatnonzero(np.diff(one.games)) + 1)
    assert len({game.tobytes() for game in games}) == 300


def test_games_are_played_only_as_chunks_are_asked_for():
    assert len(list(islice(dataset("greedy", 10**12), 2))) == 2


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("greedy", {}, "for an agent, give games"),
        ([], {"rules": SHORT}, "records have their own"),
        (["greedy"] * 3, {"games": 1}, "one agent, or 2"),
        ("greedy", {"games": 1, "size": 0}, "size"),
        ("greedy", {"games": 1, "observation": "plains"}, "did you mean 'planes'"),
        ([Record(SHORT, [104], seed=0)], {}, r"actions\[0\] does not replay"),
    ],
)
def test_a_mistake_is_refused(source, options, message):
    with pytest.raises(SkipBoError, match=message):
        list(dataset(source, **options))
