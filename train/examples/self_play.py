"""Self-play against a league, by a recipe:  python self_play.py [STEPS]

The run is saved in runs/self_play. Stop it with Ctrl-C, and start it again to go on.
"""

import sys

import skipbo_agents
import skipbo_train

GOOD_ENOUGH = 0.85  # against greedy


def watch(progress: skipbo_train.Progress) -> bool:
    """Called after each update. Returning False stops the run."""
    return progress.scores.get("greedy", 0) < GOOD_ENOUGH


def main(steps: int) -> None:
    overrides = {
        "steps": steps,
        # `current` is the learner itself, and `past` its snapshots.
        "opponents": {"current": 2, "past": 1, "greedy": 1},
        "snapshot_every": 500_000,
        # Small rollouts learn sooner; the recipe's own suit a long run.
        "n_envs": 256,
        "batch_size": 256,
        "evaluation.every": 500_000,
        "evaluation.games": 200,
        "evaluation.opponents": ["greedy"],
    }
    run = skipbo_train.train("selfplay", "runs/self_play", overrides, watch, resume=True)
    print(skipbo_agents.evaluate([run, "greedy"], games=400, seed=1))


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if len(sys.argv) > 1 else 3_000_000)
