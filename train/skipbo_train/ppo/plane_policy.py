"""`PlanePolicy`: learns from the piles themselves, with weights shared round the numbers."""

from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Space
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from skipbo_agents.plane_network.inputs import (
    MOVE_INPUTS,
    NUMBER_INPUTS,
    OWN_STOCK,
    TABLE_INPUTS,
    TAPS,
    arrange,
    split_by_top,
    taps,
)
from skipbo_env import SkipBoError
from skipbo_env.base.checks import whole_number
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array
from skipbo_env.observations import planes
from skipbo_env.rules import MAX_PLAYERS
from skipbo_train.ppo.actor_kernels import NEVER
from skipbo_train.ppo.policy import ScoringPolicy

_VALUE_SCALE = 0.2  # a stock card earns only a few hundredths


class _Outputs(NamedTuple):
    logits: Tensor  # by game and action
    values: Tensor
    same_as: Tensor


class CycleLayer(nn.Module):
    """Each number reads all the numbers, with one set of weights for each distance between them."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(TAPS, channels, channels) / (TAPS * channels) ** 0.5)
        self.from_table = nn.Linear(TABLE_INPUTS, channels)

    def forward(self, channels: Tensor, table: Tensor) -> Tensor:
        _, top, width = channels.shape
        order = torch.as_tensor(taps(top).ravel(), device=channels.device)
        matrix = self.weight.index_select(0, order).view(top, top, width, width).transpose(1, 2)
        mixed = channels.flatten(1) @ matrix.reshape(top * width, top * width)
        result: Tensor = mixed.view_as(channels) + self.from_table(table)[:, None]
        return result


class PlanePolicy(ScoringPolicy):
    """A MaskablePPO policy for the `planes` observation, at any table and with any deck.

    Each number has `channels` units, which pass through `cycles` layers round the cycle of numbers.
    A move is scored from the units of its number and of the card under it, whichever pile that is.
    `net_arch` gives the hidden layers of those scorers and the critic: `{"pi": [32], "vf": [64]}`.
    """

    observation = "planes"
    shapes: ClassVar = [planes.space(seats).shape for seats in range(2, MAX_PLAYERS + 1)]
    usual_layers: ClassVar = {"pi": [32], "vf": [64]}

    def __init__(
        self,
        observation_space: Space[Any],
        action_space: Space[Any],
        lr_schedule: Schedule,
        net_arch: list[int] | dict[str, list[int]] | None = None,
        activation_fn: type[nn.Module] = nn.ReLU,
        *,
        channels: int = 16,
        cycles: int = 2,
        **options: Any,
    ) -> None:
        self.channels = whole_number("channels", channels, 1, 256)
        self.cycle_count = whole_number("cycles", cycles, 0, 16)
        super().__init__(
            observation_space, action_space, lr_schedule, net_arch, activation_fn, **options
        )

    def _build(self, lr_schedule: Schedule) -> None:
        pi, vf, both = self._widths("pi"), self._widths("vf"), 2 * self.channels
        self.activation = self.activation_fn()
        self.first = nn.Linear(NUMBER_INPUTS, self.channels)
        if self.ortho_init:
            self.init_weights(self.first, gain=2**0.5)
        self.cycles = nn.ModuleList(CycleLayer(self.channels) for _ in range(self.cycle_count))
        head = partial(self._network, gain=2**0.5, last=0.01)
        # Plays are few and decide the game, so they get twice the units.
        self.plays = head(both + MOVE_INPUTS, [2 * width for width in pi])
        self.endings = head(both + MOVE_INPUTS, pi)
        self.critic = head(both + TABLE_INPUTS, vf)
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        ours = {"channels": self.channels, "cycles": self.cycle_count}
        return super()._get_constructor_parameters() | ours

    def _run(self, obs: Any, masks: Any) -> _Outputs:
        if torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
            raise SkipBoError(
                "PlanePolicy can't be traced or exported, since compiled code regroups its inputs; "
                "a run's .safetensors file plays with NumPy alone"
            )
        self._refuse_rescaled(obs)
        observations = obs.detach().cpu().numpy()
        if masks is not None:
            masks = torch.as_tensor(masks).cpu().numpy().reshape(-1, ACTIONS)
        groups = split_by_top(observations, masks)
        if len(groups) < 2:
            return self._run_one_top(observations, masks)
        parts = [
            self._run_one_top(observations[rows], None if masks is None else masks[rows])
            for rows in groups
        ]
        order = self._tensor(np.concatenate(groups).argsort())
        return _Outputs(*(torch.cat(both)[order] for both in zip(*parts, strict=True)))

    def _run_one_top(self, observations: Array, masks: Array | None) -> _Outputs:
        inputs = arrange(observations, masks)
        numbers, table = self._tensor(inputs.numbers), self._tensor(inputs.table)
        channels = self.activation(self.first(numbers))
        for cycle in self.cycles:
            channels = channels + self.activation(cycle(channels, table))
        at_stock = torch.bmm(numbers[:, None, :, OWN_STOCK], channels)[:, 0]
        values = self.critic(torch.cat([channels.mean(1), at_stock, table], 1)) * _VALUE_SCALE
        rows = torch.cat([channels.flatten(0, 1), channels.new_zeros(1, self.channels)])
        logits = rows.new_full((len(observations) * ACTIONS,), NEVER)
        for head, moves in ((self.plays, inputs.plays), (self.endings, inputs.endings)):
            moved = rows.index_select(0, self._tensor(moves.numbers.ravel()))
            joined = torch.cat([moved.view(-1, 2 * self.channels), self._tensor(moves.inputs)], 1)
            logits.index_copy_(0, self._tensor(moves.places), head(joined)[:, 0])
        return _Outputs(logits.view(-1, ACTIONS), values, self._tensor(inputs.same_as))

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.first.weight.device)

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values, _ = self._run(obs, action_masks)
        log_probs = logits.log_softmax(1)
        if deterministic:
            actions = logits.argmax(1)
        else:
            sums = logits.detach().softmax(1).cumsum(1)
            actions = (sums <= torch.rand_like(values) * sums[:, -1:]).sum(1)
        return actions, values, log_probs.gather(1, actions[:, None])[:, 0]

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Tensor:
        return self.forward(observation, deterministic, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        return self._run(obs, np.zeros((len(obs), ACTIONS), bool)).values

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values, same_as = self._run(obs, action_masks)
        log_probs, actions = logits.log_softmax(1), actions.long().view(-1, 1)
        # An action from elsewhere, as in imitation, may be one that an equal move stands for.
        first = same_as.gather(1, actions).long()
        log_prob = log_probs.gather(1, torch.where(first < 0, actions, first))[:, 0]
        return values, log_prob, -(logits.softmax(1) * log_probs).sum(1)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self._run(obs, action_masks).logits)
