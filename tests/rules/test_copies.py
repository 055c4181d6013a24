"""Copies, pickles and printing."""

import copy
import pickle

import pytest
from helpers import eager_actions, position, step
from rule_sets import everything_in

from skipbo_env import Game, Match, Rules

COPIERS = {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda value: pickle.loads(pickle.dumps(value)),
    "pickle 5": lambda value: pickle.loads(pickle.dumps(value, protocol=5)),
}


@pytest.mark.parametrize("kind", [Game, Match])
@pytest.mark.parametrize(
    "copier", [*COPIERS.values(), lambda game: game.copy()], ids=[*COPIERS, "own"]
)
def test_a_copy_has_the_same_future_and_leaves_the_original_alone(kind, copier):
    game = kind(Rules(target=20), seed=1)
    step(game, game.legal_actions()[0])
    before, twin = game.to_dict(), copier(game)
    actions = list(eager_actions(twin))
    assert type(twin) is kind
    assert game.to_dict() == before
    assert step(game, *actions).to_dict() == twin.to_dict()


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_a_copy_of_a_view_shows_and_samples_the_same(copier):
    view = step(position([3, 4], hand=[1, 7]), "1>B1").view(0)
    twin = copier(view)
    assert everything_in(twin) == everything_in(copier(twin)) == everything_in(view)
    assert twin.sample_game(1).to_dict() == view.sample_game(1).to_dict()


def test_a_game_prints_the_table_as_the_mover_sees_it():
    game = position(hand=[7], mover=1, seats={0: {"hand": [5]}})
    assert str(game) == str(game.view(1))
    assert "[7]" in str(game)
    assert "[5]" not in str(game)


def test_a_match_prints_its_standing_above_the_table():
    match = position([3, 40], round=2)
    assert str(match) == f"Match, winner_points to 100: round 3\n{match.game}"


def test_a_repr_is_one_line():
    match = position([3, 99], stock=[1], mover=1, turn=4)
    game = match.game
    assert repr(game) == "<Game of 2: turn 5, seat 1 to move>"
    assert repr(game.view(0)) == "<View from seat 0: turn 5, seat 1 to move>"
    assert repr(match) == "<Match of 2: round 1, totals (3, 99)>"
    step(match, "S>B1")
    assert repr(game) == "<Game of 2: ended on turn 5, winners (1,)>"
    assert repr(match) == "<Match of 2: ended in round 1, winners (1,), totals (3, 102)>"


@pytest.mark.parametrize("shown", [Game, Match, lambda seed: Game(seed=seed).view(1)])
def test_a_notebook_gets_a_picture(shown):
    assert shown(seed=0)._repr_png_().startswith(b"\x89PNG")
