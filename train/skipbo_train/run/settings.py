"""The keys that every recipe has, and how a recipe's values are checked."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from skipbo_env import Rules, SkipBoError
from skipbo_env.base.errors import shorten, unknown
from skipbo_env.rules.lenient import (
    tidy_flag,
    tidy_keys,
    tidy_name,
    tidy_number,
    tidy_options,
    tidy_rules,
)

VERSION = 1

Count = Annotated[int, Field(ge=1, le=10**15)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=10**6)]

CURRENT, PAST = "current", "past"  # in place of an agent: the learner itself, and its snapshots


class RecipeError(SkipBoError):
    """A recipe has a key or a value that can't be used."""


class Section(BaseModel):
    """A table of a recipe. It takes names and numbers as people type them."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        table = tidy_keys(given, cls.model_fields, cls.__name__.lower(), RecipeError)
        return {key: _tidy(cls.model_fields[key].annotation, table[key]) for key in table}

    @classmethod
    def check(cls, table: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            raise RecipeError(_explain(error.errors()[0])) from None


def _tidy(kind: Any, value: Any) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Annotated, Union, UnionType):
        return _tidy(inner[0], value)
    if origin is list:
        if isinstance(value, str):
            value = split_list(value)
        items = value if isinstance(value, list | tuple) else [value]
        return [_tidy(inner[0], item) for item in items]
    if origin is dict and isinstance(value, Mapping):
        return {key: _tidy(inner[1], item) for key, item in value.items()}
    if origin is Literal and isinstance(value, str):
        return tidy_name(value)
    if hasattr(value, "item") and getattr(value, "shape", None) == ():  # a NumPy number
        value = value.item()
    if kind in (int, float):
        return tidy_number(value)
    if kind is bool:
        return tidy_flag(value)
    return str(value).strip() if kind is str and isinstance(value, str | Path) else value


def each_text(value: Any, change: Callable[[str], Any]) -> Any:
    """`value`, with `change` applied to every string in it, however deep in lists and tables."""
    if isinstance(value, list):
        return [each_text(item, change) for item in value]
    if isinstance(value, dict):
        return {each_text(key, change): each_text(item, change) for key, item in value.items()}
    return change(value) if isinstance(value, str) else value


def split_list(text: str) -> list[str]:
    """Split `a,b` or `[a, b]` at the commas that are outside brackets."""
    text = text.strip()
    if text[:1] + text[-1:] == "[]":
        text = text[1:-1]
    items, depth = [""], 0
    for letter in text:
        depth += (letter in "([{") - (letter in ")]}")
        if letter == "," and depth == 0:
            items.append("")
        else:
            items[-1] += letter
    return [item.strip() for item in items if item.strip()]


def agent_name(typed: str) -> str:
    return tidy_name(typed) if tidy_name(typed) in (CURRENT, PAST) else typed.strip()


def _weighted(given: Any) -> Any:
    names = split_list(given) if isinstance(given, str) else given
    if isinstance(names, Mapping):
        return {agent_name(str(name)): weight for name, weight in names.items()}
    if not isinstance(names, list | tuple):
        raise RecipeError("opponents must be a name, a list of names or a table of weights")
    return dict(Counter(agent_name(str(name)) for name in names))


Opponents = Annotated[dict[str, Weight], BeforeValidator(_weighted)]
"""Agents and their weights, from a name, a list of names or a table."""


def _rule_changes(given: Any, about: Any) -> Any:
    given = given.to_dict() if isinstance(given, Rules) else given
    if not isinstance(given, dict):
        return given
    plain = {key: _tidy(object, value) for key, value in given.items()}
    options = tidy_options(plain, about.field_name, RecipeError)
    return {key: value for key, value in options.items() if value is not None}


RuleChanges = Annotated[dict[str, Any], BeforeValidator(_rule_changes)]
"""Only the options that are given, since the defaults depend on the table."""


def _explain(fault: Any) -> str:
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, SkipBoError):
        return str(cause)
    key = ".".join(str(part) for part in fault["loc"] if not isinstance(part, int))
    if fault["type"] == "missing":
        return f"{key} is missing; add `{fault['loc'][-1]} = ...`"
    if fault["type"] == "model_type":
        return (
            f"{key} takes TOML tables, not {shorten(fault['input'])}; write each as "
            '{key = value, ...}, with = for the colon and "quotes" round a name'
        )
    if fault["type"] == "literal_error":
        return unknown(key, fault["input"], fault["ctx"]["expected"].split("'")[1::2])
    words = fault["msg"].removeprefix("Input ").replace("a valid integer", "a whole number")
    words = f" {words}" if words.startswith("should") else f": {cause or words.lower()}"
    return f"{key}{words}, not {shorten(fault['input'])}"


class Evaluation(Section):
    """The games that draw the learning curve and pick the best agent."""

    every: Count = 500_000
    """Steps between evaluations. There is always one at the end."""
    games: Annotated[int, Field(ge=1, le=10**7)] = 500
    """Against each opponent, at each distinct table."""
    opponents: Annotated[list[str], Field(min_length=1)] = Field(default=["greedy"])
    """The best agent is the one with the highest mean score against these."""
    watch: list[str] = Field(default=[])
    """These are scored and plotted too, but have no say in which agent is the best."""


class Recipe(Section):
    """An algorithm's `Settings` adds its own keys to these."""

    version: int = VERSION
    """Of the recipe format."""
    algorithm: str = "ppo"
    """`ppo` or `value`."""
    steps: Count = 1_000_000
    """The budget, in the algorithm's unit. It is rounded up to whole updates."""
    seed: Annotated[int, Field(ge=0, lt=2**64)] = 0
    """Also `--seed`."""
    threads: Annotated[int, Field(ge=1, le=256)] = 1
    """For PPO, torch's threads. A sweep fills many cores better."""
    device: str = "cpu"
    """Also `--device`. The games and the opponents stay on the CPU."""
    checkpoint_every: Count = 100_000
    """Steps between checkpoints. There is also one at each evaluation, and on Ctrl-C."""
    keep_every: Annotated[int, Field(ge=0, le=10**15)] = 0
    """Steps between the agents that are kept as `kept/STEPS.safetensors`. 0 keeps none."""
    rules: RuleChanges = Field(default={})
    """A table of the rules' options, or a `preset`."""
    tables: Annotated[list[RuleChanges], Field(min_length=1, max_length=64)] = Field(default=[{}])
    """Up to 64 changes to `rules`, as in `[{players = 2}, {players = 4}]`. They share the games."""
    evaluation: Evaluation = Evaluation()

    @model_validator(mode="after")
    def _playable(self) -> Self:
        self.all_rules()
        return self

    def all_rules(self) -> list[Rules]:
        """The rules of each of `tables`."""
        return [tidy_rules(self.rules | changes) for changes in self.tables]

    def agent_names(self) -> list[str]:
        """Every agent that a run will play with or against."""
        return [*self.evaluation.opponents, *self.evaluation.watch]

    def doubts(self) -> Iterator[str]:
        """What is allowed, though it won't do what the recipe's author seems to expect."""
        return iter(())

    def plays_matches(self) -> bool:
        """Whether the evaluation's games are whole matches."""
        return False

    def fixed_partner(self) -> str | None:
        """Who partners the agent in the evaluation, if it doesn't play both seats of its team."""
        return None
