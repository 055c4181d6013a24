"""Plain MaskablePPO on the piles themselves:  python plane_policy.py [STEPS]"""

import sys

from sb3_contrib import MaskablePPO

import skipbo_agents
from skipbo_train import PPO_DEFAULTS, PlanePolicy, make_vec_env

steps = int(float(sys.argv[1])) if len(sys.argv) > 1 else 2_000_000

vec = make_vec_env(1024, opponents="greedy", observation="planes", reward="progress")
# The critic shares its first layers with the actor, and teaches them more with a larger weight.
settings = {**PPO_DEFAULTS, "n_steps": 16, "vf_coef": 10}
model = MaskablePPO(PlanePolicy, vec, seed=0, verbose=1, **settings)
model.learn(steps, log_interval=10)
model.save("plane_policy.zip")  # skipbo eval plane_policy.zip greedy

print(skipbo_agents.evaluate([model, "greedy"], games=400, seed=1))
