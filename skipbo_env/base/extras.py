"""The optional dependencies, and the command that installs each."""

import json
import os
import shlex
import sys
from importlib.metadata import distribution
from importlib.util import find_spec
from urllib.parse import urlsplit
from urllib.request import url2pathname

from skipbo_env.base.errors import SkipBoError

MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "threadpoolctl"),
    "web": ("fastapi", "uvicorn"),
    "cluster": ("dask", "distributed"),
    "llm": ("openai",),
    "bench": ("pygame",),
}
CPU_TORCH = ("torch", "--index-url", "https://download.pytorch.org/whl/cpu")


def require(extra: str) -> None:
    """Raise an error with the command to run, unless the extra is installed. Imports nothing."""
    missing = [module for module in MODULES[extra] if find_spec(module) is None]
    if not missing:
        return
    message = (
        f"this needs the {extra!r} extra ({', '.join(missing)} not found); add it with\n"
        f"  {_install_command(*_requirement(extra))}"
    )
    if "torch" in missing and sys.platform == "linux":
        message += (
            "\nOn Linux that brings a CUDA build of torch, of several GB. "
            f"For the small CPU build, first run\n  {_install_command(*CPU_TORCH)}"
        )
    raise SkipBoError(message)


def _requirement(extra: str) -> list[str]:
    """What to install: this package, from where it came. On PyPI its name is not ours."""
    installed = distribution("skipbo")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    url = origin.get("url", "")
    if "vcs_info" in origin:
        vcs = origin["vcs_info"]
        return [f"skipbo[{extra}] @ {vcs['vcs']}+{url}@{vcs['commit_id']}"]
    if url.startswith("file:") and os.path.exists(path := url2pathname(urlsplit(url).path)):
        editable = origin.get("dir_info", {}).get("editable")
        return [*(["-e"] if editable else []), f"{path}[{extra}]"]
    # With the source gone, name what the extra stands for.
    lines = (line.partition(";") for line in installed.requires or ())
    return [wanted.strip() for wanted, _, marker in lines if f"'{extra}'" in marker]


def _install_command(*arguments: str) -> str:
    if find_spec("pip") is None:  # an environment that uv made
        words = ["uv", "pip", "install", "--python", sys.executable, *arguments]
    else:
        words = [sys.executable, "-m", "pip", "install", *arguments]
    if os.name != "nt":
        return shlex.join(words)
    return " ".join(f'"{word}"' if set(word) & set(" <>&[") else word for word in words)
