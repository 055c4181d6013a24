"""`skipbo compile`."""

import time
from typing import Annotated

import typer

from skipbo_cli.output import fail, progress, stdout


def compile(
    workers: Annotated[
        int | None, typer.Option(help="Processes to compile in.", show_default="one for each core")
    ] = None,
) -> None:
    """Compile everything now, so that no later run waits: for an image, or a cluster's node."""
    from skipbo_agents.execution import check_workers, usable_cores
    from skipbo_cli.compiling import PARTS, compile_parts
    from skipbo_env.kernels.jit import cache_folder

    count = usable_cores() if workers is None else check_workers(workers, None)
    folder, start = cache_folder(), time.monotonic()
    if folder is None:
        fail("no folder can keep the compiled code; set SKIPBO_CACHE_DIR to one that you can write")
    with progress("Compiling", len(PARTS)) as update:
        compile_parts(count, update)
    stdout.print(f"Compiled in {time.monotonic() - start:.0f} s, into {folder}")
