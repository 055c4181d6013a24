"""The `skipbo` command: its list of subcommands, and how it reports a user's mistake."""

import io
import sys
import warnings
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from skipbo_cli.output import fail, show_warning

# Each command, in the order of the help, and its module in `commands`. The module has a
# function of its own name.
COMMANDS: dict[str, str] = {
    "train": "train",
    "sweep": "sweep",
    "eval": "evaluate",
    "tournament": "tournament",
    "benchmark": "benchmark",
    "check": "check",
    "exploit": "exploit",
    "agents": "agents",
    "bench": "bench",
    "play": "play",
    "replay": "replay",
    "analyse": "analyse",
    "compile": "compile",
}

app = typer.Typer(
    rich_markup_mode=None,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _module in COMMANDS.items():
    app.command(_name)(getattr(import_module(f"skipbo_cli.commands.{_module}"), _module))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"skipbo {version('skipbo')}")
        raise typer.Exit


@app.callback()
def _skipbo(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Train, compare and play agents for the card game Skip-Bo."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command line, by default the process's own, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows may redirect it in a narrow code page
        sys.stdout.reconfigure(errors="replace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            app(arguments, prog_name="skipbo")
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        from skipbo_env import SkipBoError  # late, since it loads Numba

        if not isinstance(error, SkipBoError):
            raise
        fail(str(error))
