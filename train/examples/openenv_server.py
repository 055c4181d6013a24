"""Serve `SkipBoText-v0` through OpenEnv, which trainers for language models can load.

    pip install openenv
    python train/examples/openenv_server.py --port 8000

Each connection plays its own games:

    from openenv import GenericEnvClient

    with GenericEnvClient(base_url="http://127.0.0.1:8000").sync() as env:
        print(env.reset(seed=1).observation["text"])
        result = env.step({"reply": "MOVES: 1>B1, 4>D1"})
"""

import argparse

import gymnasium
import uvicorn
from openenv.core import Action, Environment, Observation, State, create_fastapi_app

from skipbo_env import Rules


class Reply(Action):
    reply: str


class Table(Observation):
    text: str
    bad_reply: bool


class SkipBo(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self):
        super().__init__()
        self.env = gymnasium.make("SkipBoText-v0", opponents="greedy", rules=Rules.preset("mini"))
        self._state = State()

    def reset(self, seed=None, episode_id=None):
        text, _ = self.env.reset(seed=seed)
        self._state = State(episode_id=episode_id)
        return Table(text=text, bad_reply=False)

    def step(self, action):
        text, reward, terminated, truncated, info = self.env.step(action.reply)
        self._state.step_count += 1
        done = terminated or truncated
        return Table(text=text, bad_reply=info["bad_reply"], reward=reward, done=done)

    @property
    def state(self):
        return self._state  # a client may read this, so it holds no card and no seed


app = create_fastapi_app(SkipBo, Reply, Table, max_concurrent_envs=64)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--port", type=int, default=8000)
    uvicorn.run(app, host="127.0.0.1", port=parser.parse_args().port)
