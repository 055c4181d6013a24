"""What `eval`, `tournament` and `benchmark` share: their flags, and how they run and report."""

import inspect
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skipbo_cli.options import Json, Scheduler, Workers, positive_option, whole_option
from skipbo_cli.output import RESUME, progress, stderr, stdout
from skipbo_cli.rule_flags import Command, spliced

if TYPE_CHECKING:
    from skipbo_agents import Evaluation

AGENT_HELP = (
    "A shipped name (see `skipbo agents`), a run's folder, a .safetensors or MaskablePPO .zip "
    'file, file.py:Class, module:Class or "cmd:node bot.js". The last four run code.'
)
Matches = Annotated[bool, typer.Option("--match", help="Each game is a whole match.")]
Launcher = Annotated[
    str | None,
    typer.Option(
        "--launcher",
        metavar="COMMAND",
        help="Start each program through this, such as a sandbox. {folder} is the program's own.",
    ),
]
MoveTime = Annotated[
    float | None,
    positive_option(
        "--move-time",
        metavar="SECONDS",
        help="A slower move forfeits the game. 10 by default; shipped agents are not timed.",
    ),
]
_Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Save the results here, as they come."),
]


def switch(flag: str, help: str) -> Any:
    return typer.Option(flag, help=help)


@dataclass(frozen=True)
class Flags:
    """The flags of all three commands. But for `as_json`, their functions take the same names."""

    luck: Annotated[
        bool,
        switch(
            "--luck",
            "Also score with the luck of the cards taken out, which can save over half of the "
            "games. It takes some 40 ms a round, so it pays with slow agents.",
        ),
    ] = False
    workers: Workers = None
    scheduler: Scheduler = None
    concurrency: Annotated[
        int | None,
        whole_option("--concurrency", help="Games at once, for agents that wait.", low=1),
    ] = None
    launcher: Launcher = None
    move_time: MoveTime = None
    debug: Annotated[
        bool, switch("--debug", "Stop at the first forfeit, with the traceback and the position.")
    ] = False
    out: _Out = None
    resume: Annotated[bool, switch("--resume", "Go on from what --out holds.")] = False
    replay: Annotated[
        bool,
        switch("--replay/--no-replay", "With --resume, check that some games repeat their moves."),
    ] = True
    records: Annotated[bool, switch("--records", "Save every game's record in --out.")] = False
    as_json: Json = False


def with_flags(command: Command) -> Command:
    flags = inspect.signature(Flags).parameters.values()
    return spliced(command, "flags", flags, lambda values, _: Flags(**values))


def play(function: str, agents: object, flags: Flags, **own: Any) -> Any:
    """Call one of the arena's functions with a progress bar. Unset flags keep its defaults."""
    import skipbo_agents
    from skipbo_agents.errors import ServerError

    options = {name: value for name, value in vars(flags).items() if name != "as_json"} | own
    given = {name: value for name, value in options.items() if value is not None}
    go_on = RESUME if "out" in given else "with --out DIR a run can resume"
    try:
        with progress("Playing", go_on=go_on) as update:
            return getattr(skipbo_agents, function)(agents, progress=update, **given)
    except ServerError as error:
        raise ServerError(f"{error}\nThat cost no game; {go_on}.") from None


def report(result: Any, evaluations: Iterable["Evaluation"], flags: Flags) -> None:
    from skipbo_env.files import printable

    stdout.print(json.dumps(result.to_dict(), indent=2) if flags.as_json else str(result))
    if flags.out is not None:
        stderr.print(printable(f"Saved in {flags.out}; open report.html there."))
    elif any(played.forfeit_records for played in evaluations):
        stderr.print("--out DIR records the forfeited games, and --debug stops at the first.")
