"""What the environments' tests share."""

import numpy as np

from skipbo_env import Game, Match, Rules

RULE_SETS = {
    "two": Rules(stock_size=8),
    "tops_only": Rules(players=3, stock_size=5, visible_discards="top"),
    "partners": Rules(players=4, stock_size=4, partners=True, deck="two_decks"),
    "six": Rules(players=6, stock_size=4, deck="three_decks", jokers_per_deck=4),
}


def eager(mask, chance):
    """A random legal action that prefers the stock, then any play, so that games get won."""
    mask = np.asarray(mask)
    liking = np.ones(105)
    liking[:48] += 1
    liking[[0, 1, 2, 3, 28, 29, 30, 31]] += 1
    return ((liking + chance.random(mask.shape)) * mask).argmax(-1)


def dealt(rules, seed, match=False):
    return (Match if match else Game)(rules, seed=int(seed))


def positions(rules, seed=0, match=False, every=7, uniform=False):
    """Copies of a game along its way, the finished one included."""
    game, chance, actions = dealt(rules, seed, match), np.random.default_rng(seed), 0
    while not game.is_over:
        if actions % every == 0:
            yield game.copy()
        mask = game.view(game.current_player).action_mask
        game.step(chance.choice(mask.nonzero()[0]) if uniform else eager(mask, chance))
        actions += 1
    yield game


def play_aec(aec, seed=0):
    """Play to the end. Return the actions, and each seat's total by `last()` and by `rewards`."""
    chance, actions = np.random.default_rng(seed), []
    by_last, by_rewards = (dict.fromkeys(aec.possible_agents, 0.0) for _ in range(2))
    for agent in aec.agent_iter():
        seen, reward, terminated, truncated, _ = aec.last()
        by_last[agent] += reward
        action = None if terminated or truncated else eager(seen["action_mask"], chance)
        aec.step(action)
        actions += [] if action is None else [action]
        for other, paid in aec.rewards.items():
            by_rewards[other] += paid
    return actions, list(by_last.values()), list(by_rewards.values())
