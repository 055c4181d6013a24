"""Runs a small `MovePolicy` actor in kernels, where torch would mostly be moving memory about."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array
from skipbo_env.kernels.vectors import WIDTH
from skipbo_env.observations import moves
from skipbo_env.observations.move_fields import SAME_AS
from skipbo_train.ppo import actor_kernels as kernels
from skipbo_train.ppo.actor_kernels import COLUMNS, NEVER
from skipbo_train.ppo.packed import BLANK, Packed, still_packed

_LAYERS = [nn.Linear, nn.ReLU, nn.Linear]
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


def readable(obs: Tensor) -> Packed | None:
    """The observations as the kernels read them, if they can."""
    if (packed := still_packed(obs)) is None and obs.dtype == torch.int8 and obs.is_cpu:
        packed = Packed.of(obs.numpy()) if obs.shape[2:] == (COLUMNS,) else None
    return packed if packed is not None and packed.where.shape[1] == moves.POSITION + 1 else None


def fits(actor: Any) -> bool:
    """Whether the kernels do just what this actor would: one plain rectified layer, on the CPU."""
    if type(actor) is not nn.Sequential or list(map(type, actor)) != _LAYERS:
        return False
    layers: Any = actor
    first, _, last = layers
    units = first.out_features
    return bool(
        units % WIDTH == 0
        and (first.weight.shape, last.weight.shape) == ((units, COLUMNS), (1, units))
        and first.weight.is_cpu
        and first.weight.dtype == torch.float32
        and first.bias is not None
        and last.bias is not None
        and not any(getattr(module, hooks) for module in (actor, *actor) for hooks in _HOOKS)
    )


class Moves:
    """The scored moves of some games, with their probabilities under an actor that `fits`."""

    def __init__(self, actor: nn.Sequential, scale: Tensor, seen: Packed, masks: Any) -> None:
        self._seen, self._scale, games = seen, scale.numpy(), len(seen.where)
        given = seen.rows[seen.where[:, :ACTIONS], SAME_AS] if masks is None else np.asarray(masks)
        legal = (given.reshape(games * ACTIONS) != 0).view(np.int8)
        self._actions, places = np.zeros((2, np.count_nonzero(legal) + 1), np.int64)
        self._starts, rows = np.empty(games + 1, np.int64), (seen.rows.ravel(), BLANK)
        self.count = kernels.pick(*rows, seen.where, legal, self._starts, self._actions, places)
        self._rows = *rows, self._starts, places
        first, _, last = actor
        self._parameters: list[Any] = [first.weight, first.bias, last.weight, last.bias]
        # The last bias is left out, as it moves all of a game's scores alike.
        weights, biases, outputs = (one.detach().numpy() for one in self._parameters[:3])
        layers = (weights * self._scale).T.flatten(), biases.flatten(), outputs.flatten()
        self._outputs, self._hidden = layers[2], np.empty(self.count * len(biases), np.float32)
        self._log_chances, self._chances = np.empty((2, self.count), np.float32)
        kernels.score(*self._rows, *layers, self._hidden, self._log_chances)
        self.entropies = np.empty(games, np.float32)
        kernels.normalise(self._starts, self._log_chances, self._chances, self.entropies)
        self._chosen = np.empty(games, np.int64)

    def choose(self, noise: Tensor | None) -> tuple[Tensor, Tensor]:
        """The best actions, once `noise` is added to each move, and their log-probabilities."""
        values = self._log_chances
        kernels.best(
            self._starts, values if noise is None else values + noise.numpy(), self._chosen
        )
        actions = np.where(self._chosen < 0, 0, self._actions[self._chosen])
        return torch.from_numpy(actions), self.log_chances()

    def evaluate(self, actions: Tensor, in_torch: Callable[[], tuple[Tensor, Tensor]]) -> Any:
        """The log-probabilities of these actions and the entropies, as `in_torch` gives them."""
        taken = np.ascontiguousarray(actions.numpy())
        if taken.shape != self._chosen.shape or ((taken < 0) | (taken >= ACTIONS)).any():
            return in_torch()
        rows, where = self._seen
        equal = rows[where[np.arange(len(taken)), taken], SAME_AS].astype(np.int64) - 1
        kernels.find(self._starts, self._actions, taken, equal, self._chosen)
        return _Evaluation.apply(self, in_torch, *self._parameters)  # type: ignore[no-untyped-call]

    def log_chances(self) -> Tensor:
        found, result = self._chosen >= 0, np.full(len(self._chosen), NEVER, np.float32)
        result[self._starts[1:] == self._starts[:-1]] = -np.log(ACTIONS)  # no move is better
        result[found] = self._log_chances[self._chosen[found]]
        return torch.from_numpy(result)

    def gradients(self, by_log_chance: Array, by_entropy: Array) -> list[Array]:
        """By each of the actor's parameters, from those by each game's two results."""
        by_move = partial(np.repeat, repeats=np.diff(self._starts))
        spread = by_move(by_entropy) * (self._log_chances + by_move(self.entropies))
        by_score = -self._chances * (by_move(by_log_chance) + spread)
        found, units = self._chosen >= 0, len(self._outputs)
        by_score[self._chosen[found]] += by_log_chance[found]
        weights, biases, outputs = (
            np.zeros(n, np.float32) for n in (COLUMNS * units, units, units)
        )
        kernels.weight_gradients(
            *self._rows, self._hidden, self._outputs, by_score, weights, biases, outputs
        )
        by_weight = np.ascontiguousarray(weights.reshape(COLUMNS, units).T * self._scale)
        return [by_weight, biases, outputs[None], np.zeros(1, np.float32)]


class _Evaluation(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scored: Moves, in_torch: Any, *parameters: Tensor) -> Any:
        ctx.scored, ctx.in_torch = scored, in_torch
        ctx.save_for_backward(*parameters)  # so that torch notices if they change meanwhile
        return scored.log_chances(), torch.tensor(scored.entropies)

    @staticmethod
    def backward(ctx: Any, *slopes: Tensor) -> Any:
        parameters = ctx.saved_tensors
        if not torch.is_grad_enabled():
            gradients = ctx.scored.gradients(*(slope.numpy() for slope in slopes))
            return None, None, *map(torch.from_numpy, gradients)
        # The caller wants gradients of these gradients, which only torch's own graph has.
        wanted = [one for one in parameters if one.requires_grad]
        found = iter(torch.autograd.grad(ctx.in_torch(), wanted, slopes, create_graph=True))
        return None, None, *(next(found) if one.requires_grad else None for one in parameters)
