from io import BytesIO
from itertools import islice

import numpy as np
import pytest
from helpers import W, eager_actions, position, step
from PIL import Image

from skipbo_env import Game, Match, Rules, SkipBoError
from skipbo_env.render import render_image, render_png, render_text

DEEP = [card for card in range(1, 13) for _ in range(10)]


def played(rules, moves=60):
    game = Game(rules, seed=1)
    list(islice(eager_actions(game), moves))
    return game


def test_the_text_shows_the_table_as_its_seat_sees_it():
    game = position(
        hand=[W, 7, 12],
        stock=[5, 9],
        discards=[[11, 10], [], [W]],
        builds=[[1, 2, W], 5],
        seats={1: {"hand": [3, 3], "stock": [8, 8, 4], "discards": [[6]]}},
    )
    assert render_text(game.view(0), ["Ann", "Bo"]).split("\n") == [
        "Turn 1: Ann to move",
        "",
        "  Bo   stock [4] 3 left     hand ? ?",
        "    D1 [6]            D2 [ ]            D3 [ ]            D4 [ ]",
        "",
        "  B1 [W=3]   B2 [5]   B3 [ ]   B4 [ ]     draw 140, completed 0",
        "",
        "> Ann  stock [9] 2 left     hand [W] [7] [12]",
        "    D1 11 [10]        D2 [ ]            D3 [W]            D4 [ ]",
    ]


@pytest.mark.parametrize("deck", ["skipbo", "two_decks", "three_decks"])
@pytest.mark.parametrize("players", range(2, 7))
def test_every_table_fits_a_terminal_and_keeps_one_size_that_suits_video(players, deck):
    rules = Rules(players, deck, partners=players == 6)
    game, names = played(rules), ["a-long-name-" * 5] * players
    for shown in (game.view(players - 1), game, Match(rules, seed=0)):
        text, image = render_text(shown, names), render_image(shown, names)
        assert text.isascii()
        assert max(map(len, text.split("\n"))) <= 79
        assert text.count("stock") == players
        assert image.shape == render_image(Game(Rules(players), seed=0)).shape
        assert image.dtype == np.uint8
        assert image.shape[0] % 16 == image.shape[1] % 16 == 0


@pytest.mark.parametrize("visible", ["all", "top"])
def test_a_seats_drawing_does_not_depend_on_hidden_cards(visible):
    game = played(Rules(3, visible_discards=visible))
    other = game.view(1).sample_game(seed=2)
    assert render_text(other.view(1)) == render_text(game.view(1))
    assert np.array_equal(render_image(other.view(1)), render_image(game.view(1)))
    assert render_text(other) != render_text(game)
    assert not np.array_equal(render_image(other), render_image(game))


def test_a_deep_pile_is_written_whole():
    text = render_text(position(hand=[1], discards=[DEEP]).view(0))
    assert max(map(len, text.split("\n"))) <= 79
    assert f"D1 {' '.join(map(str, DEEP[:-1]))} [12] D2" in " ".join(text.split())


def test_a_deep_pile_stays_inside_its_panel_and_shows_its_upper_cards():
    def picture(pile):
        far = {1: {"discards": [pile], "stock": [W]}}
        return render_image(position(hand=[1], stock=[W], seats=far))

    deep = picture(DEEP)
    assert not np.array_equal(deep, picture([*DEEP[:-6], 1, *DEEP[-5:]]))
    shallow = picture([12])
    changed = (deep != shallow).any(axis=2)
    assert changed[240:266].any()  # the foot of the far panel
    assert not changed[266:350].any()


def test_a_wild_on_a_build_pile_is_drawn_with_the_number_it_stands_for():
    def grey(pile):
        game = position(hand=[1], stock=[9], seats={1: {"stock": [9]}}, builds=[pile])
        first_pile = render_image(game.view(0))[284:350, 196:250]
        return Image.fromarray(first_pile).convert("L").point(lambda level: level > 128).tobytes()

    assert len({grey([1, W]), grey([1, 2, W]), grey([1, 2]), grey([1, 2, 3])}) == 4
    assert grey([1, 2, W]) == grey([W, W, W])


def test_the_end_of_a_round_is_announced():
    game = step(position(hand=[5], stock=[1]), "S>B2")
    assert render_text(game).startswith("seat 0 won the round (last: seat 0 S(1)>B2)")


def test_names_stay_printable_and_distinct():
    text = render_text(Game(Rules(4), seed=0), ["a", "a", "a 1", "\x1b[2J\n"])
    titles = [line[2:].split("  ")[0] for line in text.split("\n") if "stock" in line]
    assert titles == ["a 3", "a 1", "?[2J?", "a 2"]


def test_a_wrong_number_of_names_is_refused():
    with pytest.raises(SkipBoError, match="2 players need 2 names"):
        render_text(Game(seed=0), ["alone"])


def test_the_png_holds_the_picture():
    view = played(Rules()).view(0)
    assert np.array_equal(Image.open(BytesIO(render_png(view))), render_image(view))
