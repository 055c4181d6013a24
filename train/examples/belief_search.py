"""Search over sampled worlds, with a network that guesses the opponent's hand.

    python belief_search.py [UPDATES] [GAMES]

The search tries the legal actions in the same worlds, and lets `greedy` play on for a few turns.
It plays against `greedy` twice, on the same deals: in uniform worlds, and in the network's.
"""

import sys

import numpy as np
import torch
from torch import nn

import skipbo_agents
from skipbo_env import GameBatch

WORLDS, PROPOSALS = 16, 128  # worlds for each decision, and the hands that they are picked from
TURNS = 3  # how far to look
TRUST = 0.25  # by how many stock cards an action must beat greedy's
FIRST_OTHER_PLAY, FIRST_DISCARD = 4, 48  # the actions before 4 play the stock card
AT_ONCE = 100  # games
greedy = skipbo_agents.load("greedy")


def opponents_hands(games, movers):
    return torch.from_numpy(games.hands[np.arange(len(games)), 1 - movers]).float()


class Belief(nn.Module):
    """It says of each card how much likelier it is in the opponent's hand than a deal makes it.

    So it only weighs hands that `sample` dealt, and never proposes one that can't be.
    """

    def __init__(self) -> None:
        super().__init__()
        width = GameBatch.deal(1).observe("planes").shape[1]
        self.layers = nn.Sequential(nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, 14))

    def forward(self, games, hands):
        """The log-weights of `hands`, which is by game, proposal and card."""
        planes = torch.from_numpy(games.observe("planes")).clamp(max=2).float()
        return (hands * self.layers(planes)[:, None]).sum(2)


def true_hand_and_others(games, count, random):
    """The opponent's hand as the label, then `count` hands that the mover might deal them."""
    worlds = games.sample(count, seed=int(random.integers(2**63)))
    dealt = opponents_hands(worlds, worlds.player).view(len(games), count, -1)
    return torch.cat([opponents_hands(games, games.player)[:, None], dealt], 1)


def positions(count, random):
    """Batches of greedy's games against itself, for ever."""
    games = GameBatch.deal(count, seed=int(random.integers(2**63)))
    while True:
        for _ in range(7):
            games.step(greedy.advise(games))
        if (over := games.is_over).any():
            games[over] = GameBatch.deal(over.sum(), seed=int(random.integers(2**63)))
        yield games


def train(updates, random):
    """Learn to tell the true hand from dealt ones."""
    belief = Belief()
    optimizer = torch.optim.Adam(belief.parameters(), 3e-3)
    for done, games in zip(range(updates), positions(256, random), strict=False):
        optimizer.param_groups[0]["lr"] = 3e-3 * (1 - done / updates)
        weights = belief(games, true_hand_and_others(games, 15, random))
        optimizer.zero_grad()
        (-weights.log_softmax(1)[:, 0].mean()).backward()
        optimizer.step()
        print(f"\r{done + 1:,} of {updates:,} updates", end="", file=sys.stderr)
    print(file=sys.stderr)
    return belief.requires_grad_(False)


def report_guesses(belief, random):
    """On new games: the share of the true hand's cards that a guessed hand holds."""
    uniform = weighted = cards = 0
    for _, games in zip(range(80), positions(AT_ONCE, random), strict=False):
        hands = true_hand_and_others(games, PROPOSALS, random)
        truth, guesses = hands[:, :1], hands[:, 1:]
        right = torch.minimum(truth, guesses).sum(2)
        uniform += right.mean(1).sum()
        weighted += (right * belief(games, guesses).softmax(1)).sum()
        cards += truth.sum()
    print(
        f"Cards guessed: {uniform / cards:.1%} by uniform deals, {weighted / cards:.1%} by belief"
    )


def sample_worlds(games, belief, random):
    """WORLDS worlds for each game, from what its mover sees."""
    seed = int(random.integers(2**63))
    if belief is None:
        return games.sample(WORLDS, seed)
    proposals = games.sample(PROPOSALS, seed)
    dealt = opponents_hands(proposals, proposals.player).view(len(games), PROPOSALS, -1)
    picked = belief(games, dealt).softmax(1).multinomial(WORLDS, replacement=True).numpy()
    rows = (picked + PROPOSALS * np.arange(len(games))[:, None]).ravel()
    # A hand may be picked twice. Dealing anew around it gives each copy its own stocks.
    return games.sample(WORLDS, seed + 1, hands=proposals.hands[rows])


def play_on(worlds, actions):
    """Make the actions, then greedy's for TURNS turns. Return each first mover's progress."""
    seats, progress = worlds.player, np.zeros(len(worlds))
    rows, turns = np.arange(len(worlds)), np.zeros(len(worlds), int)
    while len(rows):
        movers = worlds.player
        worlds.step(actions)
        turns += worlds.player != movers
        done = worlds.is_over | (turns == TURNS)
        progress[rows[done]] = worlds.returns("progress")[done, seats[rows[done]]]
        worlds, rows, turns = worlds[~done], rows[~done], turns[~done]
        actions = greedy.advise(worlds)
    return progress


def search(games, belief, random):
    """An action for each game. It looks only where there is more to choose than a discard."""
    advice, tried = greedy.advise(games), games.action_mask.astype(bool)
    tried[advice >= FIRST_DISCARD, FIRST_DISCARD:] = False
    open_rows = tried.any(1) & (advice >= FIRST_OTHER_PLAY)
    tried[np.arange(len(games)), advice] = True
    rows, actions = tried[open_rows].nonzero()
    if len(rows) == 0:
        return advice
    worlds = sample_worlds(games[open_rows], belief, random)
    copies = worlds[(WORLDS * rows[:, None] + np.arange(WORLDS)).ravel()]
    progress = play_on(copies, actions.repeat(WORLDS)).reshape(-1, WORLDS).mean(1)
    scores = np.full(tried[open_rows].shape, -np.inf)
    is_advice = actions == advice[open_rows][rows]
    scores[rows, actions] = progress * games.rules.stock_size + TRUST * is_advice
    advice[open_rows] = scores.argmax(1)
    return advice


def wins_against_greedy(count, belief, random):
    """For each deal: 1 if the search won, 0 if it lost. It takes the two seats in turn."""
    deals, wins = GameBatch.deal(count, seed=1), []
    for start in range(0, count, AT_ONCE):
        games = deals[start : start + AT_ONCE]
        seats = np.arange(len(games)) % 2
        while not games.is_over.all():
            actions = greedy.advise(games)
            searching = (games.player == seats) & ~games.is_over
            actions[searching] = search(games[searching], belief, random)
            games.step(actions)
        wins += list(games.returns()[np.arange(len(games)), seats] / 2 + 0.5)
        print(f"\r{len(wins):,} of {count:,} games", end="", file=sys.stderr)
    print(file=sys.stderr)
    return np.array(wins)


def main(updates: int = 4000, games: int = 600) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    belief = train(updates, random)
    report_guesses(belief, random)
    uniform, believed = (wins_against_greedy(games, one, random) for one in (None, belief))
    results = {"Uniform worlds": uniform, "Believed worlds": believed, "Gain": believed - uniform}
    for name, wins in results.items():
        print(f"{name}: {wins.mean():.1%} +- {1.96 * wins.std(ddof=1) / games**0.5:.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
