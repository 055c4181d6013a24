"""Agents for the arena's tests, good and bad. Tests load them by path, as users do."""

import asyncio
import os
import random
import sys

import numpy as np

import skipbo_agents

HERE = os.path.abspath(__file__)


def spec(call):
    return f"{HERE}:{call}"


def first_move(view):
    return view.moves[0]


def misbehave(how):
    if how == "raise":
        raise RuntimeError("out of ideas")
    if how == "exit":
        sys.exit(4)
    if how == "ask":
        input()
    if how == "kill":
        os._exit(3)
    while how == "loop":
        pass
    return {"illegal": 104, "none": None, "float": 48.0, "huge": 10**30}.get(how)


class Faulty:
    """Plays as `greedy` does, but fails in its second turn when it sits in seat 0."""

    def __init__(self, how):
        self.how, self.greedy = how, skipbo_agents.load("greedy")

    def act(self, view):
        if view.seat == 0 and view.turn == view.rules.players:
            return misbehave(self.how)
        return self.greedy.act(view)


class Sloppy:
    """Uses the global generators, and carries its own state from game to game."""

    def __init__(self):
        self.own = random.Random(random.random())

    def act(self, view):
        pick = self.own.randrange(2) + random.randrange(2) + np.random.randint(2)
        return view.legal_actions[pick // 3]


class Noisy(Faulty):
    def __init__(self, how):
        super().__init__(how)
        print("made")

    def act(self, view):
        if view.turn < 2:
            print("thinking")
            os.write(1, b"raw bytes\n")
        return super().act(view)


class Seated:
    """Has memory, and fails if it is shared between seats or not reset between games."""

    def reset(self, seed):
        self.seat, self.turn, self.random = None, 0, random.Random(seed)

    def act(self, view):
        assert self.seat in (None, view.seat)
        assert view.turn >= self.turn
        self.seat, self.turn = view.seat, view.turn
        return view.legal_actions[self.random.random() < 0.1]


class Batched:
    """The lowest legal action, but it fails where the hand holds `wilds` wilds or more."""

    observation = "planes"

    def __init__(self, how=None, wilds=2):
        self.how, self.wilds, self.sizes = how, wilds, []

    def act_batch(self, observations, masks):
        self.sizes.append(len(masks))
        actions, failing = masks.argmax(axis=1), observations[:, 0] >= self.wilds
        if self.how and failing.any():
            actions[failing] = misbehave(self.how)
        return actions


class Waiting:
    """Waits for a time that no seed decides. In the seat `stuck` it never answers."""

    def __init__(self, stuck=None):
        self.stuck = stuck

    def reset(self, seed):
        self.random = random.Random(seed)

    async def act(self, view):
        await asyncio.sleep(1000 if view.seat == self.stuck else os.urandom(1)[0] / 1e5)
        return self.random.choice(view.moves[:2]), {"turn": view.turn, "worth": np.array([0.5])}
