"""Masked PPO in one file, on BatchEnv, playing every seat:  python own_loop.py [STEPS]

A turn has many actions, and a seat is also paid on others' moves. So each seat gets a trajectory
of its own: see `advantages`.
"""

import sys

import numpy as np
import torch
from torch import nn

import skipbo_agents
from skipbo_env import BatchEnv, encode

GAMES, HORIZON, MINIBATCH, PLAYERS = 128, 32, 256, 2
GAMMA, LAMBDA, CLIP, ENTROPY, RATE = 0.97, 0.8, 0.2, 0.01, 1e-2


class Agent(nn.Module):
    observation = "moves"  # with act_batch, all that evaluate() needs

    def __init__(self, highs):
        super().__init__()
        self.scale = torch.tensor(np.minimum(highs**-0.5, 3 / highs), dtype=torch.float32)
        self.scale[0] = 0  # that column holds an action's number
        self.actor = nn.Sequential(nn.Linear(len(highs), 32), nn.ReLU(), nn.Linear(32, 1))
        self.critic = nn.Sequential(nn.Linear(len(highs), 64), nn.ReLU(), nn.Linear(64, 1))

    def log_probs(self, observations, masks):
        """Row `a` describes action `a`. Only the legal rows go through the network."""
        legal = masks.nonzero(as_tuple=True)
        scores = self.actor(observations[legal] * self.scale).squeeze(1)
        return torch.full(masks.shape, -1e8).index_put(legal, scores).log_softmax(1)

    def value(self, observations):
        """The last row describes the position itself."""
        return self.critic(observations[..., -1, :] * self.scale).squeeze(-1)

    @torch.no_grad()
    def act_batch(self, observations, masks):
        return self.log_probs(torch.tensor(observations), torch.tensor(masks)).argmax(1).numpy()


def advantages(players, values, rewards, ended, last_values):
    """GAE along each seat's own actions. `rewards` and `last_values` are by seat too."""
    games, result = torch.arange(players.shape[1]), torch.zeros_like(values)
    next_value = last_values.clone()
    next_advantage, unpaid = torch.zeros_like(next_value), torch.zeros_like(next_value)
    for t in reversed(range(len(players))):
        next_value[ended[t]] = next_advantage[ended[t]] = unpaid[ended[t]] = 0
        unpaid += rewards[t]  # it waits for that seat's latest action
        mover = games, players[t]
        surprise = unpaid[mover] + GAMMA * next_value[mover] - values[t]
        result[t] = surprise + GAMMA * LAMBDA * next_advantage[mover]
        next_value[mover], next_advantage[mover], unpaid[mover] = values[t], result[t], 0
    return result


@torch.no_grad()
def collect(agent, batch, step):
    rows = []
    for _ in range(HORIZON):
        seen, masks = torch.from_numpy(step.observation), torch.from_numpy(step.action_mask)
        players, log_probs = torch.from_numpy(step.player), agent.log_probs(seen, masks)
        actions = log_probs.exp().multinomial(1)
        step = batch.step(actions.squeeze(1).numpy())
        rewards, ended = torch.tensor(step.rewards), torch.tensor(step.terminated | step.truncated)
        for game in step.truncated.nonzero()[0]:  # cut off, so the future still counts
            final = np.array([step.final_observation(game, seat) for seat in range(PLAYERS)])
            rewards[game] += GAMMA * agent.value(torch.from_numpy(final))
        chosen = log_probs.gather(1, actions)
        rows.append((seen, masks, actions, chosen, players, agent.value(seen), rewards, ended))
    *samples, players, values, rewards, ended = map(torch.stack, zip(*rows, strict=True))
    last = [[encode(batch.view(g, s), "moves") for s in range(PLAYERS)] for g in range(GAMES)]
    gains = advantages(players, values, rewards, ended, agent.value(torch.tensor(np.array(last))))
    return [column.flatten(0, 1) for column in (*samples, gains, gains + values)], step


def update(agent, optimizer, samples):
    for rows in torch.randperm(GAMES * HORIZON).split(MINIBATCH):
        seen, masks, actions, before, gains, returns = (column[rows] for column in samples)
        log_probs = agent.log_probs(seen, masks)
        ratio = (log_probs.gather(1, actions) - before).exp().squeeze(1)
        gains = (gains - gains.mean()) / (gains.std() + 1e-8)
        loss = -torch.min(ratio * gains, ratio.clamp(1 - CLIP, 1 + CLIP) * gains).mean()
        loss += 0.5 * (agent.value(seen) - returns).square().mean()
        loss += ENTROPY * (log_probs.exp() * log_probs).sum(1).mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
        optimizer.step()


def main(steps):
    torch.manual_seed(0)
    batch = BatchEnv(GAMES, seed=0, observation="moves", reward="progress", players=PLAYERS)
    agent, step = Agent(batch.observation_space.high[0]), batch.reset()
    optimizer = torch.optim.Adam(agent.parameters(), RATE)
    for done in range(0, steps, GAMES * HORIZON):
        optimizer.param_groups[0]["lr"] = RATE * (1 - done / steps)
        samples, step = collect(agent, batch, step)
        update(agent, optimizer, samples)
        print(f"\r{done + GAMES * HORIZON:,} of {steps:,} steps", end="", file=sys.stderr)
    print(file=sys.stderr)
    print(skipbo_agents.evaluate([agent, "greedy"], games=400, seed=1))


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if len(sys.argv) > 1 else 1_000_000)
