"""Plain MaskablePPO, with the settings of `quick`:  python maskable_ppo.py [STEPS]"""

import sys

from sb3_contrib import MaskablePPO

import skipbo_agents
from skipbo_train import PPO_DEFAULTS, MovePolicy, make_vec_env

steps = int(float(sys.argv[1])) if len(sys.argv) > 1 else 1_500_000

vec = make_vec_env(512, opponents="greedy", observation="moves", reward="progress")
model = MaskablePPO(MovePolicy, vec, seed=0, verbose=1, **PPO_DEFAULTS)
model.learn(steps, log_interval=10)
model.save("maskable_ppo.zip")  # skipbo eval maskable_ppo.zip greedy

print(skipbo_agents.evaluate([model, "greedy"], games=400, seed=1))
