"""The agent `llm`: a language model, through any server with OpenAI's chat interface."""

import asyncio
import inspect
import os
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from skipbo_agents.errors import AgentError, ServerError
from skipbo_agents.protocols import require_move
from skipbo_env import IllegalMoveError, Move, View
from skipbo_env.base.checks import flag, whole_number
from skipbo_env.base.errors import unknown
from skipbo_env.base.extras import require
from skipbo_env.text import describe, describe_rules, parse_reply, playable
from skipbo_env.text.replies import try_again

require("llm")
import openai  # noqa: E402
from openai.resources.chat import AsyncCompletions  # noqa: E402

_NOT_OPTIONS = {"self", "messages", "n", "stream", "stream_options", "extra_headers", "extra_query"}
_OPTIONS = sorted({*inspect.signature(AsyncCompletions.create).parameters} - _NOT_OPTIONS)
_THINKING_KEPT = 5000  # characters, so that a game's notes fit in its record


class LanguageModel:
    """Each question stands alone: the rules and the table, and any bad replies to it.

    Args:
        prompt: Text with `{table}` and perhaps `{rules}` in it, or a function from a view to text.
        retries: The tries after a bad reply, before it forfeits.
        timeout: Seconds for one request.
        max_retries: How often the client repeats a request that failed.
        key_variable: The environment variable that holds the key, if the server needs one.
        options: Sent with each request, such as `temperature`.
    """

    repeats = False  # so that resuming pays for no game again

    def __init__(
        self,
        *,
        model: str = "",
        base_url: str = "",
        prompt: str | Callable[[View], str] = "{rules}\n\n{table}",
        legal_moves: bool = True,
        retries: int = 1,
        timeout: float = 600,
        max_retries: int = 2,
        key_variable: str = "OPENAI_API_KEY",
        **options: Any,
    ) -> None:
        if "api_key" in options or {"@", "?"} & set(str(base_url)):
            raise AgentError(
                f"an agent's arguments are saved with its results; put the key in {key_variable}"
            )
        if not model or not str(base_url).startswith(("http://", "https://")):
            raise AgentError(
                "llm needs a model and its server's address, as in "
                "\"llm(model='NAME', base_url='http://127.0.0.1:8080/v1')\""
            )
        for name in options.keys() - _OPTIONS:
            raise AgentError(
                f"{unknown('option', name, _OPTIONS)} (a server's own go in extra_body={{...}})"
            )
        if not callable(prompt) and "{table}" not in str(prompt):
            raise AgentError("the prompt needs {table} where the table goes, and may have {rules}")
        if not isinstance(timeout, int | float) or not timeout > 0:
            raise AgentError("timeout must be a number of seconds above 0")
        self.name, self._request = str(model), {"model": model, "timeout": timeout, **options}
        self._prompt, self._legal_moves = prompt, flag("legal_moves", legal_moves)
        self._url, self._key_variable = base_url, key_variable
        self._tries = 1 + whole_number("retries", retries, 0, 1000)
        self._max_retries = whole_number("max_retries", max_retries, 0, 1000)
        # The client must give up before the arena does. It may wait two minutes between requests.
        self.move_time = self._tries * (1 + max_retries) * (timeout + 130)
        self._plan: dict[View, Move] = {}

    def reset(self, seed: int) -> None:
        self._plan = {}

    async def act(self, view: View) -> Any:
        """The first move of a reply has the reply as its note."""
        require_move(view)
        if view in self._plan:
            return self._plan.pop(view)
        messages, usage = [{"role": "user", "content": self._question(view)}], Counter[str]()
        note: dict[str, Any] = {}
        for attempt in range(self._tries):
            again = f" {attempt + 1}" if attempt else ""
            reply, thinking, is_cut = await self._ask(messages, usage)
            note |= {f"thinking{again}": thinking[-_THINKING_KEPT:]} if thinking else {}
            note[f"reply{again}"] = reply
            try:
                if is_cut:
                    raise IllegalMoveError("the reply was cut off; give a shorter one")
                first, *rest = playable(view, parse_reply(reply))
            except IllegalMoveError as error:
                usage["bad_replies"] += 1
                note[f"refused{again}"], reason = str(error), error
                messages.append({"role": "assistant", "content": reply or "(empty)"})
                messages.append({"role": "user", "content": try_again(error)})
                continue
            self._plan = {}
            for made, move in zip([first, *rest], rest, strict=False):
                self._plan[view := view.after(made)] = move
            return first, note | {"usage": dict(usage)}
        return reason, note | {"usage": dict(usage)}

    def _question(self, view: View) -> str:
        if callable(self._prompt):
            return self._prompt(view)
        with_rules = self._prompt.replace("{rules}", describe_rules(view.rules, view.is_match))
        return with_rules.replace("{table}", describe(view, self._legal_moves))

    async def _ask(self, messages: Any, usage: Counter[str]) -> tuple[str, str, bool]:
        """The reply, any thinking that the server set apart, and whether it was cut off."""
        key = os.environ.get(self._key_variable, "").strip()

        def without_key(text: object) -> str:
            # A local server's placeholder, such as "x", is no secret and would garble moves.
            return str(text or "").replace(key, "***") if len(key) >= 8 else str(text or "")

        try:
            client = _client(asyncio.get_running_loop(), self._url, key, self._max_retries)
            answer = await client.chat.completions.create(messages=messages, **self._request)
            message, ending = answer.choices[0].message, answer.choices[0].finish_reason
            if ending in ("error", "abort") or message is None:
                raise ValueError(ending)
        except Exception as error:  # whatever it is, the model didn't do it
            cause = " ".join(without_key(self._cause(error)).split())[:300]
            raise ServerError(f"the server at {self._url} {cause}") from None
        usage["calls"] += 1
        usage["prompt_tokens"] += getattr(answer.usage, "prompt_tokens", None) or 0
        usage["reply_tokens"] += getattr(answer.usage, "completion_tokens", None) or 0
        thinking = getattr(message, "reasoning_content", None) or getattr(message, "reasoning", "")
        is_cut = ending in ("length", "content_filter")
        if isinstance(text := message.content, list):  # in parts, of which thinking has no "text"
            text = "".join(part.get("text", "") for part in text if isinstance(part, dict))
        return without_key(text), without_key(thinking), is_cut

    def _cause(self, error: Exception) -> str:
        if isinstance(error, openai.APITimeoutError):
            return f"gave no reply within {self._request['timeout']:g} s; raise timeout= if need be"
        if isinstance(error, openai.APIConnectionError):
            return "can't be reached, or dropped the connection; check that it is running"
        if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            # Its own words may quote a part of the key.
            return f"refused the key ({error.status_code}); check {self._key_variable}"
        if isinstance(error, openai.APIStatusError):
            return f"failed with status {error.status_code}: {error.body}"
        return "gave no chat completion; check base_url, which usually ends in /v1"


@lru_cache(maxsize=64)
def _client(_loop: object, base_url: str, key: str, max_retries: int) -> Any:
    """Connections belong to a loop. They stay out of the agent, which is copied and pickled."""
    return openai.AsyncOpenAI(base_url=base_url, api_key=key or "none", max_retries=max_retries)
