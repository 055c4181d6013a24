"""The keys of a PPO recipe. The defaults are `quick`'s."""

from typing import Annotated, Any, Self

import tomli_w
from pydantic import Field, field_validator, model_validator

from skipbo_env.checks import one_of
from skipbo_env.kernels.rewards import REWARDS
from skipbo_env.lenient import tidy_name
from skipbo_env.observations import OBSERVATIONS
from skipbo_train.run.settings import Count, Opponents, Recipe, RecipeError, Share, Weight

POLICIES = ("move", "mlp")
MAX_ROLLOUT = 2**20  # steps in one update

Layers = Annotated[list[Annotated[int, Field(ge=1, le=8192)]], Field(max_length=16)]


class Settings(Recipe):
    observation: str = "moves"
    """`moves`, `planes`, `cards`, or `file.py:name` of an `Observation`."""
    pad_seats: bool = False
    """Pad `planes` or `cards` to six seats, so that one network plays at every table."""
    reward: str = "progress"
    """`progress`, `win`, `points`, or `file.py:name` of a function (before, after) of views."""
    policy: str = "move"
    """`move` for `MovePolicy`, `mlp` for SB3's own, or `file.py:Class`."""
    actor: Layers = Field(default=[32])
    """The widths of the policy's hidden layers."""
    critic: Layers = Field(default=[64, 64])
    """The widths of the value function's hidden layers."""
    policy_kwargs: dict[str, Any] = Field(default={})
    """More arguments for the policy's class."""
    start_from: str = ""
    """A run's folder, a weights file or `ppo`, whose network this run starts with."""
    opponents: Opponents = Field(default={"greedy": 1.0})
    """Agents and their weights. `current` is the learner, and `past` its snapshots."""
    hardness: Annotated[float, Field(ge=0, le=10)] = 1.0
    """An opponent's share of games is its weight times its win rate to this power."""
    snapshots: Annotated[int, Field(ge=1, le=64)] = 3
    """How many snapshots `past` keeps."""
    snapshot_every: Count = 1_000_000
    """Steps between snapshots."""
    n_envs: Annotated[int, Field(ge=1, le=2**16)] = 512
    """Games in play at once."""
    n_steps: Annotated[int, Field(ge=1)] = 32
    """Steps in each game between updates."""
    batch_size: Annotated[int, Field(ge=2)] = 1024
    """Steps in one gradient step."""
    n_epochs: Annotated[int, Field(ge=1, le=1000)] = 1
    """Passes over each rollout."""
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 5e-3
    """Adam's rate at the start."""
    ent_coef: Weight = 0.01
    """The weight of the entropy bonus at the start."""
    anneal_to: Share = 0.1
    """Those two fall in a line to this share of their starting values at `steps`."""
    gamma: Share = 0.97
    """The discount for each of the learner's actions."""
    gae_lambda: Share = 0.8
    """How far advantages follow real rewards rather than the critic."""
    clip_range: Annotated[float, Field(gt=0, le=10)] = 0.2
    """PPO's limit on the change in an action's probability."""
    vf_coef: Weight = 0.5
    """The weight of the critic's loss."""
    max_grad_norm: Annotated[float, Field(gt=0)] = 0.5
    """Larger gradients are scaled down to this."""

    @field_validator("observation", "reward", "policy")
    @classmethod
    def _ours_or_a_plug_in(cls, name: str, about: Any) -> str:
        key = about.field_name
        ours = {"observation": OBSERVATIONS, "reward": REWARDS, "policy": POLICIES}[key]
        return name if ":" in name else one_of(key, tidy_name(name), ours, RecipeError)

    @field_validator("policy_kwargs")
    @classmethod
    def _plain(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            tomli_w.dumps(arguments)
        except TypeError:
            raise RecipeError(
                "policy_kwargs takes only what TOML holds; set the rest in your policy's class"
            ) from None
        return arguments

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        rollout, sizes = self.n_envs * self.n_steps, {rules.players for rules in self.all_rules()}
        if not any(self.opponents.values()):
            raise RecipeError("opponents needs an agent with a weight above 0, such as greedy")
        if self.policy == "move" and self.observation != "moves":
            raise RecipeError("policy 'move' reads only the moves observation; set policy=mlp")
        if self.n_envs < len(self.tables):
            raise RecipeError(f"n_envs must be at least {len(self.tables)}, one for each table")
        if not 2 <= rollout <= MAX_ROLLOUT:
            raise RecipeError(f"n_envs * n_steps must be from 2 to {MAX_ROLLOUT}, not {rollout}")
        if rollout % self.batch_size == 1:  # its advantage can't be normalised
            raise RecipeError(
                "batch_size leaves a last batch of one step; use a divisor of "
                f"n_envs * n_steps, {rollout}"
            )
        if len(sizes) > 1 and self.observation in ("planes", "cards") and not self.pad_seats:
            raise RecipeError("the tables differ in size; set pad_seats=true")
        return self
