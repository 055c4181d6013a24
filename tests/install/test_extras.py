import json
import re
import shlex
import sys
from importlib.metadata import PathDistribution, distribution, packages_distributions

import pytest

from skipbo_env import SkipBoError
from skipbo_env.base import extras


@pytest.fixture
def advice(tmp_path, monkeypatch):
    """What pip is told to install when FastAPI is missing, given where the package came from."""
    installed = tmp_path / "skipbo.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text(distribution("skipbo").read_text("METADATA"), "utf-8")
    monkeypatch.setattr(extras, "distribution", lambda _: PathDistribution(installed))
    monkeypatch.setitem(sys.modules, "fastapi", None)

    def advice(origin):
        if origin:
            (installed / "direct_url.json").write_text(json.dumps(origin), "utf-8")
        with pytest.raises(SkipBoError, match="needs the 'web' extra") as refusal:
            extras.require("web")
        command = shlex.split(str(refusal.value).splitlines()[1])
        return command[command.index("install") + 1 :]

    return advice


def test_a_clone_is_installed_from_its_path(advice, tmp_path):
    clone = tmp_path / "mes données"
    clone.mkdir()
    assert advice({"url": clone.as_uri(), "dir_info": {}}) == [f"{clone}[web]"]
    assert advice({"url": clone.as_uri(), "dir_info": {"editable": True}}) == [
        "-e",
        f"{clone}[web]",
    ]


def test_a_git_install_keeps_its_commit(advice):
    origin = {"url": "file:///srv/skipbo", "vcs_info": {"vcs": "git", "commit_id": "abc123"}}
    assert advice(origin) == ["skipbo[web] @ git+file:///srv/skipbo@abc123"]


def test_with_the_source_gone_the_packages_are_named(advice, tmp_path):
    for origin in (None, {"url": (tmp_path / "gone.whl").as_uri(), "archive_info": {}}):
        assert [wanted.split(">=")[0] for wanted in advice(origin)] == ["fastapi", "uvicorn"]


def test_each_package_of_an_extra_is_looked_for():
    homes = packages_distributions()
    for extra, modules in extras.MODULES.items():
        lines = [line for line in distribution("skipbo").requires if f"'{extra}'" in line]
        required = {re.match(r"[\w-]+", line)[0] for line in lines}
        assert {homes[module][0].replace("_", "-") for module in modules} == required
