"""The keys of a PPO recipe. The defaults are `quick`'s."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, Self

import tomli_w
from pydantic import Field, field_validator, model_validator

from skipbo_env import Rules, SkipBoError
from skipbo_env.base.checks import one_of
from skipbo_env.kernels.rewards import REWARDS
from skipbo_env.observations import OBSERVATIONS
from skipbo_env.rules import is_usual
from skipbo_env.rules.lenient import tidy_name, tidy_rules
from skipbo_env.rules.options import OPTIONS, PRESETS
from skipbo_train.run.settings import (
    CURRENT,
    PAST,
    Count,
    Opponents,
    Recipe,
    RecipeError,
    RuleChanges,
    Section,
    Share,
    Weight,
    agent_name,
)

POLICIES = ("move", "plane", "mlp")
MAX_ROLLOUT = 2**20  # steps in one update
_SEATLESS = ("moves", "features")  # these have one shape at every table, and no match totals

Layers = Annotated[list[Annotated[int, Field(ge=1, le=8192)]], Field(max_length=16)]


class Stage(Section):
    """A part of a curriculum. What it leaves out is as in the recipe."""

    until: Count
    """Updates that begin before this many steps are in this stage, or in an earlier one."""
    rules: RuleChanges = Field(default={})
    """Changes to the rules of every table."""
    opponents: Opponents | None = None


class Lesson(NamedTuple):
    """What is played in a stage, or after the last."""

    tables: list[Rules]
    opponents: dict[str, float]


class Settings(Recipe):
    observation: str = "moves"
    """A named observation, or `file.py:name` of an `Observation`."""
    pad_seats: bool = False
    """Pad the observation to six seats, so that one network plays at every table."""
    reward: str = "progress"
    """`progress`, `win`, `points`, or `file.py:name` of a function (before, after) of views."""
    match: bool = False
    """An episode is a whole match."""
    policy: str = "move"
    """`move` for `MovePolicy`, `plane` for `PlanePolicy`, `mlp` for SB3's, or `file.py:Class`."""
    actor: Layers = Field(default=[32])
    """The widths of the policy's hidden layers."""
    critic: Layers = Field(default=[64, 64])
    """The widths of the value function's hidden layers."""
    policy_kwargs: dict[str, Any] = Field(default={})
    """More arguments for the policy's class."""
    start_from: str = ""
    """A run's folder, a weights file, a `.zip` or `ppo`, whose network this run starts with."""
    opponents: Opponents = Field(default={"greedy": 1.0})
    """Agents and their weights. `current` is the learner, and `past` its snapshots."""
    partner: str = ""
    """`current` or an agent, for the partner's seat. By default it is drawn with the opponents."""
    stages: Annotated[list[Stage], Field(max_length=64)] = Field(default=[])
    """A curriculum, after which the recipe's own rules and opponents apply."""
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
    """The discount for each of the learner's actions. A turn has about four."""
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

    @field_validator("partner")
    @classmethod
    def _one_agent(cls, name: str) -> str:
        if agent_name(name) == PAST:
            raise RecipeError("partner is one agent, and past is several; use current, or an agent")
        return agent_name(name)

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
        rollout, lessons = self.n_envs * self.n_steps, self.lessons()
        tables = [rules for lesson in lessons for rules in lesson.tables]
        if not all(any(lesson.opponents.values()) for lesson in lessons):
            raise RecipeError("opponents needs an agent with a weight above 0, such as greedy")
        if self.policy == "move" and self.observation != "moves":
            raise RecipeError("policy 'move' reads only the moves observation; set policy=mlp")
        if self.policy == "plane" and self.observation != "planes":
            raise RecipeError("policy 'plane' reads only the planes; set observation=planes")
        if self.n_envs < len(self.tables):
            raise RecipeError(f"n_envs must be at least {len(self.tables)}, one for each table")
        if not 2 <= rollout <= MAX_ROLLOUT:
            raise RecipeError(f"n_envs * n_steps must be from 2 to {MAX_ROLLOUT}, not {rollout}")
        if rollout % self.batch_size == 1:  # its advantage can't be normalised
            raise RecipeError(
                "batch_size leaves a last batch of one step; use a divisor of "
                f"n_envs * n_steps, {rollout}"
            )
        by_size = self.observation not in _SEATLESS and ":" not in self.observation
        if by_size and len({rules.players for rules in tables}) > 1 and not self.pad_seats:
            raise RecipeError(
                f"the {'stages and ' * bool(self.stages)}tables differ in size, which would change "
                f"the shape of {self.observation}; set pad_seats=true"
            )
        if self.match and self.observation in _SEATLESS:
            raise RecipeError(
                f"in a match the policy must see the totals, and {self.observation} has none; "
                "set observation=planes and policy=plane"
            )
        if self.partner and not any(rules.partners for rules in tables):
            raise RecipeError(
                "partner needs a table with partners; set rules.players=4 and rules.partners=true"
            )
        self._check_stages(rollout)
        return self

    def _check_stages(self, rollout: int) -> None:
        start = 0  # of the stage's first update
        for number, stage in enumerate(self.stages, start=1):
            if start >= min(stage.until, self.steps):
                low = "steps" if start < stage.until else "its until"
                raise RecipeError(
                    f"stage {number} would never be played: it would begin at {start:,} steps, as "
                    f"an update takes {rollout:,}; raise {low}"
                )
            start = -(-stage.until // rollout) * rollout

    def lessons(self) -> list[Lesson]:
        """One for each stage, and last the recipe's own."""
        lessons = []
        set_before = {key for table in self.tables for key in self.rules | table}
        for number, stage in enumerate(self.stages, start=1):
            preset = PRESETS.get(str(stage.rules.get("preset")))
            if preset and (both := set_before & {"preset", *preset.options(2)}):
                raise RecipeError(
                    f"stage {number}: its preset and the recipe's rules both set {min(both)}; "
                    "give the stage single options, such as stock_size = 10"
                )
            try:
                tables = [tidy_rules(self.rules | table | stage.rules) for table in self.tables]
            except SkipBoError as error:
                raise RecipeError(f"stage {number}: {error}") from None
            lessons.append(
                Lesson(tables, self.opponents if stage.opponents is None else stage.opponents)
            )
        return [*lessons, Lesson(self.all_rules(), self.opponents)]

    def stage_at(self, steps: int) -> int:
        """The place in `lessons` of the update that begins at these steps."""
        return sum(stage.until <= steps for stage in self.stages)

    def agent_names(self) -> list[str]:
        met = [name for one in self.lessons() for name, weight in one.opponents.items() if weight]
        named = [name for name in (*met, self.partner) if name not in ("", CURRENT, PAST)]
        return [*super().agent_names(), *named]

    def doubts(self) -> Iterator[str]:
        for key, option in OPTIONS.items() if not self.match else ():
            # A preset brings its own scoring, which its user has not asked for.
            for_match = option.part == "match" and key != "scoring"
            if for_match and not all(is_usual(rules, key) for rules in self.all_rules()):
                yield f"rules.{key} has an effect only in a match; set match=true"
        layers = {"pi": self.actor, "vf": self.critic}
        usual_layers = {"pi": Settings().actor, "vf": Settings().critic}
        if layers not in (usual_layers, self.policy_kwargs.get("net_arch", layers)):
            yield "net_arch in policy_kwargs replaces actor and critic; keep one"

    def plays_matches(self) -> bool:
        return self.match

    def fixed_partner(self) -> str | None:
        return None if self.partner in ("", CURRENT) else self.partner
