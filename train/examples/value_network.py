"""A value network that learns by self-play, on `turns`:  python value_network.py [ROUNDS]

`turns` lists every way to play a turn, so the network needs no policy: it only judges the table
after each way. Its value is how many more stock cards the player will soon play than the opponent.
That is a much less noisy thing to learn than who wins. The method is TD(0), for two players.
"""

import sys
import time

import numpy as np
import torch
from torch import nn

import skipbo_agents
from skipbo_env import GameBatch, View

GAMES, MEMORY, MINIBATCH = 64, 256, 256  # games at once; their steps kept; examples in an update
GAMMA, WIN, NOISE, RATE = 0.9, 5.0, 0.03, 1e-3


class ValueAgent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.width = GameBatch.deal(1).observe("planes").shape[1]
        self.layers = nn.Sequential(
            nn.Linear(self.width, 128), nn.ReLU(), nn.Linear(128, 32), nn.ReLU(), nn.Linear(32, 1)
        )
        self.planned = []

    def forward(self, planes):
        """Counts stop at 2, so that the sizes of the piles don't drown out the cards."""
        return self.layers(planes.clamp(max=2).float()).squeeze(1)

    @torch.no_grad()
    def scores(self, games, turns, planes):
        """For each option: the stock cards that it plays, and what the mover may expect then."""
        future = torch.cat([self(part) for part in planes.split(1024)]).numpy()
        won = turns.returns("win")[np.arange(len(turns)), games.player[turns.row]]
        return turns.stock_cards + np.where(turns.ends_round, WIN * won, future)

    def reset(self, seed: int) -> None:
        self.planned = []

    def act(self, view: View):
        """For the arena. No hidden card affects `turns`, so any sampled world will do."""
        if not self.planned:
            games = view.sample_games(1, seed=0)
            turns = skipbo_agents.turns(games)
            scores = self.scores(games, turns, torch.from_numpy(turns.observe("planes")))
            self.planned = list(turns.moves(scores.argmax()))
        return self.planned.pop(0)


def self_play(agent, random):
    """Yield, for ever, tables with the values that they should have had, and the rounds ended."""
    games = GameBatch.deal(GAMES, seed=int(random.integers(2**63)))
    before, mover, goes_on = None, None, None
    while True:
        turns = skipbo_agents.turns(games)
        planes = torch.from_numpy(turns.observe("planes"))
        scores = agent.scores(games, turns, planes)
        if before is not None:
            # A table is worth the best option that follows it, or its negative if that is the
            # opponent's. After a stock card or a new hand, the same player goes on.
            sign = np.where(games.player == mover, 1, -GAMMA)
            targets = torch.tensor(sign * scores[turns.best(scores)], dtype=torch.float32)
            yield before[goes_on], targets[goes_on], GAMES - goes_on.sum()
        chosen = turns.best(scores + random.normal(0, NOISE, len(turns)))
        before, mover = planes[chosen], games.player
        turns.play(chosen)
        goes_on = ~games.is_over
        if not goes_on.all():
            seed = int(random.integers(2**63))
            games[~goes_on] = GameBatch.deal(GAMES - goes_on.sum(), seed=seed)


def train(rounds: int, seed: int = 0) -> ValueAgent:
    torch.manual_seed(seed)
    agent, random = ValueAgent(), np.random.default_rng(seed)
    optimizer = torch.optim.Adam(agent.parameters(), RATE)
    tables = torch.zeros(GAMES * MEMORY, agent.width, dtype=torch.int8)
    targets, stored, played = torch.zeros(len(tables)), 0, 0
    for new_tables, new_targets, ended in self_play(agent, random):
        places = torch.arange(stored, stored + len(new_tables)) % len(tables)
        tables[places], targets[places] = new_tables, new_targets
        stored, played = stored + len(places), played + ended
        if played >= rounds:
            break
        optimizer.param_groups[0]["lr"] = RATE * (1 - played / rounds)
        rows = torch.randint(min(stored, len(tables)), (MINIBATCH,))
        loss = nn.functional.smooth_l1_loss(agent(tables[rows]), targets[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if ended:
            print(f"\r{played:,} of {rounds:,} rounds", end="", file=sys.stderr)
    print(file=sys.stderr)
    return agent


def main(rounds: int = 3000, games: int = 1000) -> None:
    torch.set_num_threads(1)
    agent = train(rounds)
    print(f"Trained in {time.process_time() / 60:.1f} CPU-minutes")
    print(skipbo_agents.evaluate([agent, "greedy"], games=games, seed=1))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
