"""The manual says what the product does: its code runs, its flags exist and its links lead."""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer

from skipbo_cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# In a block, after any variables, or between backticks. A comment or a pipe ends the command.
COMMAND = re.compile(r"(?:^(?:\$ |\w+=\S+ )*|`)skipbo ([a-z]+)([^`#|\n]*)", re.MULTILINE)
DOTTED = re.compile(r"(?<![\w/])skipbo_(?:env|agents|train|cli)(?:\.\w+)+")
IMPORT = re.compile(r"from (skipbo_[\w.]+) import (\([^)]*|[\w, ]+)")
OF_OTHER_TOOLS = {"--dashboard-address", "--unsetenv"}
SCRIPTS = ("benchmarks", "train/examples")


def text_of(page):
    return page.read_text(encoding="utf-8")


def python_blocks(page):
    """Each is padded, so that a traceback gives the line in the page."""
    text = text_of(page)
    blocks = (block for block in BLOCK.finditer(text) if block[1] == "python")
    return ["\n" * text.count("\n", 0, block.start(2)) + block[2] for block in blocks]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@each([page for page in PAGES if python_blocks(page)])
def test_the_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in python_blocks(page):
        exec(compile(block, page, "exec"), namespace)


@each(PAGES)
def test_the_commands_and_their_flags_exist(page):
    commands = typer.main.get_command(app).commands
    for name, rest in COMMAND.findall(text_of(page).replace("\\\n", " ")):
        assert name in commands
        known = {flag for each in commands[name].params for flag in each.opts + each.secondary_opts}
        own = re.sub(r'"[^"]*"', "", rest)  # a launcher has flags of its own
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", own)) <= known | {"--help"}, name + rest


@each(PAGES)
def test_the_flags_in_the_prose_exist(page):
    group = typer.main.get_command(app)
    parameters = [one for command in (group, *group.commands.values()) for one in command.params]
    known = {flag for one in parameters for flag in one.opts + one.secondary_opts} | {"--help"}
    scripts = "".join(text_of(file) for folder in SCRIPTS for file in ROOT.glob(f"{folder}/*.py"))
    flags = set(re.findall(r"`(--[a-z-]+)", prose_of(page))) - known - OF_OTHER_TOOLS
    assert [flag for flag in flags if f'"{flag}"' not in scripts] == []


@each(PAGES)
def test_the_names_can_be_imported(page):
    names = DOTTED.findall(text_of(page))
    for module, listed in IMPORT.findall(text_of(page)):
        names += [f"{module}.{name}" for name in re.findall(r"(?:^|[(,])\s*(\w+)", listed)]
    for name in names:
        resolve_name(name)


@each(PAGES)
def test_the_make_targets_exist(page):
    targets = re.findall(r"^([a-z-]+):", text_of(ROOT / "Makefile"), re.MULTILINE)
    code = "\n".join(block[2] for block in BLOCK.finditer(text_of(page)))
    named = re.findall(r"^make ([a-z-]+)", code, re.MULTILINE)
    assert {*named, *re.findall(r"`make ([a-z-]+)", text_of(page))} <= set(targets)


@each(PAGES)
def test_links_within_the_project_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor and target.suffix == ".md":
            headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def prose_of(page):
    return BLOCK.sub("", text_of(page))
