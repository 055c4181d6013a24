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

GAMES, MEMORY, MINIBATCH = 32, 1024, 512  # games at once; their steps kept; examples in an update
GAMMA, WIN, NOISE, RATE = 0.9, 2.0, 0.01, 4e-3
LIMIT = 128  # options of a turn in self-play; a few hands have many more, and would cost the most
SIZE = GameBatch.deal(1).observe("planes").shape[1]
PLACES, WIDTH = 12, 16  # the counts that `by_card` gives for each card; units for each number
STEPS = (torch.arange(12) - torch.arange(12)[:, None]) % 12  # from one number round to another


def by_card(planes):
    """By row, place and card: how many lie there. docs/reference.md has the layout of planes."""
    seats = planes[:, 83:].reshape(len(planes), 2, -1)
    piles = seats[:, :, 14:238].reshape(-1, 2, 4, 4, 14)  # by seat, pile, depth and card
    counts = np.zeros((len(planes), PLACES, 14), np.int8)
    counts[:, 0], counts[:, 1:3] = planes[:, :14], seats[:, :, :14]  # the hand and the stock cards
    for pile in range(4):
        counts[:, 3, 1:] |= planes[:, 28 + 13 * pile : 41 + 13 * pile]  # what a build pile needs
        counts[:, 4:8] += piles[:, 0, pile]  # own discards: deeper, top, second and third
        counts[:, 8:10] += piles[:, 1, pile, 1:3]  # the opponent's top two
        top, second = piles[:, 0, pile, 1], piles[:, 0, pile, 2]
        counts[:, 10] += top & second  # a card on its like, and on the next number
        counts[:, 11, 1:13] += top[:, 1:13] & np.roll(second[:, 1:13], -1, axis=1)
    return torch.from_numpy(counts).float()


class ValueAgent(nn.Module):
    """After 12 comes 1, so all numbers share their weights, and each table teaches twelve."""

    def __init__(self) -> None:
        super().__init__()
        self.around = nn.Parameter(torch.randn(PLACES, 12, WIDTH) * 0.1)  # by place and distance
        self.own, self.wilds = nn.Linear(PLACES, WIDTH), nn.Linear(PLACES, WIDTH)
        self.layers = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU())
        self.value = nn.Sequential(nn.Linear(WIDTH + PLACES, 32), nn.ReLU(), nn.Linear(32, 1))
        self.planned = []

    def forward(self, planes):
        counts = by_card(planes)
        numbers, wilds = counts[:, :, 1:13].clamp(max=2), counts[:, :, 0]
        around = numbers.flatten(1) @ self.around[:, STEPS].reshape(12 * PLACES, 12 * WIDTH)
        around = around.view(-1, 12, WIDTH) + self.wilds(wilds)[:, None]
        units = torch.cat([around, self.own(numbers.transpose(1, 2))], 2).relu_()
        return self.value(torch.cat([self.layers(units).sum(1) / 4, wilds], 1)).squeeze(1)

    @torch.no_grad()
    def scores(self, games, turns, planes):
        """For each option: the stock cards that it plays, and what the mover may expect then."""
        future = np.concatenate([self(planes[i : i + 1024]) for i in range(0, len(planes), 1024)])
        won = turns.returns("win")[np.arange(len(turns)), games.player[turns.row]]
        return turns.stock_cards + np.where(turns.ends_round, WIN * won, future)

    def reset(self, seed: int) -> None:
        self.planned = []

    def act(self, view: View):
        """For the arena. No hidden card affects `turns`, so any sampled world will do."""
        if not self.planned:
            games = view.sample_games(1, seed=0)
            turns = skipbo_agents.turns(games)
            scores = self.scores(games, turns, turns.observe("planes"))
            self.planned = list(turns.moves(scores.argmax()))
        return self.planned.pop(0)


def self_play(agent, random):
    """Yield, for ever, tables with the values that they should have had, and the rounds ended.

    Each seat learns from its own next decision. The opponent's would know nothing of its hand.
    """
    games, rows = GameBatch.deal(GAMES, seed=int(random.integers(2**63))), np.arange(GAMES)
    left = np.zeros((GAMES, 2, SIZE), np.int8)  # by seat: the table as it last left it
    lost = np.full((GAMES, 2), np.nan)  # the stock cards that the opponent has played since
    while True:
        turns, mover = skipbo_agents.turns(games, limit=LIMIT), games.player
        planes = turns.observe("planes")
        scores = agent.scores(games, turns, planes)
        targets = GAMMA * scores[turns.best(scores)] - lost[rows, mover]
        known = ~np.isnan(targets)
        examples = left[rows, mover][known], targets[known]
        chosen = turns.best(scores + random.normal(0, NOISE, len(turns)))
        left[rows, mover], lost[rows, mover] = planes[chosen], 0
        lost[rows, 1 - mover] += turns.stock_cards[chosen]
        turns.play(chosen)
        over = games.is_over
        if over.any():
            games[over] = GameBatch.deal(over.sum(), seed=int(random.integers(2**63)))
            lost[over] = np.nan
        yield *examples, over.sum()


def train(rounds: int, seed: int = 0) -> ValueAgent:
    torch.manual_seed(seed)
    agent, random = ValueAgent(), np.random.default_rng(seed)
    optimizer = torch.optim.Adam(agent.parameters(), RATE)
    tables = np.zeros((GAMES * MEMORY, SIZE), np.int8)
    targets, stored, played = np.zeros(len(tables), np.float32), 0, 0
    for new_tables, new_targets, ended in self_play(agent, random):
        places = np.arange(stored, stored + len(new_tables)) % len(tables)
        tables[places], targets[places] = new_tables, new_targets
        stored, played = stored + len(places), played + ended
        if played >= rounds:
            break
        optimizer.param_groups[0]["lr"] = RATE * (1 - played / rounds)
        rows = random.integers(np.clip(stored, 1, len(tables)), size=MINIBATCH)
        loss = nn.functional.mse_loss(agent(tables[rows]), torch.from_numpy(targets[rows]))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if played // 50 > (played - ended) // 50:
            print(f"\r{played:,} of {rounds:,} rounds", end="", file=sys.stderr)
    print(file=sys.stderr)
    return agent


def main(rounds: int = 2500, games: int = 1000) -> None:
    torch.set_num_threads(1)
    agent = train(rounds)
    print(f"Trained in {time.process_time() / 60:.1f} CPU-minutes")
    print(skipbo_agents.evaluate([agent, "greedy"], games=games, seed=1))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
