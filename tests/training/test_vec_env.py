import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.callbacks import BaseCallback

import skipbo_agents
from skipbo_env import Game, Observation, Rules, SkipBoError, encode
from skipbo_train import PPO_DEFAULTS, MovePolicy, PlanePolicy, make_vec_env


class Watch(BaseCallback):
    """Keeps each finished game, and the rollout as it is before the update."""

    def __init__(self):
        super().__init__()
        self.ends = []

    def _on_step(self):
        for row in self.locals["dones"].nonzero()[0]:
            self.ends.append((self.n_calls - 1, row, self.locals["infos"][row]))
        return True

    def _on_rollout_end(self):
        self.returns, policy = self.model.rollout_buffer.returns.copy(), self.model.policy
        finals = np.array([info["terminal_observation"] for *_, info in self.ends])
        self.final_values = policy.predict_values(torch.tensor(finals))[:, 0].tolist()


def rollout(**options):
    vec = make_vec_env(16, reward="win", **options)
    settings = {**PPO_DEFAULTS, "n_steps": 32, "batch_size": 512, "gamma": 0.9}
    model, watch = MaskablePPO(MovePolicy, vec, seed=0, **settings), Watch()
    torch.nn.init.constant_(model.policy.critic[-1].bias, 0.5)
    model.learn(1, watch)
    return watch


def first_legal(vec):
    return get_action_masks(vec).argmax(axis=1)


def test_a_losers_last_action_is_credited_with_the_loss():
    watch = rollout(stock_size=1)
    assert {info["is_success"] for *_, info in watch.ends} == {True, False}
    for step, row, info in watch.ends:
        assert watch.returns[step, row] == pytest.approx(1 if info["is_success"] else -1)


def test_a_game_that_is_cut_off_is_bootstrapped():
    watch = rollout(max_turns=6)
    assert len(watch.ends) > 16
    for (step, row, info), value in zip(watch.ends, watch.final_values, strict=True):
        assert info["TimeLimit.truncated"]
        assert abs(value) > 0.1
        assert watch.returns[step, row] == pytest.approx(0.9 * value, abs=1e-5)


def test_a_seed_repeats_the_games_and_later_steps_leave_arrays_alone():
    def run(seed):
        vec = make_vec_env(8, stock_size=2)
        vec.seed(seed)
        seen = [vec.reset()]
        copies = [seen[0].copy()]
        for _ in range(30):
            seen.append(vec.step(first_legal(vec))[0])
            copies.append(seen[-1].copy())
        assert np.array_equal(seen, copies)
        return np.array(seen)

    assert np.array_equal(run(1), run(1))
    assert not np.array_equal(run(1), run(2))


def test_an_own_reward_sees_the_views_around_each_step():
    def win(before, after):
        assert before.seat == before.current_player == after.seat
        return 0 if not after.winners else 1 if after.seat in after.winners else -1

    ours, own = (make_vec_env(8, reward=one, seed=0, stock_size=1) for one in ("win", win))
    ours.reset(), own.reset()
    rewards = [[vec.step(first_legal(vec))[1] for _ in range(30)] for vec in (ours, own)]
    assert np.array_equal(*rewards)
    assert {-1, 1} <= set(np.ravel(rewards))


def test_a_reward_that_is_no_number_is_refused():
    vec = make_vec_env(2, reward=lambda before, after: None)
    vec.reset()
    with pytest.raises(SkipBoError, match="finite number, not None"):
        vec.step(first_legal(vec))


def test_sb3_evaluates_on_it_with_no_wrapper(recwarn):
    vec = make_vec_env(4, reward="win", stock_size=2)
    model = MaskablePPO(MovePolicy, vec, seed=0)
    returns, lengths = evaluate_policy(model, vec, 8, return_episode_rewards=True)
    assert len(lengths) == 8
    assert set(returns) <= {-1, 0, 1}
    assert not recwarn


def test_move_policy_names_the_observation_that_it_needs():
    with pytest.raises(SkipBoError, match="observation='moves'"):
        MaskablePPO(MovePolicy, make_vec_env(2, observation="planes"))


def test_move_policy_agrees_with_sb3s_own_distribution():
    vec = make_vec_env(32, seed=0)
    policy = MaskablePPO(MovePolicy, vec, n_steps=2, seed=0).policy
    torch.nn.init.normal_(policy.actor[-1].weight)
    seen, masks = torch.tensor(vec.reset()), get_action_masks(vec)
    actions, _, sampled = policy(seen, action_masks=masks)
    _, log_prob, entropy = policy.evaluate_actions(seen, actions, torch.tensor(masks).float())
    distribution = policy.get_distribution(seen, masks)
    assert masks[range(32), actions].all()
    torch.testing.assert_close(log_prob, sampled)
    torch.testing.assert_close(log_prob, distribution.log_prob(actions))
    torch.testing.assert_close(entropy, distribution.entropy())
    draws = policy(seen[:1].expand(2000, -1, -1), action_masks=masks[[0] * 2000])[0]
    shares = draws.bincount(minlength=105) / 2000
    torch.testing.assert_close(shares, distribution.distribution.probs[0], atol=0.04, rtol=0)
    last_legal = torch.tensor(104 - masks[:, ::-1].argmax(axis=1))  # equal to an earlier move
    assert policy.evaluate_actions(seen, last_legal)[1].min() > -20


@pytest.mark.parametrize(
    ("policy", "options"),
    [
        (MovePolicy, {"observation": "moves"}),
        ("MlpPolicy", {"observation": "planes"}),
        ("MlpPolicy", {"observation": "planes", "pad_seats": True}),
        ("MlpPolicy", {"observation": "cards"}),
    ],
)
def test_a_users_model_is_an_agent_live_or_from_its_zip(tmp_path, policy, options):
    vec = make_vec_env(4, seed=0, **options)
    model = MaskablePPO(policy, vec, seed=0, **{**PPO_DEFAULTS, "n_steps": 2, "batch_size": 8})
    model.learn(1).save(tmp_path / "model")
    seen, batch = vec.reset(), vec.batch
    expected = model.predict(seen, action_masks=get_action_masks(vec), deterministic=True)[0]
    for agent in (skipbo_agents.as_agent(model), skipbo_agents.load(tmp_path / "model.zip")):
        chosen = [agent.act(batch.game(game).view(batch.seats[game])) for game in range(4)]
        assert chosen == expected.tolist()


def test_a_zip_plays_sampled_moves_as_its_policy_would(tmp_path):
    model = MaskablePPO("MlpPolicy", make_vec_env(2, observation="planes"), n_steps=2, batch_size=4)
    torch.nn.init.normal_(model.policy.action_net.bias)
    model.save(tmp_path / "model")
    agent, view = skipbo_agents.load(f"{tmp_path / 'model.zip'}(sample=True)"), Game(seed=0).view(0)
    seen, masks = encode(view)[None], view.action_mask[None]
    odds = model.policy.get_distribution(torch.tensor(seen), masks != 0).distribution.probs[0]
    draws = []
    for _ in range(2):
        agent.reset(5)
        draws.append(agent.act_batch(seen.repeat(2000, 0), masks.repeat(2000, 0)))
    assert np.array_equal(*draws)
    assert np.bincount(draws[0], minlength=105) / 2000 == pytest.approx(odds.data, abs=0.04)


def test_a_plane_policy_plays_at_any_table_live_or_from_its_zip(tmp_path):
    model = MaskablePPO(PlanePolicy, make_vec_env(2, observation="planes"), n_steps=2, batch_size=4)
    model.save(tmp_path / "model")
    view = Game(Rules(5), seed=0).view(0)
    for given in (model, tmp_path / "model.zip", f"{tmp_path / 'model.zip'}(sample=True)"):
        assert skipbo_agents.as_agent(given).act(view) in view.legal_actions


def test_a_model_for_another_table_says_so():
    model = MaskablePPO("MlpPolicy", make_vec_env(2, observation="planes"), n_steps=2, batch_size=4)
    with pytest.raises(SkipBoError, match="another number of players"):
        skipbo_agents.evaluate([model, "greedy"], games=3, rules=Rules(3), debug=True)


def test_a_damaged_zip_gets_a_clear_error(tmp_path):
    (tmp_path / "model.zip").write_bytes(b"not a zip")
    with pytest.raises(SkipBoError, match="can't be loaded as a MaskablePPO model"):
        skipbo_agents.load(tmp_path / "model.zip")


@pytest.mark.parametrize(("kind", "observation"), [(MovePolicy, "moves"), (PlanePolicy, "planes")])
def test_our_policies_are_agents_bare_or_compiled(kind, observation, tmp_path):
    model = MaskablePPO(kind, make_vec_env(2, observation=observation), n_steps=2, batch_size=4)

    def moves_of(agent):
        agent = skipbo_agents.as_agent(agent)
        return [agent.act(Game(seed=seed).view(0)) for seed in range(8)]

    expected = moves_of(model)
    assert moves_of(model.policy) == expected
    model.policy = torch.compile(model.policy, backend="eager")
    model.save(tmp_path / "model")
    assert moves_of(model) == moves_of(model.policy) == moves_of(tmp_path / "model.zip") == expected


def test_another_bare_policy_asks_for_its_model():
    model = MaskablePPO("MlpPolicy", make_vec_env(2, observation="planes"), n_steps=2, batch_size=4)
    with pytest.raises(SkipBoError, match="pass its model"):
        skipbo_agents.as_agent(model.policy)


def test_a_users_observation_is_kept_as_it_is_or_refused():
    def first_seen(value, kind):
        own = Observation(lambda view: np.array([value]), Box(0, 99, (1,), kind))
        return make_vec_env(2, observation=own).reset()

    assert first_seen(0.1, np.float64).tolist() == [[0.1]] * 2
    with pytest.raises(SkipBoError, match="150"):
        first_seen(150, np.int8)
