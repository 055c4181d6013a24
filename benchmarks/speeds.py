"""Run `skipbo bench` and store its table. Keep the machine idle meanwhile."""

import subprocess
import sys

from figures import command_line, publish

TRIAL = ["batch", "planner", "--seconds", "0.1"]

if __name__ == "__main__":
    trial = command_line(__doc__).parse_args().trial
    command = [sys.executable, "-m", "skipbo_cli", "bench", *(TRIAL if trial else [])]
    report = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    if "not measured" in report:
        sys.exit(f"{report}\nNothing was stored, since a row is missing.")
    lines = [line.strip("|").split("|") for line in report.splitlines() if line.startswith("|")]
    columns, _, *rows = ([cell.strip() for cell in (name, *rest)] for name, _, *rest in lines)
    publish("speeds", "speeds.py", columns, rows, trial=trial, timed=True)
