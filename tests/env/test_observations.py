import zlib

import gymnasium
import numpy as np
import pytest
from env_helpers import RULE_SETS, eager, positions
from gymnasium import spaces
from helpers import W, position

import skipbo_agents
from skipbo_env import BatchEnv, Game, GameBatch, Observation, Rules, SkipBoError, encode, env
from skipbo_env.observations import OBSERVATIONS, all_seeing, cards, planes

each_rule_set = pytest.mark.parametrize("rules", RULE_SETS.values(), ids=RULE_SETS)


def varied_games(rules):
    """Eager play reaches reshuffles and totals, and uniform play buries the deck."""
    short_match = Rules(**rules.to_dict() | {"max_rounds": 3})
    yield from positions(short_match, match=True, every=19)
    yield from positions(Rules(**rules.to_dict() | {"stock_size": 13}), every=29)
    yield from positions(rules, uniform=True, every=31)


def views(rules):
    return (game.view(seat) for game in varied_games(rules) for seat in range(rules.players))


def in_turn_order(view):
    return [(view.seat + after) % view.rules.players for after in range(view.rules.players)]


def take(values, fields):
    return {field.name: [next(values) for _ in range(field.size)] for field in fields}


def counts(pile, size=14):
    return [list(pile).count(value) for value in range(size)]


def decode_cards(tokens, players):
    """Everything that the tokens tell, using only the documented columns and kinds."""
    seats = [{"discards": [{} for _ in range(4)]} for _ in range(players)]
    builds, completed, table = [{} for _ in range(4)], {}, {"hand": []}
    for number, seat, pile, under, card, count in tokens.tolist():
        known = card if card < 14 else None
        match list(cards.KINDS)[number]:
            case "top" | "draw" as kind:
                table[kind] = count
            case "to_move" | "partner" as kind:
                table[kind] = seat
            case "stock":
                seats[seat]["stock"] = (known, count)
            case "hand_size":
                seats[seat]["hand_size"] = count
            case "total":
                seats[seat]["total"] = 10_000 * under + count
            case "hand":
                table["hand"].append(card)
            case "build":
                builds[pile][under] = card
            case "discard":
                seats[seat]["discards"][pile][under] = known
            case "completed":
                completed[under] = card

    def stack(pile):
        return tuple(pile[under] for under in reversed(range(len(pile))))

    for seat in seats:
        seat["discards"] = tuple(map(stack, seat["discards"]))
    piles = {"builds": tuple(map(stack, builds)), "completed": stack(completed)}
    return {**table, **piles, "seats": seats}


def table_in(view):
    order, partner = in_turn_order(view), view.rules.partner(view.seat)
    return {
        "top": view.rules.top,
        "draw": view.draw_size,
        **({} if view.is_over else {"to_move": order.index(view.current_player)}),
        **({} if partner is None else {"partner": order.index(partner)}),
        "hand": list(view.hand),
        "builds": view.builds,
        "completed": view.completed,
        "seats": [
            {
                "stock": (view.stock_tops[seat], view.stock_sizes[seat]),
                "hand_size": view.hand_sizes[seat],
                "total": view.totals[seat],
                "discards": view.discards[seat],
            }
            for seat in order
        ],
    }


def one_deep_pile():
    rules = {"deck": "three_decks", "jokers_per_deck": 4, "target": 1_000_000}
    return position(hand=[1], stock=1, rest="buried", totals=[999_999, 12_345], **rules)


@each_rule_set
def test_cards_give_back_the_hand_and_the_whole_table(rules):
    for view in views(rules):
        assert decode_cards(encode(view, "cards"), rules.players) == table_in(view)


def test_cards_hold_a_pile_of_nearly_the_whole_deck_and_any_total():
    view = one_deep_pile().view(0)
    assert len(view.discards[1][3]) == 163
    assert decode_cards(encode(view, "cards"), 2) == table_in(view)


@pytest.mark.parametrize("name", OBSERVATIONS)
def test_an_extreme_table_stays_in_the_space(name):
    game = one_deep_pile()
    aec = env(rules=game.rules, match=True, observation=name)
    aec.reset(options={"position": game})
    assert all(aec.observe(agent) in aec.observation_space(agent) for agent in aec.agents)
    assert aec.state() in aec.state_space


@each_rule_set
def test_planes_hold_what_their_fields_say(rules):
    for view in views(rules):
        values = iter(encode(view).tolist())
        assert take(values, planes.TABLE_FIELDS) == {
            "hand": counts(view.hand),
            "unseen": [*view.unseen_counts, 0][:14],
            "builds": [bit for height in view.build_heights for bit in counts([height], 13)],
            "draw_size": [min(view.draw_size, 127)],
            "completed_size": [min(len(view.completed), 127)],
            "top_is_13": [rules.top == 13],
        }
        for seat in in_turn_order(view):
            expected = {
                "stock_top": counts([view.stock_tops[seat]]),
                "depths": [min(len(pile), 127) for pile in view.discards[seat]],
                "present": [1],
                "own_side": [seat in (view.seat, rules.partner(view.seat))],
                "to_move": [seat == view.current_player and not view.is_over],
                "hand_size": [view.hand_sizes[seat]],
                "stock_size": [view.stock_sizes[seat]],
                "total": [min(-(-100 * view.totals[seat] // rules.target), 127)],
            }
            for number, pile in enumerate(view.discards[seat]):
                top = [*pile[::-1], None, None, None][:3]
                expected[f"pile_{number}_top_cards"] = [b for card in top for b in counts([card])]
                expected[f"pile_{number}_deeper"] = counts(pile[:-3])
            assert take(values, planes.SEAT_FIELDS) == expected
        assert next(values, None) is None


@each_rule_set
@pytest.mark.parametrize("name", OBSERVATIONS)
def test_an_environment_shows_no_more_than_the_view(rules, name):
    """The environments encode the true state, so rearrange what the seat can't see."""
    for game in positions(rules, every=11):
        if game.is_over:
            continue
        view = game.view(game.current_player)
        step = BatchEnv(2, rules=rules, observation=name).reset(games=[game, view.sample_game(1)])
        assert np.array_equal(step.observation, [encode(view, name)] * 2)


@pytest.mark.parametrize("name", OBSERVATIONS)
def test_observations_are_relative_to_the_seat(name):
    def seen_by(mover):
        others = {(mover + 1) % 3: {"stock": [4], "discards": [[W, 9]]}}
        others[(mover + 2) % 3] = {"stock": [8, 8], "hand": [3]}
        game = position(players=3, mover=mover, hand=[1, 6], stock=[5, 2], seats=others)
        return encode(game.view(mover), name)

    assert np.array_equal(seen_by(0), seen_by(2))


@each_rule_set
def test_features_stay_in_their_space_and_end_when_a_side_goes_out(rules):
    space = BatchEnv(1, rules=rules, observation="features").observation_space
    for view in views(rules):
        assert encode(view, "features") in space
    won = position(stock=[1], hand=[5])
    assert encode(won.view(1), "features").any()
    won.step(0)
    assert not encode(won.view(0), "features").any()
    assert not encode(won.view(1), "features").any()


@pytest.mark.parametrize(
    ("dtype", "given"), [(None, "int32"), ("int32", "int32"), ("float32", "float32")]
)
def test_gymnasium_gives_features_as_an_embedding_takes_them(dtype, given):
    single = gymnasium.make("SkipBo-v0", observation="features", dtype=dtype)
    assert single.reset(seed=0)[0].dtype == given


def test_features_keep_their_values():
    games, greedy, digest = GameBatch.deal(4, seed=0), skipbo_agents.load("greedy"), 0
    while not games.is_over.all():
        digest = zlib.crc32(games.observe("features", seats=0).astype("<i4").tobytes(), digest)
        games.step(greedy.advise(games))
    assert digest == 813659721


@pytest.mark.parametrize("name", ["planes", "cards", "features"])
@pytest.mark.parametrize(("visible", "shows"), [("all", True), ("top", False)])
def test_buried_discards_show_unless_the_rules_hide_them(name, visible, shows):
    def seen(buried):
        seats = {1: {"discards": [[buried, 5]]}}
        return encode(position(hand=[1], seats=seats, visible_discards=visible).view(0), name)

    assert np.array_equal(seen(3), seen(4)) != shows


@pytest.mark.parametrize("name", OBSERVATIONS)
def test_padding_gives_every_table_one_space(name):
    tables = [env(players=n, observation=name, pad_seats=True) for n in range(2, 7)]
    for aec in tables:
        aec.reset(seed=0)
        assert aec.observation_space("player_0") == tables[0].observation_space("player_0")
        assert aec.state() in tables[0].state_space
        padded, plain = aec.last()[0]["observation"], encode(aec.game.view(0), name)
        assert np.array_equal(padded, encode(aec.game.view(0), name, pad_seats=True))
        assert np.array_equal(padded[: len(plain)], plain)
        assert not padded[len(plain) :].any()


def test_a_users_function_is_cast_to_its_space_in_every_interface():
    own = Observation(lambda view: view.build_heights, spaces.Box(0, 12, (4,), np.float32))
    batch, chance = BatchEnv(3, seed=0, observation=own), np.random.default_rng(0)
    step = batch.reset()
    for _ in range(20):
        step = batch.step(eager(step.action_mask, chance))
    aec = env(observation=own)
    aec.reset(options={"position": batch.game(2)})
    view = batch.view(2, step.player[2])
    for seen in (step.observation[2], aec.last()[0]["observation"], encode(view, own)):
        assert seen.dtype == np.float32
        assert tuple(seen) == view.build_heights != (0, 0, 0, 0)


def test_a_users_observation_may_be_a_dict():
    own = Observation(lambda view: {"held": len(view.hand)}, spaces.Dict(held=spaces.Discrete(6)))
    assert BatchEnv(2, observation=own).reset().observation["held"].tolist() == [5, 5]


def test_a_users_function_must_fit_its_space():
    with pytest.raises(SkipBoError, match=r"shape \(5,\), and its space has \(4,\)"):
        encode(Game().view(0), Observation(lambda view: view.hand, spaces.Box(0, 13, (4,))))


@pytest.mark.parametrize(
    ("value", "space", "message"),
    [
        ([0.968], spaces.Box(0, 1, (1,), np.int8), "0.968, .* int8 would turn into 0"),
        ([150], spaces.Box(0, 127, (1,), np.int8), "150, .* int8 would turn into -106"),
        ([1e300], spaces.Box(0, 1, (1,)), "would turn into inf"),
        ([None], spaces.Box(0, 1, (1,)), "only numbers"),
        (2.5, spaces.Discrete(5), "2.5"),
        ([0.5, 1], spaces.MultiBinary(2), "0.5"),
        ([1], spaces.MultiDiscrete([3, 3]), "shape"),
        ({"a": (1, 0.5)}, spaces.Dict(a=spaces.Tuple([spaces.Discrete(2)] * 2)), r"\['a'\]\[1\]"),
        ({"a": 1, "b": 1}, spaces.Dict(a=spaces.Discrete(2)), "keys"),
    ],
)
def test_a_value_that_its_space_would_change_is_refused(value, space, message):
    own = Observation(lambda view: value, space)
    with pytest.raises(SkipBoError, match=message):
        encode(Game().view(0), own)
    with pytest.raises(SkipBoError, match=message):
        BatchEnv(2, observation=own).reset()


def test_a_function_may_reuse_its_array():
    kept = np.zeros(1, np.float32)

    def stock_card(view):
        kept[0] = view.stock_tops[view.seat]
        return {"card": kept}

    own = Observation(stock_card, spaces.Dict(card=spaces.Box(0, 12, (1,))))
    batch = BatchEnv(8, seed=0, observation=own)
    cards = batch.reset().observation["card"][:, 0].tolist()
    assert cards == [batch.view(row, 0).stock_tops[0] for row in range(8)]


@each_rule_set
def test_the_all_seeing_state_holds_every_hidden_card(rules):
    def listed(values):
        return [value - 1 for value in values if value]

    for game in list(positions(rules, every=13))[:-1]:
        batch, truth = BatchEnv(1, rules=rules), game.to_dict()
        batch.reset(games=[game])
        assert batch.state()[0] in batch.state_space
        values = iter(batch.state()[0].tolist())
        table = take(values, all_seeing.TABLE_FIELDS)
        piles = [pile[::-1] for seat in truth["seats"] for pile in seat["discards"]]
        assert listed(table["draw"]) == truth["draw"][::-1]
        assert listed(table["discards"]) == [card for pile in piles for card in pile]
        for seat in truth["seats"]:
            hidden = take(values, all_seeing.SEAT_FIELDS)
            assert hidden["hand"] == counts(seat["hand"])
            assert listed(hidden["stock"]) == seat["stock"][-2::-1]
        truth["rules"]["visible_discards"] = "all"
        assert list(values) == encode(Game.from_dict(truth).view(0)).tolist()
