"""The keys of a value recipe."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from skipbo_agents.champion.choice import MAX_REFINED
from skipbo_agents.champion.network import ENCODINGS, MAX_UNITS
from skipbo_agents.search.turn import MAX_NODES
from skipbo_env.kernels.vectors import WIDTH
from skipbo_train.run.settings import CURRENT, PAST, Opponents, Recipe, RecipeError, Share


class Settings(Recipe):
    """A step is one round."""

    threads: Annotated[int, Field(ge=0, le=256)] = 0
    """0 is one for each core. The weights don't depend on it."""
    device: Literal["cpu"] = "cpu"
    encoding: Annotated[int, Field(ge=1, le=len(ENCODINGS))] = 1
    start_from: str | None = None
    """A champion, a run's folder or a weights file. Without it, the weights start at random."""
    start_scale: Annotated[float, Field(gt=0, le=10)] = 1
    """Of those random weights. Larger ones learn sooner."""
    units: Annotated[int, Field(ge=WIDTH, le=MAX_UNITS, multiple_of=WIDTH)] = 192
    games_per_update: Annotated[int, Field(ge=1, le=100_000)] = 240
    batch_size: Annotated[int, Field(ge=1, le=10**7)] = 512
    learning_rate: Annotated[float, Field(gt=0, le=0.1)] = 5e-4
    anneal_to: Share = 0.02
    weight_decay: Share = 0.03
    td_lambda: Share = 0.5
    remove_luck: bool = False
    average_over: Annotated[int, Field(ge=0, le=10**9)] = 0
    """The agent is a running mean of the weights over about this many rounds."""
    nodes: Annotated[int, Field(ge=2, le=MAX_NODES)] = 200
    refined: Annotated[int, Field(ge=0, le=MAX_REFINED)] = 2
    window: Annotated[float, Field(ge=0, le=100)] = 0
    """Self-play skips lines that seem this many stock cards worse than the best. 0 skips none."""
    opponents: Annotated[Opponents, Field(min_length=1)] = Field(default={CURRENT: 1.0})
    """Who takes the other sides, by share of the rounds. `current` is self-play."""
    exploration: Share = 0.0
    """The share of decisions at which a line is picked at random."""

    @field_validator("opponents")
    @classmethod
    def _known(cls, opponents: dict[str, float]) -> dict[str, float]:
        if PAST in opponents:
            raise RecipeError(
                f"opponents: a value recipe keeps no {PAST!r} agents; give {CURRENT!r}, "
                "or a weights file from keep_every"
            )
        if not any(opponents.values()):
            raise RecipeError("opponents: give at least one a weight above 0")
        return opponents

    @model_validator(mode="after")
    def _one_start(self) -> Self:
        if self.start_from is not None and self.start_scale != 1:
            raise RecipeError("start_scale is for random weights; with start_from, set it to 1")
        return self

    def agent_names(self) -> list[str]:
        return [*super().agent_names(), *(name for name in self.opponents if name != CURRENT)]
