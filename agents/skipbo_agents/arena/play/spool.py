"""Saves each game of an agent that waits as soon as it ends, since such games may be paid for."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from skipbo_agents.arena.play.task import Played
from skipbo_agents.programs.faults import Fault


def add(file: Path | None, game: int, played: Played) -> None:
    if file is not None:
        fault, notes = played.faults.get(game), played.notes.get(game)
        line = json.dumps([game, played.actions.hex(), played.spent.tolist(), fault, notes])
        with open(file, "ab", buffering=0) as spool:
            spool.write(f"\n{line}".encode())


def read(file: Path) -> dict[int, Played]:
    games = {}
    for line in file.read_bytes().splitlines() if file.exists() else ():
        with suppress(ValueError):  # a line that a kill cut short
            game, actions, spent, fault, notes = json.loads(line)
            faults = {game: (fault[0], Fault(*fault[1]))} if fault else {}
            moves = bytes.fromhex(actions), [len(actions) // 2]
            games[game] = Played(*moves, np.array(spent), faults, {game: notes} if notes else {})
    return games
