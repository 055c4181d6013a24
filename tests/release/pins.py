"""Seeded play through each public interface, reduced to digests that the release has fixed.

Only the release's own interface is used here, since `write_samples.py` runs this file on it.
"""

import hashlib
import random
from functools import cache, partial

import gymnasium
import numpy as np

import skipbo_agents
from skipbo_env import BatchEnv, Game, Match, Rules, encode, env

MATCH = {"stock_size": 4, "scoring": "winner_points", "target": 12}
TABLES = {
    "duel": {},
    "hidden discards": {"players": 3, "stock_size": 12, "visible_discards": "top"},
    "four": {"players": 4, "stock_size": 8},
    "partners": {"players": 4, "stock_size": 6, "partners": True},
    "six": {"players": 6, "stock_size": 6},
    "two decks": {"deck": "two_decks", "stock_size": 12},
    "three decks": {"players": 5, "deck": "three_decks", "stock_size": 6},
    "cut off": {"max_turns": 9},
    "match": MATCH,
}
AGENTS = ("random", "greedy", "blocker", "planner", "ppo", "champion")
OBSERVATIONS = ("planes", "cards", "moves")
REWARDS = ("win", "points", "progress")

load = cache(skipbo_agents.load)


def digest(values):
    """Of arrays and numbers, with their types and shapes."""
    total = hashlib.sha256()
    for value in map(np.asarray, values):
        total.update(f"{value.dtype.name}{value.shape}".encode())
        total.update(value.astype(value.dtype.newbyteorder("<")).tobytes())
    return total.hexdigest()[:16]


def deal(table, seed):
    return (Match if table == "match" else Game)(Rules(**TABLES[table]), seed)


def options(table):
    return {**TABLES[table], "match": table == "match"}


def eager(mask, generator):
    """A stock card, else any play, else a discard: unlike random play, it finishes rounds."""
    legal = np.flatnonzero(mask).tolist()
    stocks = [action for action in legal if action // 4 in (0, 7)]
    choices = stocks or [action for action in legal if action < 48] or legal
    return choices[int(generator.random() * len(choices))]


def play(agent, game, most=2000):
    """The agent's actions in every seat of the game."""
    actions = []
    if hasattr(agent, "reset"):
        agent.reset(7)
    while not game.is_over and len(actions) < most:
        move = agent.act(game.view(game.current_player))
        actions.append(int(getattr(move, "action", move)))
        game.step(move)
    return actions


class Remembering:
    """An opponent in plain Python, whose moves show the seeds that it was given."""

    def reset(self, seed):
        self.generator = random.Random(seed)

    def act(self, view):
        return eager(view.action_mask, self.generator)


def moves(agent, table, most=400):
    yield play(load(agent), deal(table, 1), most)


def compiled_moves(name, table):
    agent, batch = load(name), BatchEnv(4, seed=2, **options(table))
    agent.reset(7)
    yield repr(sorted(agent.rollout(deal(table, 3)).to_dict()["seats"][0].items())).encode()
    batch.reset()
    for _ in range(25):
        yield (actions := agent.advise(batch))
        batch.step(actions)


def views(table):
    game, generator = deal(table, 4), random.Random(0)
    for count in range(600):
        if count % 15 == 0 or game.is_over:
            yield from map(game.view, range(game.rules.players))
        if game.is_over:
            return
        game.step(eager(game.view(game.current_player).action_mask, generator))


def encodings(observation, table):
    for number, view in enumerate(views(table)):
        yield encode(view, observation, pad_seats=number % 3 == 0)


def sampled_games(table):
    """Until a reshuffle, after which the release dealt impossible worlds."""
    for seed, view in enumerate(views(table)):
        if seed % 5 == 0 and not view.is_over:
            position = view.sample_game(seed).to_dict()
            if "stock_pool" in position:
                continue
            piles = (seat[pile] for seat in position["seats"] for pile in ("hand", "stock"))
            yield from (np.array(pile, np.int64) for pile in (position["draw"], *piles))


def batch_steps(observation, reward, table):
    batch = BatchEnv(3, seed=5, observation=observation, reward=reward, **options(table))
    step, generator = batch.reset(), random.Random(0)
    for _ in range(300):
        yield from (step.observation, step.action_mask, step.player, batch.state(), batch.seeds)
        step = batch.step([eager(mask, generator) for mask in step.action_mask])
        yield from (step.rewards, step.terminated, step.truncated)
        for game in np.flatnonzero(step.terminated | step.truncated):
            yield from (step.final_observation(game, 1), step.final_state(game))


def pettingzoo_steps(observation, reward, table):
    aec, generator = env(observation=observation, reward=reward, **options(table)), random.Random(0)
    for seed in (6, None):
        aec.reset(seed=seed)
        for agent in aec.agent_iter(250):
            seen, paid, terminated, truncated, _ = aec.last()
            yield from (agent.encode(), seen["observation"], seen["action_mask"], aec.state())
            yield from (float(paid), terminated, truncated)
            aec.step(None if terminated or truncated else eager(seen["action_mask"], generator))


OPPONENTS = {
    "greedy": ("greedy", {}),
    "random": ("random", {"max_turns": 20}),
    "one for each seat": (["blocker", "ppo"], {"players": 3, "reward": "progress"}),
    "a mix": ({"greedy": 2, "planner": 1, "ppo": 1, "champion": 1}, {"observation": "moves"}),
    "partners": ("planner", {"players": 4, "partners": True, "observation": "cards"}),
    "a match": ("greedy", {**MATCH, "target": 4, "match": True, "reward": "points"}),
    "plain Python": (Remembering(), {"players": 3}),
}


def against(opponents):
    agents, more = OPPONENTS[opponents]
    return {"opponents": agents, "stock_size": 4, **more}


def gymnasium_steps(opponents):
    gym, generator = (
        gymnasium.make("SkipBo-v0", dtype="int8", **against(opponents)),
        random.Random(0),
    )
    observation, info = gym.reset(seed=8)
    for _ in range(120):
        yield from (observation, info["action_mask"], int(info["seat"]))
        observation, reward, *flags, info = gym.step(eager(info["action_mask"], generator))
        yield from (float(reward), flags)
        if any(flags):
            yield from (observation, bool(info["is_success"]))
            observation, info = gym.reset()


def vector_steps(opponents, mode):
    vector = gymnasium.make_vec(
        "SkipBo-v0", 4, autoreset_mode=mode, dtype="int8", **against(opponents)
    )
    (observations, infos), generator = vector.reset(seed=9), random.Random(0)
    for _ in range(60):
        yield from (observations, infos["action_mask"])
        actions = np.array([eager(mask, generator) for mask in infos["action_mask"]])
        observations, *outcome, infos = vector.step(actions)
        yield from outcome


def sb3_steps(opponents):
    from skipbo_train import make_vec_env

    vec, generator = make_vec_env(4, seed=10, dtype="int8", **against(opponents)), random.Random(0)
    yield vec.reset()
    for _ in range(60):
        yield (masks := vec.action_masks())
        *outcome, infos = vec.step(np.array([eager(mask, generator) for mask in masks]))
        yield from outcome
        for game in np.flatnonzero(outcome[2]):
            yield from (infos[game]["terminal_observation"], bool(infos[game]["is_success"]))


def arena_games(agents, table):
    rules = Rules(**TABLES[table])
    agents = [Remembering() if agent == "plain Python" else agent for agent in agents]
    for row in skipbo_agents.evaluate(agents, 12, 11, rules, match=table == "match").rows():
        yield from (str(row[key]).encode() for key in ("seed", "ending", "actions", "turns"))
        yield from (float(row[key]) for key in ("score_0", "margin_0"))


def coached_moves(table):
    for view in views(table):
        if view.moves:
            yield [
                move.action for move in skipbo_agents.analyse(view, judge="champion").turns[0].moves
            ]


def _pins():
    for number, table in enumerate(TABLES):
        for agent in AGENTS:
            yield moves, agent, table
            if agent != "ppo":
                yield compiled_moves, agent, table
        for turn, observation in enumerate(OBSERVATIONS):
            yield encodings, observation, table
            yield batch_steps, observation, REWARDS[(number + turn) % 3], table
        yield pettingzoo_steps, OBSERVATIONS[number % 3], REWARDS[number // 3], table
        yield sampled_games, table
    for table in ("duel", "hidden discards", "partners"):
        yield moves, "champion(level=2)", table, 60
        yield coached_moves, table
    for opponents in OPPONENTS:
        yield gymnasium_steps, opponents
        yield vector_steps, opponents, "NextStep"
        yield vector_steps, opponents, "SameStep"
        yield sb3_steps, opponents
    yield arena_games, ("champion", "ppo"), "duel"
    yield arena_games, ("random", "greedy", "blocker"), "hidden discards"
    yield arena_games, ("ppo", "planner"), "four"
    yield arena_games, ("plain Python", "random"), "partners"
    yield arena_games, ("planner", "blocker"), "match"


def _name(function, *arguments):
    words = (" v ".join(each) if isinstance(each, tuple) else str(each) for each in arguments)
    return f"{function.__name__}: {', '.join(words)}"


PINS = {_name(*pin): partial(*pin) for pin in _pins()}
