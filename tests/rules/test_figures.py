"""Averages from a separate implementation of the rules, with `greedy` in every seat."""

import random
from statistics import mean

import pytest

import skipbo_agents
from skipbo_env import BatchEnv, Game, GameBatch, Rules

GAMES = 3000


@pytest.mark.parametrize(
    ("rules", "actions", "turns", "blocked"),
    [
        (Rules(2, "skipbo", 30), 270, 78, (0, 0.005)),
        (Rules(4, "skipbo", 30), 371, 89, (0.01, 0.02)),
        (Rules(6, "skipbo", 15), 212, 50, (0, 0.005)),
        (Rules(4, "skipbo", 15, partners=True), 177, 42, (0, 0.005)),
        (Rules(2, "two_decks", 20), 170, 49, (0, 0.005)),
        (Rules(2, "three_decks", 30), 374, 125, (0, 0.01)),
        (Rules(hand_size=3), 286, 93, (0, 0.005)),
        (Rules(build_piles=3), 295, 92, (0, 0.005)),
        (Rules(discard_piles=2), 268, 85, (0, 0.005)),
        (Rules(numbers=10, stock_size=10), 72, 23.5, (0, 0.005)),
        (Rules(head_start=(10, 0)), 207, 63, (0, 0.005)),
        (Rules.preset("spite_and_malice"), 197, 62, (0, 0.01)),
        (Rules.preset("mini"), 38, 11.3, (0, 0.005)),
    ],
)
def test_greedy_rounds_last_as_long_as_they_should(rules, actions, turns, blocked):
    greedy = skipbo_agents.load("greedy")
    games = list(greedy.rollout(GameBatch([Game(rules, seed) for seed in range(GAMES)])))
    assert mean(game.turn for game in games) == pytest.approx(turns, rel=0.04)
    assert blocked[0] <= mean(game.ending == "blocked" for game in games) < blocked[1]
    assert mean_actions(rules, greedy) == pytest.approx(actions, rel=0.04)


def test_a_head_start_of_ten_wins_84_percent():
    games = skipbo_agents.load("greedy").rollout(GameBatch.deal(GAMES, seed=0, head_start=(10, 0)))
    assert (games.returns()[:, 0] > 0).mean() == pytest.approx(0.84, rel=0.04)


def mean_actions(rules, agent, games=1000):
    """Over each table's first round only: counting restarts would favour the short ones."""
    batch, lengths, steps = BatchEnv(games, seed=0, rules=rules), {}, 0
    batch.reset()
    while len(lengths) < games:
        step, steps = batch.step(agent.advise(batch)), steps + 1
        for table in (step.terminated | step.truncated).nonzero()[0]:
            lengths.setdefault(table, steps)
    return mean(lengths.values())


def test_random_players_bury_the_deck_and_block_the_round():
    chance, lengths = random.Random(0), []
    for seed in range(300):
        game, actions = Game(seed=seed), 0
        while not game.is_over:
            game.step(chance.choice(game.legal_actions()))
            actions += 1
        assert game.ending == "blocked"
        lengths.append(actions)
    assert mean(lengths) == pytest.approx(122, rel=0.04)
