import multiprocessing
import subprocess
import sys

import pytest

SCRIPT = """
import multiprocessing, sys
import gymnasium, skipbo_agents
from skipbo_env import BatchEnv

batch = BatchEnv(512, seed=0, threads=2)  # a forked child inherits it, without its threads

def work(_):
    step = batch.reset(seed=0)
    for _ in range(20):
        step = batch.step(step.action_mask.argmax(1))
    result = skipbo_agents.evaluate(["greedy", "random"], games=20, seed=1)
    first = gymnasium.make("skipbo_env:SkipBo-v0").reset(seed=0)[0]
    return step.observation.tobytes(), first.tobytes(), [agent.wins for agent in result.agents]

if __name__ == "__main__":
    here = work(0)
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        assert pool.map(work, [0]) == [here]
"""


@pytest.mark.parametrize(
    "method", sorted({"spawn", "fork"} & set(multiprocessing.get_all_start_methods()))
)
def test_a_child_process_plays_the_same_games_as_its_parent(method, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    subprocess.run([sys.executable, tmp_path / "script.py", method], check=True, timeout=900)
