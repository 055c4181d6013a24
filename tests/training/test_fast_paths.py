"""The compiled actor and the packed buffer give what torch and SB3 would."""

import copy

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback

from skipbo_train import PPO_DEFAULTS, MovePolicy, make_vec_env
from skipbo_train.ppo import compiled_actor

SMALL = {**PPO_DEFAULTS, "n_steps": 6, "batch_size": 16, "n_epochs": 2, "seed": 0}


def both_ways(units=32):
    """A policy, its copy that a hook keeps in torch, and positions with masks of every kind."""
    vec = make_vec_env(48, seed=0, players=4, partners=True)
    policy = MaskablePPO(MovePolicy, vec, policy_kwargs={"net_arch": [units]}, **SMALL).policy
    for parameter in policy.actor.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    plain = copy.deepcopy(policy)
    plain.actor[0].register_forward_hook(lambda *_: None)
    assert (compiled_actor.fits(policy.actor), compiled_actor.fits(plain.actor)) == (True, False)
    vec.reset()
    for _ in range(20):
        seen = vec.step(vec.action_masks().argmax(axis=1))[0]
    masks = vec.action_masks()
    masks[:16] &= np.random.default_rng(0).random((16, 105)) < 0.6
    masks[16], masks[17] = True, False
    return policy, plain, torch.tensor(seen), masks


@pytest.mark.parametrize("deterministic", [True, False])
def test_the_compiled_actor_chooses_as_torch_does(deterministic):
    *policies, seen, masks = both_ways()
    for given in (masks, None):
        results = []
        for policy in policies:
            torch.manual_seed(1)
            with torch.no_grad():
                results.append(policy(seen, deterministic, given))
        torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("units", "twice"), [(32, False), (64, False), (32, True)])
def test_the_compiled_actor_has_torchs_gradients(units, twice):
    *policies, seen, masks = both_ways(units)
    actions = torch.tensor(104 - masks[:, ::-1].argmax(axis=1))  # often equal to an earlier move
    actions[16], weights, results = 0, torch.linspace(-1, 2, 48), []
    for policy in policies:
        _, log_prob, entropy = policy.evaluate_actions(seen, actions, torch.tensor(masks).float())
        loss = (weights * log_prob.exp() + weights.flip(0) * entropy).sum()
        layers = list(policy.actor.parameters())
        slopes = torch.autograd.grad(loss, layers, create_graph=twice)
        if twice:
            slopes = torch.autograd.grad(slopes[0].square().mean(), layers)
        assert slopes[0].abs().max() > 0.1
        results.append((log_prob, entropy, slopes))
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3)


class Doubling(BaseCallback):
    def _on_step(self):
        if self.n_calls == 3:
            self.model.rollout_buffer.observations[:, :, -1] *= 2
        return True


@pytest.mark.parametrize(
    ("policy", "callback"), [(MovePolicy, None), (MovePolicy, Doubling), ("MlpPolicy", None)]
)
def test_the_packed_buffer_trains_as_sb3s_own(policy, callback):
    results = []
    for kind in (SMALL["rollout_buffer_class"], MaskableRolloutBuffer):
        model = MaskablePPO(
            policy, make_vec_env(8, dtype="int8"), **{**SMALL, "rollout_buffer_class": kind}
        )
        model.learn(96, callback and callback())
        stored = torch.tensor(model.rollout_buffer.observations, dtype=torch.int8)
        results.append((model.policy.state_dict(), stored))
    torch.testing.assert_close(*results, atol=0, rtol=0)


def test_a_packed_minibatch_is_a_tensor_like_any_other():
    model = MaskablePPO(MovePolicy, make_vec_env(8), **SMALL).learn(1)
    batches = []
    for _ in range(6):
        np.random.seed(0)
        batches.append(next(model.rollout_buffer.get(16)).observations)
    model.learn(1)  # a later rollout must leave them alone
    expected = batches[0].numpy()
    assert expected.any()
    assert np.array_equal(torch.cat([batches[1]]), expected)
    assert np.array_equal(copy.deepcopy(batches[2]), expected)
    assert np.array_equal(torch.as_tensor(batches[3], dtype=torch.float32), expected)
    assert np.array_equal(torch.from_numpy(np.asarray(batches[4])), expected)
    batches[5] += 1
    torch.testing.assert_close(*map(model.policy.predict_values, (batches[5], batches[1] + 1)))
