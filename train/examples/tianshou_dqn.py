"""Self-play with Tianshou's DQN on the AEC environment. One network plays both seats.

    pip install tianshou
    python tianshou_dqn.py --games 30

Tianshou's multi-agent collector drops a reward that is paid on another seat's move, such as the
loser's -1. So this loop fills the replay buffer itself: a seat's transition runs from one of its
moves to its next, and `last()` gives all that it was paid in between.
"""

import argparse

import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, VectorReplayBuffer
from tianshou.utils.torch_utils import policy_within_training_step

import skipbo_agents
import skipbo_env


class MoveScorer(torch.nn.Module):
    """The `moves` observation has a row for each action. One small network scores each row."""

    def __init__(self, space):
        super().__init__()
        self.scale = torch.tensor(space.high[0]).clamp(min=1)
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(space.shape[1], 32), torch.nn.ReLU(), torch.nn.Linear(32, 1)
        )

    def forward(self, obs, state=None, info=None):
        rows = torch.as_tensor(obs)[:, :-1]  # the last row is the position, not an action
        return self.layers(rows / self.scale).squeeze(-1), state


def as_batch(observation, mask):
    return Batch(obs=observation[None], mask=mask[None].astype(bool))


def choose(policy, seen):
    batch = Batch(obs=seen, info={})
    with torch.no_grad():
        return policy.add_exploration_noise(policy(batch).act, batch)


def transitions(env, policy, seed):
    """Play one game, and yield each seat's transitions with its number."""
    env.reset(seed=seed)
    waiting = {}  # by seat: its last move, whose outcome shows only when it is selected again
    for agent in env.agent_iter():
        seat = env.possible_agents.index(agent)
        observation, reward, terminated, truncated, _ = env.last()
        seen = as_batch(observation["observation"], observation["action_mask"])
        if seat in waiting:
            outcome = {"rew": [reward], "terminated": [terminated], "truncated": [truncated]}
            yield seat, Batch(**waiting[seat], **outcome, obs_next=seen)
        if terminated or truncated:
            env.step(None)
        else:
            waiting[seat] = {"obs": seen, "act": choose(policy, seen)}
            env.step(waiting[seat]["act"][0])


def make_policy(env):
    model = MoveScorer(env.observation_space("player_0")["observation"])
    actions = env.action_space("player_0")
    return DiscreteQLearningPolicy(model=model, action_space=actions, eps_training=0.05)


def train(games, seed=0):
    """Return the trained agent, a function of the view."""
    torch.manual_seed(seed)
    np.random.seed(seed)
    env = skipbo_env.env(observation="moves", reward="progress")
    policy = make_policy(env)
    dqn = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=3e-3),
        gamma=0.9,
        n_step_return_horizon=5,
        target_update_freq=100,
        huber_loss_delta=1.0,
    )
    buffer = VectorReplayBuffer(10_000, buffer_num=env.max_num_agents)  # a part for each seat
    with policy_within_training_step(policy):
        for game in range(games):
            for seat, transition in transitions(env, policy, seed=seed * games + game):
                transition.rew *= env.rules.stock_size  # so that a stock card is worth 1
                buffer.add(transition, buffer_ids=[seat])
            losses = [dqn.update(buffer, sample_size=64).loss for _ in range(30)]
            print(f"game {game + 1} of {games}: loss {np.mean(losses):.3f}")

    def agent(view):
        return choose(policy, as_batch(skipbo_env.encode(view, "moves"), view.action_mask))[0]

    return agent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train with Tianshou, then play greedy.")
    parser.add_argument("--games", type=int, default=30, help="how many games to train on")
    agent = train(parser.parse_args().games)
    print(skipbo_agents.evaluate([agent, "greedy"], games=100, seed=10**6))
