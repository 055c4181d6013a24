"""Does learning a small game first help? It compares two runs of the same length.

One spends its first third on the preset `mini`. The other plays only the full game. A step costs
about the same in both, and the table shows the time that each run took.

    python train/examples/small_game_first.py [STEPS]
"""

import sys
import tempfile
import time

import skipbo_agents
import skipbo_train


def main(steps: int = 600_000, games: int = 4000) -> None:
    curricula = {
        "mini, then the full game": [{"until": steps // 3, "rules": {"preset": "mini"}}],
        "only the full game": [],
    }
    for name, stages in curricula.items():
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            run = skipbo_train.train("quick", folder, {"steps": steps, "stages": stages})
            seconds = time.process_time() - start
            agents = [str(run.folder / "last.safetensors"), "greedy"]
            result = skipbo_agents.evaluate(agents, games=games, seed=1).agents[0]
        low, high = result.ci95
        print(
            f"{name}: {seconds:.0f} CPU-seconds, and {result.score:.1%} ({low:.1%} to {high:.1%}) "
            f"in {games} full games against greedy"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
