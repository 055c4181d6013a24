"""Checks a cluster of three hosts that share no folder, one of which is cut off in mid-run.

The hosts are Linux network namespaces on a bridge, inside a namespace of this script's own, so
nothing is added to the machine's network and nothing can be reached from outside. It needs
`unshare`, `nsenter` and `ip`, and either root or unprivileged user namespaces.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from distributed import Client

from skipbo_agents import evaluate
from skipbo_agents.weights import read_weights
from skipbo_train import sweep

Host = subprocess.Popen[bytes]

INSIDE = "--inside"
HOSTS = {"scheduler": "10.0.0.2", "first": "10.0.0.3", "second": "10.0.0.4", "spare": "10.0.0.5"}
SCHEDULER = f"tcp://{HOSTS['scheduler']}:8786"
GAMES = 600
BOT = """
from helpers import pick

class Bot:
    def __init__(self, habits):
        with open(habits, encoding="utf-8") as file:
            self.choices = int(file.read())

    def act(self, view):
        return pick(view.moves[: self.choices])
"""
HELPERS = """
def pick(moves):
    by_name = {str(move): move for move in moves}
    return by_name[next(iter(set(by_name)))]  # so the hash seed must be the same everywhere

def gain(before, after):
    return before.stock_sizes[before.seat] - after.stock_sizes[after.seat]
"""
RECIPE = """
steps = 49152
n_envs = 64
n_steps = 16
batch_size = 256
checkpoint_every = 4096
reward = "helpers.py:gain"
rules = {stock_size = 5}
evaluation = {every = 16384, games = 20, opponents = ["greedy"]}
"""


def ip(*commands: str, host: Host | None = None) -> None:
    enter = ["nsenter", "--target", str(host.pid), "--net"] if host else []
    subprocess.run([*enter, "ip", "-batch", "-"], input="\n".join(commands).encode(), check=True)


def start_host(name: str, folder: Path) -> Host:
    """An empty file system hides `folder`, which holds all our files and its own. It starts Dask
    when its standard input ends, by which time it is on the bridge."""
    address, quiet = HOSTS[name], ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    role = ["scheduler"] if name == "scheduler" else ["worker", SCHEDULER, "--nthreads", "1"]
    dask = [sys.executable, "-m", "dask", *role, "--host", address, *quiet]
    script = 'mount -t tmpfs none "$TMPDIR" && cd "$TMPDIR" && echo && cat && exec "$@" >&2'
    with open(folder / f"{name}.log", "wb") as log:
        host = subprocess.Popen(
            ["unshare", "--net", "--mount", "sh", "-c", script, "sh", *dask],
            env={**os.environ, "TMPDIR": str(folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
        )
    assert host.stdin
    assert host.stdout
    check(bool(host.stdout.readline()), f"{name} has a network and files of its own")
    ip(
        f"link add {name} type veth peer name cable netns {host.pid}",
        f"link set {name} master switch up",
    )
    ip("link set lo up", f"address add {address}/24 dev cable", "link set cable up", host=host)
    host.stdin.close()
    return host


def check(holds: bool, what: str) -> None:
    print(f"{'ok' if holds else 'FAILED'}: {what}", flush=True)
    if not holds:
        sys.exit(1)


def cutter(client: Client, due: Callable[[int], bool]) -> tuple[Callable[..., None], list[str]]:
    """A progress callback that pulls a busy worker's cable once, and the list of those pulled."""
    cut: list[str] = []

    def progress(done: int, *_: object) -> None:
        if not cut and due(done):
            busy = next(worker for worker, tasks in client.processing().items() if tasks)
            cut.append(next(name for name, address in HOSTS.items() if f"/{address}:" in busy))
            ip(f"link set {cut[0]} down")
            print(f"cut off the {cut[0]} worker at {done:,}", flush=True)

    return progress, cut


def check_evaluation(client: Client) -> None:
    agents = ["bot.py:Bot('habits.txt')", "champion"]
    progress, _ = cutter(client, lambda done: done >= GAMES // 10)
    there = evaluate(agents, GAMES, seed=1, scheduler=SCHEDULER, progress=progress)
    check(len(client.nthreads()) == 1, "the scheduler gave up on that worker")
    here = evaluate(agents, GAMES, seed=1)
    same = there == here and list(there.rows()) == list(here.rows())
    check(same and not here.agents[0].forfeits, f"all {GAMES} games equal the local ones")


def check_sweep(client: Client) -> None:
    run = Path("there/recipe/seed-1")

    def interrupt(*_: object) -> None:
        if (run / "checkpoint.safetensors").exists():
            raise KeyboardInterrupt

    def resumptions() -> list[str]:
        lines = (run / "output.log").read_text("utf-8").splitlines()
        return [line for line in lines if line.startswith("Resuming")]

    try:
        sweep("recipe.toml", "there", [1], scheduler=SCHEDULER, games=2, progress=interrupt)
    except KeyboardInterrupt:
        print("interrupted the sweep", flush=True)
    progress, cut = cutter(client, lambda _: bool(resumptions()))
    sweep("recipe.toml", "there", [1], scheduler=SCHEDULER, games=2, progress=progress, resume=True)
    check(bool(cut) and len(resumptions()) == 2, f"the run went on twice: {resumptions()}")
    sweep("recipe.toml", "here", [1], games=2)
    there, here = (
        read_weights(Path(out, "recipe/seed-1/last.safetensors"))[0] for out in ("there", "here")
    )
    check(all(there[n].tobytes() == here[n].tobytes() for n in here), "it has the local weights")


def inside(folder: Path) -> None:
    os.chdir(folder)
    files = {"bot.py": BOT, "helpers.py": HELPERS, "habits.txt": "2", "recipe.toml": RECIPE}
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")
    ip("link set lo up", "link add name switch type bridge", "link set dev switch up")
    ip("address add 10.0.0.1/24 dev switch")
    hosts = [start_host(name, folder) for name in ("scheduler", "first", "second")]
    with Client(SCHEDULER, timeout=120, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        seen = client.run(os.path.exists, str(folder / "bot.py"))
        check(not any(seen.values()), "neither worker can see our files")
        check_evaluation(client)
        hosts.append(start_host("spare", folder))
        client.wait_for_workers(2, timeout=120)
        check_sweep(client)


def main() -> None:
    if sys.argv[1:2] == [INSIDE] and os.getpid() == 1:
        return inside(Path(sys.argv[2]))
    # When the first process of a PID namespace ends, so do all the others.
    namespaces = ["--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
    with tempfile.TemporaryDirectory(prefix="skipbo-hosts-") as folder:
        command = [
            "unshare",
            *namespaces,
            sys.executable,
            __file__,
            INSIDE,
            folder,
        ]
        if status := subprocess.run(command).returncode:
            for log in sorted(Path(folder).glob("*.log")):
                print(f"--- {log.name}\n{log.read_text('utf-8')[-3000:]}", file=sys.stderr)
    sys.exit(status)


if __name__ == "__main__":
    main()
