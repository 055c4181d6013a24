"""Times an agent that waits 50 ms for each move, at one game at a time and at 32."""

import asyncio
import time

from figures import command_line, publish

from skipbo_agents import evaluate
from skipbo_env import Rules, View


class Waiting:
    async def act(self, view: View) -> int:
        await asyncio.sleep(0.05)
        return view.legal_actions[0]


def main() -> None:
    trial = command_line(__doc__).parse_args().trial
    rules, rows, speeds = Rules.preset("mini", max_turns=2 if trial else 2000), [], []
    evaluate(["greedy", "greedy"], 2, rules=rules)
    for at_once, games in ((1, 16), (32, 512)):
        games, start = 2 if trial else games, time.perf_counter()
        result = evaluate([Waiting(), "greedy"], games, rules=rules, concurrency=at_once)
        speeds.append(result.agents[0].actions / (time.perf_counter() - start))
        rows.append([at_once, games, f"{speeds[-1]:.0f} ({speeds[-1] / speeds[0]:.1f}x)"])
    columns = ["`--concurrency`", "Games", "Moves a second"]
    publish("waiting", "waiting.py", columns, rows, trial=trial, timed=True)


if __name__ == "__main__":
    main()
