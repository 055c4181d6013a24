"""A policy with memory that imitates the champion:  python recurrent_policy.py [STEPS] [GAMES]

It reads the tokens of `history`, and sorts them by card. The numbers 1 to 12 form a ring, and all
share the same weights, so what it learns about 3s holds for 9s too. Each number has its own memory.
It is for two players and the Skip-Bo deck.
"""

import sys
import time

import numpy as np
import torch
from torch import nn

import skipbo_agents
from skipbo_env import BatchEnv

GAMES, UNROLL, WIDTH, RATE = 64, 4, 24, 8e-3
STOCK, HAND, BUILD, DISCARD, MOVE = 5, 8, 9, 10, 12  # kinds of token
NO_CARD, PLACES = 15, 13
RING = (torch.arange(12)[:, None] + torch.arange(12)) % 12  # each number, and those after it


def read(tokens):
    """Counts by card and place, what each build pile needs, and each own pile's top two cards."""
    games, rows = tokens[:, :, 0].nonzero(as_tuple=True)
    kind, seat, pile, position, card, count = tokens[games, rows].long().T
    counts = torch.zeros(len(tokens), 16, PLACES)
    for shown, place in (
        (kind == HAND, 0 * seat),
        (kind == STOCK, 1 + seat),
        (kind == DISCARD, 3 + 3 * seat + position.clamp(max=2)),
        ((kind == MOVE) & (position < 6), 9 + seat),
    ):
        counts.index_put_((games[shown], card[shown], place[shown]), torch.ones(1), accumulate=True)
    needs = torch.ones(len(tokens), 4, dtype=torch.long)
    top = (kind == BUILD) & (position == 0)
    needs[games[top], pile[top]] += count[top]
    counts[:, :, 11].scatter_add_(1, needs, torch.ones(needs.shape))
    counts[:, 0, 12] = counts[:, :, 0].sum(1) / 2  # the size of the hand
    piles = torch.full((len(tokens), 4, 2), NO_CARD)
    own = (kind == DISCARD) & (seat == 0) & (position < 2)
    piles[games[own], pile[own], position[own]] = card[own]
    return counts.sqrt(), needs, piles


def describe(games, actions, needs, piles):
    """For each action: its kind, the number that it moves, and the card that it covers or frees."""
    source, pile, is_play = actions // 4, actions % 4, actions < 48
    from_pile, taken = is_play & (source >= 3), piles[games, (source - 3) % 4]
    kind = torch.where(from_pile, 3 + (taken[:, 0] == 0), source.clamp(max=5))
    number = torch.where(is_play, needs[games, pile], source - 12)
    other = torch.where(is_play, taken[:, 1].where(from_pile, NO_CARD), piles[games, pile, 0])
    return kind, number, other


class RecurrentAgent(nn.Module):
    observation = "history"

    def __init__(self) -> None:
        super().__init__()
        self.first, self.wilds = nn.Linear(12 * PLACES, WIDTH), nn.Linear(PLACES, WIDTH)
        self.second, self.memory = nn.Linear(12 * WIDTH, WIDTH), nn.GRUCell(WIDTH, WIDTH)
        self.roles, self.score = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(WIDTH, 1)
        self.kinds, self.steps = nn.Embedding(6, WIDTH), nn.Embedding(15, WIDTH)

    def forward(self, tokens, masks, state):
        """The actions' logits, and the next state."""
        counts, needs, piles = read(torch.as_tensor(tokens))
        wilds = self.wilds(counts[:, :1])
        numbers = (self.first(counts[:, 1:13][:, RING].flatten(2)) + wilds).relu()
        numbers = numbers + self.second(numbers[:, RING].flatten(2)).relu()
        state = self.memory(numbers.flatten(0, 1), state.flatten(0, 1)).view(state.shape)
        cards = torch.cat([wilds, numbers + state, numbers.mean(1, True).expand(-1, 3, -1)], 1)
        as_moved, as_other = self.roles(cards).chunk(2, dim=2)

        games, actions = torch.as_tensor(masks).nonzero(as_tuple=True)
        kind, number, other = describe(games, actions, needs, piles)
        step = ((other - number) % 12).where(other != 0, 12).where(other != NO_CARD, 13)
        hidden = as_moved[games, number] + as_other[games, other]
        hidden = hidden + self.kinds(kind) + self.steps(step.where(number != 0, 14))
        scores = self.score(hidden.relu()).squeeze(1)
        return torch.full(masks.shape, -1e8).index_put((games, actions), scores), state

    def initial_state(self, count):
        return np.zeros((count, 12, WIDTH), np.float32)

    @torch.no_grad()
    def act_batch(self, observations, masks, state):
        """The arena keeps a row of the state for each seat of each game."""
        logits, state = self(observations, masks, torch.as_tensor(state))
        return logits.argmax(1).numpy(), state.numpy()


def train(steps: int) -> RecurrentAgent:
    """The pupil makes ever more of the moves itself, so it learns to mend its own mistakes."""
    torch.manual_seed(0)
    agent, champion = RecurrentAgent(), skipbo_agents.load("champion")
    optimizer, random = torch.optim.Adam(agent.parameters(), RATE), np.random.default_rng(0)
    batch = BatchEnv(GAMES, seed=0, observation="history")
    step, memories = batch.reset(), torch.zeros(GAMES, 2, 12, WIDTH)  # by game and seat
    for done in range(0, steps, GAMES * UNROLL):
        loss, memories = 0, memories.detach()
        for _ in range(UNROLL):
            advice, movers = (
                champion.advise(batch),
                (torch.arange(GAMES), torch.tensor(step.player)),
            )
            logits, state = agent(step.observation, step.action_mask, memories[movers])
            loss += nn.functional.cross_entropy(logits, torch.from_numpy(advice)) / UNROLL
            own = random.random(GAMES) < done / steps
            step = batch.step(np.where(own, logits.argmax(1).numpy(), advice))
            goes_on = torch.tensor(~(step.terminated | step.truncated))
            memories = memories.index_put(movers, state) * goes_on[:, None, None, None]
        optimizer.param_groups[0]["lr"] = RATE * (1 - done / steps)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(agent.parameters(), 1.0)
        optimizer.step()
        print(f"\r{done + GAMES * UNROLL:,} of {steps:,} steps", end="", file=sys.stderr)
    print(file=sys.stderr)
    return agent


def main(steps: int = 300_000, games: int = 1000) -> None:
    torch.set_num_threads(1)
    agent = train(steps)
    print(f"Trained in {time.process_time() / 60:.1f} CPU-minutes")
    print(skipbo_agents.evaluate([agent, "greedy"], games=games, seed=1))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
