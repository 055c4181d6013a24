"""Self-play with TorchRL's PPO on the AEC environment. One network plays both seats.

    pip install torchrl
    python torchrl_ppo.py --games 30

TorchRL's wrapper reports every seat at every step, whoever moves. `own_moves` cuts that into one
trajectory a seat, and credits each move with all that the seat was paid until its next.
"""

import argparse

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.envs import MarlGroupMapType, PettingZooWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import skipbo_agents
import skipbo_env


class RowScorer(torch.nn.Module):
    """The `moves` observation has a row for each action, and a last one for the position."""

    def __init__(self, space, rows):
        super().__init__()
        self.scale, self.rows = torch.tensor(space.high[0]).clamp(min=1), rows
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(space.shape[1], 32), torch.nn.ReLU(), torch.nn.Linear(32, 1)
        )

    def forward(self, observation):
        return self.layers(observation[..., self.rows, :] / self.scale).squeeze(-1)


def make_actor(space):
    scores = TensorDictModule(RowScorer(space, slice(-1)), ["observation"], ["logits"])
    return ProbabilisticActor(
        scores,
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        default_interaction_type="random",
        return_log_prob=True,
    )


def wrap(aec, seed):
    together = MarlGroupMapType.ALL_IN_ONE_GROUP
    return PettingZooWrapper(aec, use_mask=True, group_map=together, seed=seed)


def play(env, actor):
    """One game, as steps by seats. Only the mover's action counts."""

    def policy(tensordict):
        seats = tensordict["agents"]
        inputs = seats.select("action_mask").set("observation", seats["observation", "observation"])
        seats.update(actor(inputs).select("action", "action_log_prob"))
        return tensordict

    with torch.no_grad():
        return env.rollout(max_steps=10**5, policy=policy)


def own_moves(game, seat):
    before, after = game["agents"][:, seat], game["next", "agents"][:, seat]
    moved = before["mask"].nonzero().squeeze(1)
    ends = torch.cat([moved[1:], torch.tensor([len(game)])])  # the seat's next move, or the end
    moves, outcomes = before[moved], after[ends - 1]
    moves = moves.select("action", "action_log_prob", "action_mask")
    moves["observation"] = before["observation", "observation"][moved]
    moves["next"] = outcomes.select("done", "terminated")
    moves["next", "observation"] = outcomes["observation", "observation"]
    paid = [after["reward"][start:end].sum(0) for start, end in zip(moved, ends, strict=True)]
    moves["next", "reward"] = torch.stack(paid)
    return moves


def train(games, seed=0):
    """Return the trained agent, a function of the view."""
    torch.manual_seed(seed)
    aec = skipbo_env.env(observation="moves", reward="progress")
    env, space = wrap(aec, seed), aec.observation_space("player_0")["observation"]
    actor = make_actor(space)
    critic = ValueOperator(RowScorer(space, slice(-1, None)), in_keys=["observation"])
    add_advantages = GAE(gamma=0.9, lmbda=0.8, value_network=critic)
    ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.01, normalize_advantage=True)
    optimiser = torch.optim.Adam(ppo.parameters(), lr=2e-2)
    for number in range(games):
        game = play(env, actor)
        moves = torch.cat([own_moves(game, seat) for seat in range(aec.max_num_agents)])
        # A stock card becomes worth 1. Unclipped, the win would drown a whole game's advantages.
        moves["next", "reward"].mul_(aec.rules.stock_size).clamp_(-3, 3)
        with torch.no_grad():
            add_advantages(moves)
        for _ in range(3):
            for part in torch.randperm(len(moves)).chunk(4):
                losses = ppo(moves[part])
                optimiser.zero_grad()
                sum(
                    losses[f"loss_{name}"] for name in ("objective", "critic", "entropy")
                ).backward()
                optimiser.step()
        print(f"game {number + 1} of {games}: {aec.game.ending} after {aec.game.turn} turns")

    def agent(view):
        step = TensorDict(observation=skipbo_env.encode(view, "moves"))
        logits = actor.get_dist_params(step.set("action_mask", view.action_mask == 1))["logits"]
        return max(view.legal_actions, key=logits.tolist().__getitem__)

    return agent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train with TorchRL, then play greedy.")
    parser.add_argument("--games", type=int, default=30, help="how many games to train on")
    agent = train(parser.parse_args().games)
    print(skipbo_agents.evaluate([agent, "greedy"], games=100, seed=10**6))
