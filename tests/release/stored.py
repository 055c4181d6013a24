"""The work behind each stored sample. The release began it, and the tests go on with it.

Paths are relative to the folder that holds the samples. Each function gives a summary of its
result, which is compared with what the release gave when nothing stopped it.
"""

import csv
import runpy
from pathlib import Path

import numpy as np
from pins import deal, digest, play

import skipbo_agents
import skipbo_train
from skipbo_agents.weights import read_weights
from skipbo_env import Rules
from skipbo_env.files import read_position

SHORT = Rules(stock_size=5)
_TINY_PPO = {
    "steps": 512,
    "n_envs": 16,
    "n_steps": 8,
    "batch_size": 64,
    "actor": [4],
    "critic": [4],
    "rules.stock_size": 2,
    "evaluation.every": 256,
    "evaluation.games": 2,
}
RECIPES = {
    "quick": _TINY_PPO,
    "baseline": _TINY_PPO,
    "selfplay": {**_TINY_PPO, "snapshot_every": 128},
    "multiplayer": _TINY_PPO,
    "champion": {
        "steps": 16,
        "games_per_update": 4,
        "units": 64,
        "threads": 1,
        "batch_size": 64,
        "rules.stock_size": 2,
        "tables": [{}, {"players": 3}],
        "evaluation.games": 2,
    },
}
MODELS = ("models/plain.zip", "models/defaults.zip")
POSITIONS = ("position.json", "match_position.json")


def moves_of(agent):
    return digest([play(skipbo_agents.load(agent), deal("duel", 1), 150)])


def played_on(position):
    return digest([play(skipbo_agents.load("greedy"), read_position(position))])


def trained(run):
    """The log and the size of each tensor, which any lost part of a checkpoint would change."""
    with open(Path(run, "progress.csv"), encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    log = [{k: float(v) for k, v in row.items() if v and "time/" not in k} for row in rows]
    tensors, _ = read_weights(Path(run, "last.safetensors"))
    sizes = {name: float(np.abs(tensor).sum(dtype=float)) for name, tensor in tensors.items()}
    return {"log": log, "tensors": sizes}


def live_agent():
    return runpy.run_path("live.py", run_name="__main__")["Patient"](3)


def _games(result):
    keys = ("seed", "ending", "actions", "turns", "score_0", "margin_0", "forfeit_seat")
    agents = [[one.wins, one.losses, one.forfeits, one.score, *one.ci95] for one in result.agents]
    games = digest(str(row[key]).encode() for row in result.rows() for key in keys)
    return {"agents": agents, "games": games}


def _scores(result):
    return [group["scores"] for group in result.to_dict()["groups"]]


def shipped_evaluation(**how):
    return _games(skipbo_agents.evaluate(["planner", "champion"], 64, 1, SHORT, **how))


def file_evaluation(**how):
    agents = ["bot.py:Bot(fails_until=1)", "ppo"]
    return _games(skipbo_agents.evaluate(agents, 16, 2, SHORT, records=True, **how))


def live_evaluation(**how):
    return _games(skipbo_agents.evaluate([live_agent(), "runs/quick"], 16, 3, SHORT, **how))


def tournament(**how):
    result = skipbo_agents.tournament(["runs/selfplay", "blocker", "ppo"], 8, 4, SHORT, **how)
    elo = {rating.name: rating.elo for rating in result.ratings}
    return {"elo": elo, "pairings": [_games(pairing) for pairing in result.pairings]}


def benchmark(**how):
    return _scores(skipbo_agents.benchmark(["planner", "runs/multiplayer"], games=2, **how))


def sweep(out, seeds=(1,), progress=None, resume=False):
    def report(done, total, stage):
        if progress and stage == "benchmark":
            progress(done, total)

    how = {"games": 2, "progress": report, "resume": resume}
    return _scores(skipbo_train.sweep("quick", out, seeds, None, _TINY_PPO, **how).benchmark)


RESULTS = (shipped_evaluation, file_evaluation, live_evaluation, tournament, benchmark, sweep)


def league(**how):
    agents = ["dice.py:act", live_agent()]
    result = skipbo_agents.tournament(agents, 8, rules=SHORT, **how)
    return [_games(pairing) for pairing in result.pairings]


def file_benchmark(**how):
    return _scores(skipbo_agents.benchmark("bot.py:Bot(fails_until=0)", games=2, **how))


def exploit(out, progress=None, resume=False):
    from skipbo_train.exploitation import exploit

    def report(stage, done, total):
        if progress and stage == "Playing counter-agent":
            progress(done, total)

    result = exploit(
        "bot.py:Bot(fails_until=-1)", out, 4, 8, 1, SHORT, resume=resume, progress=report
    )
    return [result.score, result.baseline, *result.ci95]


LATER_RESULTS = (shipped_evaluation, file_evaluation, league, file_benchmark, exploit)
