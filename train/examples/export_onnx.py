"""Export a `MovePolicy` to ONNX, and play with it:  python export_onnx.py [MODEL.zip]

It needs `pip install onnx onnxscript onnxruntime`. Without a file, it trains a model briefly.
"""

import sys

import onnxruntime
import torch
from sb3_contrib import MaskablePPO

import skipbo_agents
from skipbo_train import PPO_DEFAULTS, MovePolicy, make_vec_env


class BestMove(torch.nn.Module):
    """The policy, always choosing its best move. `moves` shows it which are legal."""

    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, observations):
        actions, values, _ = self.policy(observations, deterministic=True)
        return actions, values


def export(model, path):
    example = torch.zeros((2, *model.observation_space.shape), dtype=torch.int8)
    torch.onnx.export(
        BestMove(model.policy).eval(),
        (example,),
        path,
        input_names=["observations"],
        output_names=["actions", "values"],
        dynamic_shapes=({0: torch.export.Dim("games")},),
        dynamo=True,
        external_data=False,
    )


class OnnxAgent:
    """Plays the exported file, with no need for torch."""

    observation = "moves"

    def __init__(self, path="move_policy.onnx"):
        self.session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def act_batch(self, observations, masks):
        return self.session.run(["actions"], {"observations": observations})[0]


if __name__ == "__main__":
    if len(sys.argv) > 1:
        model = MaskablePPO.load(sys.argv[1], device="cpu")
    else:
        model = MaskablePPO(MovePolicy, make_vec_env(512), seed=0, **PPO_DEFAULTS).learn(200_000)
    export(model, "move_policy.onnx")
    print(skipbo_agents.evaluate([OnnxAgent, "greedy"], games=200, seed=1))
