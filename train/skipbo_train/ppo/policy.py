"""`MovePolicy`: one small network scores every legal move."""

from functools import partial
from typing import Any, ClassVar, NamedTuple

import torch
from gymnasium.spaces import Space
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor, create_mlp
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from skipbo_env import SkipBoError
from skipbo_env.base.errors import shorten
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.observations import moves
from skipbo_env.observations.move_fields import FIELDS, HAND_SIZE, SAME_AS
from skipbo_train.ppo import compiled_actor
from skipbo_train.ppo.actor_kernels import NEVER
from skipbo_train.ppo.packed import still_packed
from skipbo_train.ppo.settings import Settings


class _Scores(NamedTuple):
    logits: Tensor  # by game and action
    games: Tensor  # with `actions`, the moves that were scored
    actions: Tensor


class ScoringPolicy(MaskableActorCriticPolicy):
    """What our policies share. Each reads one named observation as it is, and scores its moves."""

    observation: ClassVar[str]
    shapes: ClassVar[list[tuple[int, ...]]]
    usual_layers: ClassVar[dict[str, list[int]]]

    def __init__(
        self,
        observation_space: Space[Any],
        action_space: Space[Any],
        lr_schedule: Schedule,
        net_arch: list[int] | dict[str, list[int]] | None = None,
        activation_fn: type[nn.Module] = nn.ReLU,
        **options: Any,
    ) -> None:
        name = type(self).__name__
        if observation_space.shape not in self.shapes:
            raise SkipBoError(
                f"{name} reads the {self.observation} observation; make the environment with "
                f"observation='{self.observation}', or use 'MlpPolicy'"
            )
        extractor = options.get("features_extractor_class", FlattenExtractor)
        # A subclass's own `forward` may use one.
        if extractor is not FlattenExtractor and self.forward.__module__.startswith(__package__):
            raise SkipBoError(
                f"{name} reads the observation itself, and would never call a features "
                "extractor; leave out features_extractor_class, or use 'MlpPolicy'"
            )
        if isinstance(net_arch, dict) and net_arch.keys() - {"pi", "vf"}:
            raise SkipBoError(f"net_arch takes the keys pi and vf, not {shorten(list(net_arch))}")
        layers = self.usual_layers if net_arch is None else net_arch
        super().__init__(
            observation_space, action_space, lr_schedule, layers, activation_fn, **options
        )

    def _widths(self, part: str) -> list[int]:
        return self.net_arch.get(part, []) if isinstance(self.net_arch, dict) else self.net_arch

    def _network(self, inputs: int, widths: list[int], gain: float, last: float) -> nn.Sequential:
        layers = create_mlp(inputs, 1, widths, self.activation_fn)
        for layer in layers if self.ortho_init else ():
            self.init_weights(layer, gain=last if layer is layers[-1] else gain)
        return nn.Sequential(*layers)

    def _refuse_rescaled(self, numbers: Tensor) -> None:
        """A wrapper need not change the space, so only the values give it away."""
        if numbers.is_floating_point() and not torch.equal(numbers, numbers.round().abs()):
            raise SkipBoError(
                f"{type(self).__name__} needs its observation as it is, and scales it itself; "
                "leave out the wrapper that rescales it, or use VecNormalize(..., norm_obs=False)"
            )


class MovePolicy(ScoringPolicy):
    """A MaskablePPO policy for the `moves` observation.

    The actor scores the rows of the legal moves, and the critic reads the last row. Moves with
    equal rows count as one, which is played as the lowest of their actions. `net_arch` is as in
    SB3: `{"pi": [64, 64], "vf": [128, 128]}`.
    """

    observation, shapes = "moves", [moves.space(2).shape]
    usual_layers: ClassVar = {"pi": Settings().actor, "vf": Settings().critic}
    scale: Tensor

    def _build(self, lr_schedule: Schedule) -> None:
        # Counts shrink by their range, but less than in proportion: one card more often matters.
        scale = torch.tensor([min(field.high**-0.5, 3 / field.high) for field in FIELDS])
        scale[SAME_AS] = 0
        self.register_buffer("scale", scale)
        self.actor = self._network(len(FIELDS), self._widths("pi"), 1, 0.01)
        self.critic = self._network(len(FIELDS) - HAND_SIZE, self._widths("vf"), 1, 0.1)
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        usual = (self.optimizer_class, self.optimizer_kwargs) == (torch.optim.Adam, {"eps": 1e-5})
        if usual and compiled_actor.fits(self.actor):
            options["fused"] = True  # with a network this small, Adam's time goes on its calls
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _score(self, obs: Any, masks: Any) -> _Scores:
        if not _exporting():
            self._refuse_rescaled(obs[:, moves.POSITION])
        masks = obs[:, :ACTIONS, SAME_AS] if masks is None else masks
        if not torch.is_tensor(masks):  # or else an export would keep it as a constant
            masks = torch.as_tensor(masks, device=obs.device)
        masks = masks.reshape(-1, ACTIONS).bool()
        games, actions = masks.nonzero(as_tuple=True)
        rows = obs.reshape(-1, len(FIELDS)).index_select(0, games * obs.shape[1] + actions)
        first = rows[:, SAME_AS].long() - 1  # -1 for an illegal move that the mask lets through
        unmatched = (first >= 0) & ~masks[games, first]
        scored = ((first == actions) | unmatched).nonzero().squeeze(1)
        games, actions, rows = (one.index_select(0, scored) for one in (games, actions, rows))
        scores = self.actor(rows.float() * self.scale).squeeze(1)
        logits = scores.new_full(masks.shape, NEVER).index_put_((games, actions), scores)
        return _Scores(logits, games, actions)

    def _choose(self, obs: Any, masks: Any, deterministic: bool) -> tuple[Tensor, Tensor]:
        """The actions, drawn by the Gumbel-max trick, and all the logits."""
        logits, games, actions = self._score(obs, masks)
        noisy = logits.detach()
        if not deterministic:
            noise = _gumbel(games)
            noisy = noisy.index_put((games, actions), noisy[games, actions] + noise)
        return noisy.argmax(1), logits

    def predict_values(self, obs: Any) -> Tensor:
        """The columns before HAND_SIZE describe a move, and the last row has none."""
        if (packed := still_packed(obs)) is None:
            position = obs[:, moves.POSITION]
        else:
            position = torch.from_numpy(packed.rows[packed.where[:, moves.POSITION]])
        values: Tensor = self.critic(position[:, HAND_SIZE:].float() * self.scale[HAND_SIZE:])
        return values

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        if not torch.is_grad_enabled() and (scored := self._compiled(obs, action_masks)):
            noise = None if deterministic else _gumbel(torch.empty(scored.count))
            actions, log_prob = scored.choose(noise)
            return actions, self.predict_values(obs), log_prob
        actions, logits = self._choose(obs, action_masks, deterministic)
        log_prob = logits.log_softmax(1).gather(1, actions[:, None]).squeeze(1)
        return actions, self.predict_values(obs), log_prob

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Tensor:
        return self._choose(observation, action_masks, deterministic)[0]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        actions = actions.long().flatten()
        in_torch = partial(self._evaluate, obs, actions, action_masks)
        scored = self._compiled(obs, action_masks)
        log_prob, entropy = scored.evaluate(actions, in_torch) if scored else in_torch()
        return self.predict_values(obs), log_prob, entropy

    def _compiled(self, obs: Tensor, masks: Any) -> compiled_actor.Moves | None:
        if _exporting() or not compiled_actor.fits(self.actor):
            return None
        seen = compiled_actor.readable(obs)
        return None if seen is None else compiled_actor.Moves(self.actor, self.scale, seen, masks)

    def _evaluate(self, obs: Tensor, actions: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        scores = self._score(obs, masks)
        log_probs = scores.logits.log_softmax(1)
        of_scored = log_probs[scores.games, scores.actions]
        terms = -of_scored.exp() * of_scored
        entropy = terms.new_zeros(len(obs)).index_add_(0, scores.games, terms)
        # An action from elsewhere, as in imitation, may be one that an equal move stands for.
        games = torch.arange(len(obs), device=obs.device)
        first = obs[games, actions, SAME_AS].long() - 1
        stood_for = (scores.logits[games, actions] == NEVER) & (first >= 0)
        return log_probs[games, torch.where(stood_for, first, actions)], entropy

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self._score(obs, action_masks).logits)


def _gumbel(like: Tensor) -> Tensor:
    return -(-torch.rand_like(like, dtype=torch.float32).clamp(min=1e-20).log()).log()


def _exporting() -> bool:
    return bool(torch.jit.is_tracing() or torch.compiler.is_compiling())  # type: ignore[attr-defined, no-untyped-call]
