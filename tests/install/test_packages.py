"""The package as a user gets it: built, and installed in a clean environment outside the clone.

These tests download packages and build on each other, so they run in order, in one process.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[2]
PACKAGES = ("skipbo_env", "agents/skipbo_agents", "train/skipbo_train", "skipbo_cli")
PIP_FLAGS = ("--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt")
# Root may write anywhere, unless it gives that up.
UNPRIVILEGED = ("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override")


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def files():
    listed = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).stdout
    return [name for name in listed.split("\0") if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def clone(files, tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("clone")
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@localhost")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    """`build` makes the sdist, and then the wheel from the sdist."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, clone)
    return next(folder.glob("*.whl"))


class User:
    """Someone with a new virtual environment, a home and a temporary folder of their own."""

    def __init__(self, folder):
        self.folder, self.venv, self.home = folder, folder / "an env é", folder / "home"
        self.python = self.venv / "bin" / "python"
        self.prefix = UNPRIVILEGED if hasattr(os, "geteuid") and os.geteuid() == 0 else ()
        self.home.mkdir()
        (folder / "tmp").mkdir()
        run(sys.executable, "-m", "venv", self.venv)

    def install(self, *what):
        run(self.python, "-m", "pip", "install", *PIP_FLAGS, *what)

    def run(self, *command, status=0):
        environment = {
            "HOME": self.home,
            "TMPDIR": self.folder / "tmp",
            "PATH": os.environ["PATH"],
            **{name: os.environ[name] for name in os.environ if name.startswith(("OMP", "OPENBL"))},
        }
        return run(*self.prefix, *command, status=status, cwd=self.folder, env=environment)

    def skipbo(self, *arguments, status=0):
        return self.run(self.venv / "bin" / "skipbo", *arguments, status=status)

    def advice(self, *arguments):
        """The command that a refusal tells them to run."""
        message = self.skipbo(*arguments, status=1).stderr
        assert "Traceback" not in message
        return shlex.split(message.split("add it with\n")[1].splitlines()[0])

    @contextmanager
    def read_only(self):
        run("chmod", "-R", "a-w", self.venv, self.home)
        try:
            for folder in (self.home, *self.venv.glob("lib/*/site-packages/skipbo_env")):
                self.run("touch", folder / "proof", status=1)
            yield
        finally:
            run("chmod", "-R", "u+w", self.venv, self.home)


@pytest.fixture(scope="module")
def user(wheel, tmp_path_factory):
    user = User(tmp_path_factory.mktemp("user"))
    user.install(wheel)
    user.home.chmod(0o555)  # throughout, so that the kernels compile only once
    return user


def test_the_wheel_holds_the_packages_with_their_data_and_nothing_else(wheel, files):
    expected = {
        name.removeprefix("agents/").removeprefix("train/")
        for name in files
        if name.startswith(PACKAGES)
    } | {f"skipbo_train/{name}" for name in files if name.startswith("configs/")}
    with zipfile.ZipFile(wheel) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert found == expected
    assert {f"{Path(package).name}/py.typed" for package in PACKAGES} <= found
    assert {".safetensors", ".toml", ".html", ".js"} <= {Path(name).suffix for name in found}


def test_without_torch_a_missing_extra_gets_its_command(user, wheel, closed_address):
    user.run(user.python, "-c", "import torch", status=1)
    for extra, arguments in {
        "train": ("train", "quick", "--out", "refused"),
        "web": ("play", "--web"),
        "cluster": ("eval", "greedy", "random", "--scheduler", closed_address),
    }.items():
        assert user.advice(*arguments) == [
            *(str(user.python), "-m", "pip", "install"),
            f"{wheel}[{extra}]",
        ]
    assert not (user.folder / "refused").exists()


def test_processes_compile_at_once_in_a_read_only_install_with_no_writable_home(user):
    def deal(_):
        script = "from skipbo_env import Game, Rules; print(Game(Rules(), seed=0).to_dict())"
        return user.run(user.python, "-c", script)

    for cache in (user.folder / "tmp").glob("skipbo-cache-*"):
        shutil.rmtree(cache)
    with user.read_only(), ThreadPoolExecutor(3) as pool:
        at_once = list(pool.map(deal, range(3)))
        later = deal(3)
    assert sum("Compiling" in done.stderr for done in at_once) > 1
    assert "Compiling" not in later.stderr
    assert {done.stdout for done in at_once} == {later.stdout}


@pytest.mark.parametrize("agent", ["champion", "ppo"])
def test_the_shipped_agents_play_without_torch(user, agent):
    shown = user.skipbo("eval", agent, "greedy", "--games", "60", "--seed", "1", "--json").stdout
    assert json.loads(shown)["agents"][0]["score"] > 0.6


def test_the_advised_command_makes_training_work(user):
    train = ("train", "quick", "--out", "run", "--set", "steps=2000", "--set", "n_envs=32")
    run(*user.advice(*train), *PIP_FLAGS)
    user.skipbo(*train, "--set", "evaluation.games=10")
    shown = user.skipbo("eval", "run", "greedy", "--games", "10", "--json").stdout
    assert json.loads(shown)["agents"][0]["forfeits"] == 0


@pytest.mark.parametrize("source", ["sdist", "git"])
def test_the_other_sources_install_the_same_files(user, wheel, clone, source):
    sdist = next(wheel.parent.glob("*.tar.gz"))
    url = f"git+{clone.as_uri()}"
    user.install("--force-reinstall", "--no-deps", sdist if source == "sdist" else url)
    (installed,) = user.venv.glob("lib/*/site-packages")
    with zipfile.ZipFile(wheel) as archive:
        for name in (name for name in archive.namelist() if not name.endswith("/RECORD")):
            assert (installed / name).read_bytes() == archive.read(name)
    commit = run("git", "rev-parse", "HEAD", cwd=clone).stdout.strip()
    wanted = f"{sdist}[web]" if source == "sdist" else f"skipbo[web] @ {url}@{commit}"
    assert user.advice("play", "--web")[-1] == wanted
