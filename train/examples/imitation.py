"""Teach `PlanePolicy` the champion's moves:  python imitation.py [GAMES]"""

import sys

import torch
from sb3_contrib import MaskablePPO

import skipbo_agents
from skipbo_train import PlanePolicy, make_vec_env

games = int(float(sys.argv[1])) if len(sys.argv) > 1 else 2000

model = MaskablePPO(PlanePolicy, make_vec_env(1, observation="planes"), seed=0, device="cpu")
optimizer = torch.optim.Adam(model.policy.parameters())

for chunk in skipbo_agents.dataset("champion", games, seed=0):
    seen, masks, actions = map(torch.from_numpy, (chunk.observations, chunk.masks, chunk.actions))
    optimizer.param_groups[0]["lr"] = 4e-3 * (1 - chunk.games[0] / games)
    for _ in range(2):
        for rows in torch.randperm(len(seen)).split(256):  # they come game by game
            _, log_chances, _ = model.policy.evaluate_actions(
                seen[rows], actions[rows], masks[rows]
            )
            optimizer.zero_grad()
            (loss := -log_chances.mean()).backward()
            optimizer.step()
    print(f"{chunk.games[-1] + 1} games, loss {loss.item():.2f}", flush=True)

model.save("imitation.zip")  # skipbo train planes --out runs/more --set start_from=imitation.zip
print(skipbo_agents.evaluate([model, "greedy"], games=1000, seed=1))
