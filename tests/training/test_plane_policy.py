"""`PlanePolicy`, and the network that plays its weights without torch."""

import gymnasium
import numpy as np
import pytest
import torch
from training_helpers import TINY

import skipbo_agents
from skipbo_agents.plane_network.network import PlaneNetwork
from skipbo_agents.weights import read_weights, write_weights
from skipbo_env import Game, GameBatch, Rules, SkipBoError, encode
from skipbo_env.observations import planes
from skipbo_train import PlanePolicy, train

TABLES = [
    Rules(),
    Rules(deck="three_decks"),
    Rules(players=4, partners=True, visible_discards="top"),
    Rules(players=6, deck="two_decks"),
]


def new_policy(space=None, **options):
    """Its weights are large and random, so that every input bears on the scores."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        actions = gymnasium.spaces.Discrete(105)
        policy = PlanePolicy(space or planes.space(6), actions, lambda _: 0, **options)
        for weight in policy.parameters():
            torch.nn.init.normal_(weight, std=0.15)
    return policy.requires_grad_(False)


def in_play(rules, count=40):
    games, greedy = GameBatch.deal(count, seed=0, rules=rules), skipbo_agents.load("greedy")
    for step in range(2 * count):
        games.step(np.where(step < 2 * np.arange(count), greedy.advise(games), -1))
    return games[~games.is_over]


def chances(policy, observations, masks=None):
    return policy.get_distribution(torch.as_tensor(observations), masks).distribution.probs.numpy()


@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_numpy_plays_as_torch_does_at_every_table(rules):
    games, policy = in_play(rules), new_policy(channels=8, cycles=3)
    tensors = {name: value.numpy() for name, value in policy.state_dict().items()}
    scores = PlaneNetwork(tensors, {}).scores(games.observe(), games.action_mask)
    padded = chances(policy, games.observe(pad_seats=True), games.action_mask)
    np.testing.assert_allclose(torch.tensor(scores).softmax(1), padded, atol=1e-5)
    assert not padded[games.action_mask == 0].any()


@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_with_no_mask_it_reads_the_legal_moves_from_the_planes(rules):
    games, policy = in_play(rules), new_policy()
    observations = games.observe(pad_seats=True)
    assert (chances(policy, observations) == chances(policy, observations, games.action_mask)).all()


def test_decks_may_be_mixed_in_one_batch():
    policy, parts = new_policy(), [in_play(rules).observe(pad_seats=True) for rules in TABLES[1:3]]
    apart = np.concatenate([chances(policy, part) for part in parts])
    np.testing.assert_allclose(chances(policy, np.concatenate(parts)), apart, atol=1e-6)


def test_the_order_of_the_discard_piles_does_not_matter():
    game, policy = in_play(Rules())[30], new_policy()
    position = game.to_dict() | {"history": []}
    for seat in position["seats"]:
        seat["discards"].reverse()
    views = [one.view(game.current_player) for one in (game, Game.from_dict(position))]
    before, after = chances(policy, np.stack([encode(view) for view in views]))[:, 48:104]
    assert before.sum() > 0.1
    np.testing.assert_allclose(before.reshape(14, 4), after.reshape(14, 4)[:, ::-1], atol=1e-6)


def test_turning_every_number_round_the_cycle_turns_the_moves_with_it():
    games, policy = in_play(Rules()), new_policy()
    seen = games.observe()
    turned = seen.copy()
    fields = [planes.HAND + 1, planes.UNSEEN + 1, *range(planes.BUILDS, planes.DRAW, 13)]
    for seat in (planes.TABLE_SIZE, planes.TABLE_SIZE + planes.SEAT_SIZE):
        fields += range(seat + 1, seat + planes.DEPTHS, 14)
    for at in fields:
        turned[:, at : at + 12] = np.roll(seen[:, at : at + 12], 5, axis=1)
    expected = chances(policy, seen)
    expected[:, 52:100] = np.roll(expected[:, 52:100], 5 * 4, axis=1)
    np.testing.assert_allclose(chances(policy, turned), expected, atol=1e-5)


def test_sampled_moves_follow_the_distribution_and_equal_moves_share_a_chance():
    game, policy = Game(seed=3), new_policy()
    seen = torch.as_tensor(encode(game.view(0))).expand(4000, -1)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        actions, _, log_probs = policy(seen)
    expected = chances(policy, seen[:1])[0]
    np.testing.assert_allclose(np.bincount(actions, minlength=105) / 4000, expected, atol=0.03)
    # Every pile is empty, so the next pile is as good as the one that was chosen.
    np.testing.assert_allclose(policy.evaluate_actions(seen, actions + 1)[1], log_probs)


def test_what_it_cannot_read_is_refused():
    with pytest.raises(SkipBoError, match="observation='planes'"):
        new_policy(gymnasium.spaces.Box(0, 1, (10,)))
    with pytest.raises(SkipBoError, match="norm_obs=False"):
        chances(new_policy(), encode(Game(seed=0).view(0))[None] / 2)
    with pytest.raises(SkipBoError, match="rows of the planes observation"):
        chances(new_policy(), np.zeros((1, 10), np.int8))


def test_the_recipe_gives_weights_that_play_at_any_table_and_a_damaged_file_is_named(tmp_path):
    run = train("planes", tmp_path / "run", TINY, quiet=True)
    assert isinstance(skipbo_agents.load(run), PlaneNetwork)
    result = skipbo_agents.evaluate([run, "greedy"], 4, rules=Rules(4, "three_decks", 3))
    assert (result.games, result.agents[0].forfeits) == (4, 0)
    tensors, metadata = read_weights(run.folder / "best.safetensors")
    del tensors["cycles.1.weight"]
    write_weights(tmp_path / "cut.safetensors", tensors, metadata)
    with pytest.raises(SkipBoError, match=r"cut\.safetensors"):
        skipbo_agents.load(tmp_path / "cut.safetensors")


def test_a_thinned_deck_is_refused_unless_the_network_was_trained_on_it(tmp_path):
    stages = [{"until": 1, "rules": {"numbers": 8, "build_piles": 2}}]
    agent = skipbo_agents.load(train("planes", tmp_path, TINY | {"stages": stages}).folder)
    agent.check_rules(Rules(numbers=8))
    assert agent.rollout(Game(Rules(build_piles=1, hand_size=2, forced_ones=True), 0)).is_over
    with pytest.raises(SkipBoError, match="ends at 6, and this network was not trained so"):
        agent.check_rules(Rules.preset("mini"))
