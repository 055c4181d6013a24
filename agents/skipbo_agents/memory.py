"""What a recurrent agent remembers, in a row for each seat of each game."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from skipbo_agents.errors import AgentError
from skipbo_env.base.errors import shorten
from skipbo_env.kernels.state import Array


class Memory:
    """Rows of an agent's `state`: arrays or tensors, alone or in tuples, lists and dicts."""

    def __init__(self, initial_state: Callable[[int], Any], rows: int) -> None:
        self._initial_state = initial_state
        self._state: Any = None  # made when it is first asked for
        self._forgotten = np.zeros(rows, bool)

    def forget(self, rows: Array) -> None:
        self._forgotten[rows] = True

    def clear(self) -> None:
        self._state = None

    def take(self, rows: Array) -> Any:
        """A copy of these rows, for the agent to change as it likes."""
        if self._state is None:
            self._state, self._forgotten[:] = self._initial(len(self._forgotten)), False
        if len(new := rows[self._forgotten[rows]]):
            self.put(new, self.checked(self._initial(len(new)), len(new)))
            self._forgotten[new] = False
        return _each(lambda kept: kept[rows], self._state)

    def checked(self, state: Any, count: int) -> Any:
        """What the agent returned, if it is `count` rows of the state that it began with."""

        def check(kept: Any, given: Any) -> Any:
            given, shape = _leaf(given), (count, *kept.shape[1:])
            if type(given) is not type(kept) or tuple(given.shape) != shape:
                raise _unlike(
                    f"{type(kept).__name__} of shape {shape}",
                    f"{type(given).__name__} of shape {tuple(given.shape)}",
                )
            return given

        return _each(check, self._state, state)

    def put(self, rows: Array, state: Any) -> None:
        def write(kept: Any, given: Any) -> Any:
            if given.dtype != kept.dtype:  # or zeros of integers would cut off what comes later
                kept, given = _in_wider_type(kept, given)
            kept[rows] = given
            return kept

        self._state = _each(write, self._state, state)

    def arrays(self) -> list[Array]:
        """Copies from which `restore` goes on."""
        arrays = [self._forgotten.copy()]
        if self._state is not None:
            _each(lambda kept: arrays.append(np.array(_on_cpu(kept))), self._state)
        return arrays

    def restore(self, arrays: Sequence[Array]) -> None:
        self._state, saved = None, iter(arrays[1:])
        if len(arrays) > 1:
            self._state = _each(
                lambda kept: _like(kept, next(saved)), self._initial(len(self._forgotten))
            )
        self._forgotten[:] = arrays[0]

    def _initial(self, count: int) -> Any:
        def copy(given: Any) -> Any:
            given = _leaf(given)
            if tuple(given.shape[:1]) != (count,):
                raise AgentError(
                    f"initial_state({count}) must give an array, or a tuple or dict of them, with "
                    f"{count} rows, not shape {tuple(given.shape)}; put the games on the first axis"
                )
            return given[np.arange(count)]

        return _each(copy, self._initial_state(count))


def _each(function: Callable[..., Any], state: Any, *others: Any) -> Any:
    """`state` with the function of each array in its place, and of the arrays at it in `others`."""
    if isinstance(state, Mapping):
        for other in others:
            if not isinstance(other, Mapping) or other.keys() != state.keys():
                raise _unlike(f"dict with the keys {shorten(list(state))}", shorten(other))
        return {key: _each(function, state[key], *(one[key] for one in others)) for key in state}
    if isinstance(state, tuple | list):
        for other in others:
            if not isinstance(other, tuple | list) or len(other) != len(state):
                raise _unlike(f"tuple of {len(state)}", shorten(other))
        parts = [_each(function, *alike) for alike in zip(state, *others, strict=True)]
        return getattr(type(state), "_make", type(state))(parts)  # a named tuple stays one
    return function(state, *others)


def _leaf(given: Any) -> Any:
    """A torch tensor stays one, without its gradients. Anything else becomes an array."""
    return given.detach() if hasattr(given, "detach") else np.asarray(given)


def _in_wider_type(kept: Any, given: Any) -> tuple[Any, Any]:
    """Never in the narrower one, which would round the memories of the other rows."""
    if isinstance(kept, np.ndarray):
        return kept.astype(np.result_type(kept, given), copy=False), given
    wider = sys.modules["torch"].promote_types(kept.dtype, given.dtype)
    return kept.to(given.device, wider), given.to(wider)


def _on_cpu(kept: Any) -> Any:
    return kept if isinstance(kept, np.ndarray) else kept.cpu().numpy()


def _like(kept: Any, saved: Array) -> Any:
    """In the saved type, which may be wider than the initial state's."""
    if isinstance(kept, np.ndarray):
        return saved.copy()
    return sys.modules["torch"].tensor(saved, device=kept.device)


def _unlike(expected: str, given: str) -> AgentError:
    return AgentError(
        f"act_batch must return the state in the form of initial_state: expected {expected}, "
        f"not {given}"
    )
