"""Checks of the source for what would fail on Windows, where these tests have never run."""

import ast
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDERS = ("skipbo_env", "agents/skipbo_agents", "train/skipbo_train", "skipbo_cli")
SOURCES = [
    file for folder in (*FOLDERS, "train/examples") for file in (ROOT / folder).rglob("*.py")
]
POSIX_ONLY = {"curses", "fcntl", "grp", "pty", "pwd", "readline", "resource", "termios", "tty"}
FAULTY = """
import os, fcntl
os.killpg(0, 0)
open("notes.txt")
"""


def calls_without_an_encoding(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and "encoding" not in {word.arg for word in node.keywords}:
            call = ast.unparse(node)
            opens_text = call.startswith("open(") and not re.search(r"'[rwax+]+b\+?'", call)
            name = getattr(node.func, "attr", "")
            path_method = len(node.args) == {"read_text": 0, "write_text": 1}.get(name)
            if opens_text or path_method or "text=True" in call:
                yield call


def unguarded_imports(source):
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            yield from POSIX_ONLY & {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            yield from POSIX_ONLY & {node.module}


def test_text_files_name_their_encoding_and_posix_modules_are_guarded():
    def faults(source):
        return [*unguarded_imports(source), *calls_without_an_encoding(source)]

    assert faults(FAULTY) == ["fcntl", "open('notes.txt')"]
    assert [(file.name, f) for file in SOURCES for f in faults(file.read_bytes())] == []


def test_the_source_calls_nothing_that_windows_lacks(tmp_path, cache):
    """mypy knows each system's standard library, and which branches a system never takes."""
    (tmp_path / "faulty.py").write_text(FAULTY, encoding="utf-8")
    flags = "--config-file= --platform=win32 --no-site-packages --ignore-missing-imports"
    command = [sys.executable, "-m", "mypy", *flags.split(), "--always-true=_WINDOWS"]
    command += ["--cache-dir", cache.mkdir("mypy-windows"), "faulty.py"]
    command += [ROOT / folder for folder in FOLDERS]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8").stdout
    (missing,) = [line for line in report.splitlines() if re.search("Module.* has no attr", line)]
    assert missing.startswith('faulty.py:3: error: Module has no attribute "killpg"')
