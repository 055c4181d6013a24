"""Calls a Python agent in this process, and makes a reply of whatever it does."""

import inspect
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from skipbo_agents.answers import awaited, in_background, move_and_note
from skipbo_agents.errors import ServerError
from skipbo_agents.notes import plain
from skipbo_agents.programs.faults import Fault
from skipbo_agents.programs.program import Message
from skipbo_env import View
from skipbo_env.game.legality import action_number
from skipbo_env.kernel_access import states_of


def reset(agent: Any, seed: int) -> Message:
    try:
        if hasattr(agent, "reset"):
            awaited(agent.reset(seed))
    except (Exception, SystemExit) as error:
        return failure(error)
    return {}


def act(agent: Any, view: View, take: Callable[[Message], None]) -> Future[Any] | None:
    """`take` gets the reply: at once, or from another thread when the future is done."""
    try:
        answer = agent.act(view)
    except (Exception, SystemExit) as error:
        take(failure(error))
        return None
    if not inspect.isawaitable(answer):
        take(_reply(answer, view))
        return None

    def when_done(done: Future[Any]) -> None:
        if not done.cancelled():
            error = done.exception()
            take(_reply(done.result(), view) if error is None else failure(error))

    coming = in_background(answer)
    coming.add_done_callback(when_done)
    return coming


def _reply(answer: Any, view: View) -> Message:
    move, note = move_and_note(answer)
    reply = {}
    try:
        if note is not None:
            reply["note"] = plain(note)
        reply["action"] = action_number(states_of(view), move)
    except Exception as error:  # also from the action's own `__index__`
        reply |= as_reply(Fault.of_move(error))
    return reply


def failure(error: BaseException) -> Message:
    return {"stop": str(error)} if isinstance(error, ServerError) else as_reply(Fault.of(error))


def as_reply(fault: Fault) -> Message:
    return {fault.cause: fault.detail, "traceback": fault.trace}
