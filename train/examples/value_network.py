"""A value network that learns by self-play, on `turns`:  python value_network.py [ROUNDS]

`turns` lists every way to play a turn, so the network needs no policy: it only judges the table
after each way, from the champion's `features`. Its value is how many more stock cards the player
will soon play than the opponent. That is a much less noisy thing to learn than who wins. The
method is TD(0), for two players.
"""

import sys
import time

import numpy as np
import torch
from torch import nn

import skipbo_agents
from skipbo_env import GameBatch, View

FEATURES, SLOTS = 6761, 228  # docs/reference.md describes them
GAMES, UNITS = 256, 32  # each step of all the games is one update
GAMMA, WIN, NOISE, RATE, DECAY = 0.9, 2.0, 0.05, 3e-3, 0.3


class ValueAgent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.wide = nn.EmbeddingBag(FEATURES, UNITS, mode="sum")
        nn.init.normal_(self.wide.weight, std=0.02)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(UNITS, 32), nn.ReLU(), nn.Linear(32, 1))
        self.planned = []

    def forward(self, features):
        return self.head(self.wide(torch.from_numpy(features))).squeeze(1)

    @torch.no_grad()
    def scores(self, turns):
        """For each option: the stock cards that it plays, and what the mover may expect then."""

        def judge(options):
            future = self(turns.observe("features", options=options)).numpy()
            played = turns.stock_cards[options]
            return played + np.where(turns.ends_round[options], WIN * (played > 0), future)

        return turns.values(judge)

    def reset(self, seed: int) -> None:
        self.planned = []

    def act(self, view: View):
        """For the arena. No hidden card affects `turns`, so any sampled world will do."""
        if not self.planned:
            turns = skipbo_agents.turns(view.sample_games(1, seed=0))
            self.planned = list(turns.moves(self.scores(turns).argmax()))
        return self.planned.pop(0)


def self_play(agent, random):
    """Yield, for ever, tables with the values that they should have had, and the rounds ended.

    Each seat learns from its own next decision. The opponent's would know nothing of its hand.
    """
    games, rows = GameBatch.deal(GAMES, seed=int(random.integers(2**63))), np.arange(GAMES)
    left = np.zeros((GAMES, 2, SLOTS), np.int32)  # by seat: the table as it last left it
    lost = np.full((GAMES, 2), np.nan)  # the stock cards that the opponent has played since
    while True:
        turns, mover = skipbo_agents.turns(games), games.player
        scores = agent.scores(turns)
        targets = GAMMA * scores[turns.best(scores)] - lost[rows, mover]
        known = ~np.isnan(targets)
        examples = left[rows, mover][known], targets[known]
        chosen = turns.best(scores + random.normal(0, NOISE, len(turns)))
        left[rows, mover], lost[rows, mover] = turns.observe("features", options=chosen), 0
        lost[rows, 1 - mover] += turns.stock_cards[chosen]
        turns.play(chosen)
        over = games.is_over
        if over.any():
            games[over] = GameBatch.deal(over.sum(), seed=int(random.integers(2**63)))
            lost[over] = np.nan
        yield *examples, over.sum()


def train(rounds: int, seed: int = 0) -> ValueAgent:
    torch.manual_seed(seed)
    agent, played = ValueAgent(), 0
    optimizer = torch.optim.AdamW(agent.parameters(), RATE, weight_decay=DECAY, fused=True)
    for tables, targets, ended in self_play(agent, np.random.default_rng(seed)):
        optimizer.param_groups[0]["lr"] = RATE * (1 - played / rounds)
        errors = agent(tables) - torch.from_numpy(targets)
        optimizer.zero_grad()
        (errors.square().sum() / GAMES).backward()
        optimizer.step()
        played += ended
        if played // 100 > (played - ended) // 100:
            print(f"\r{played:,} of {rounds:,} rounds", end="", file=sys.stderr)
        if played >= rounds:
            break
    print(file=sys.stderr)
    return agent


def main(rounds: int = 3000, games: int = 1000, seed: int = 0) -> None:
    torch.set_num_threads(1)
    agent = train(rounds, seed)
    print(f"Trained in {time.process_time():.0f} CPU-seconds")
    print(skipbo_agents.evaluate([agent, "planner"], games=games, seed=1))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
