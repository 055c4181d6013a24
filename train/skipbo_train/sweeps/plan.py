"""Turns seeds and a grid into the list of runs, each checked before any of them starts."""

import hashlib
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from skipbo_env.base.checks import MAX_SEED, whole_number
from skipbo_env.base.errors import SkipBoError, shorten
from skipbo_env.rules.lenient import tidy_name, tidy_number
from skipbo_train.run.recipe import Source, parse_value, read_recipe
from skipbo_train.run.settings import Recipe, RecipeError, each_text, split_list

MAX_RUNS = 10_000
MAX_FOLDER_NAME = 60
PLAIN = "recipe"  # the one group of a sweep without a grid

_RANGE = re.compile(r"(.+?)(?:(?:[-\N{EN DASH}]|\.\.)(.+))?")


@dataclass(frozen=True)
class Trial:
    """One run of a sweep."""

    group: str
    """Its place in the grid, such as `gamma=0.9 n_envs=64`."""
    folder: str
    """Within the sweep's folder."""
    recipe: Recipe

    @property
    def settings(self) -> dict[str, Any]:
        """The recipe as plain data."""
        return self.recipe.model_dump(mode="json")

    def texts(self) -> list[str]:
        """Every string in the recipe's values, any of which may name a file."""
        found: list[str] = []
        each_text(list(self.settings.values()), found.append)
        return found


def plan(
    source: Source,
    seeds: Iterable[int],
    grid: Mapping[str, Iterable[Any]],
    overrides: Mapping[str, Any],
) -> list[Trial]:
    """Seed by seed, so that a sweep which is stopped early has tried the whole grid."""
    seeds = _checked_seeds(seeds)
    axes = {key: _checked_values(key, values) for key, values in grid.items()}
    _check_keys([*axes, *overrides])
    if len(seeds) * math.prod(map(len, axes.values())) > MAX_RUNS:
        raise SkipBoError(f"a sweep has at most {MAX_RUNS:,} runs; use fewer seeds or values")
    groups: dict[str, Recipe] = {}
    seen: dict[str, str] = {}
    for values in product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        recipe = _read(source, point, overrides)
        group = " ".join(f"{tidy_name(key)}={_spell(point[key])}" for key in point) or PLAIN
        if (settings := recipe.model_dump_json()) in seen:
            raise SkipBoError(f"--grid: {seen[settings]} and {group} are the same; keep one")
        groups[group], seen[settings] = recipe, group
    return [
        Trial(group, f"{_folder_name(group)}/seed-{seed}", recipe.model_copy(update={"seed": seed}))
        for seed in seeds
        for group, recipe in groups.items()
    ]


def parse_seeds(text: str) -> list[int]:
    """`1-5`, `1,2,7` or a mix of both."""
    seeds: list[int] = []
    for part in text.split(","):
        found = _RANGE.fullmatch(part.strip())
        first, last = map(tidy_number, found.groups(found[1])) if found else (None, None)
        if not (isinstance(first, int) and isinstance(last, int) and first <= last):
            raise SkipBoError(f"--seeds takes numbers and ranges, as in 1-5,9, not {shorten(text)}")
        seeds += islice(range(first, last + 1), MAX_RUNS + 1 - len(seeds))
    return seeds


def parse_grid(texts: Iterable[str]) -> dict[str, list[Any]]:
    """`key=a,b` texts. A value that is itself a list goes in brackets: `actor=[32],[64,64]`."""
    grid: dict[str, list[Any]] = {}
    for text in texts:
        key, _, values = (part.strip() for part in text.partition("="))
        if not (key and values):
            raise SkipBoError(f"--grid takes key=a,b, such as gamma=0.9,0.99, not {shorten(text)}")
        _check_keys([*grid, key])
        # With the comma, the first and the last bracket are not taken for one pair.
        grid[key] = [parse_value(value) for value in split_list(f"{values},")]
    return grid


def _checked_seeds(given: Iterable[int]) -> list[int]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise SkipBoError(f"seeds must be a list, such as [1, 2, 3], not {shorten(given)}")
    seeds = [whole_number("a seed", seed, 0, MAX_SEED) for seed in given]
    if not seeds or len(set(seeds)) < len(seeds):
        raise SkipBoError(f"give one seed or more, each once, not {shorten(seeds)}")
    return seeds


def _checked_values(key: str, given: Iterable[Any]) -> list[Any]:
    listed = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    if not listed or not (values := list(given)):
        raise SkipBoError(f"the grid needs a list of values for {key}, not {shorten(given)}")
    return values


def _check_keys(keys: list[str]) -> None:
    names = [tidy_name(key) for key in keys]
    if "seed" in names:
        raise SkipBoError("a sweep sets the seed itself; give the seeds with --seeds")
    for name in names:
        if names.count(name) > 1:
            raise SkipBoError(f"{name} is set twice; give all its values in one --grid")


def _read(source: Source, point: Mapping[str, Any], overrides: Mapping[str, Any]) -> Recipe:
    try:
        recipe = read_recipe(source, {**overrides, **point})
    except RecipeError as error:
        flags = " or ".join(["--set"] * bool(overrides) + ["--grid"] * bool(point)) or "--set"
        raise RecipeError(str(error).replace("--set", flags)) from None
    if "__main__:" in recipe.model_dump_json():
        raise RecipeError("each run has a process of its own; name a plug-in as file.py:name")
    return recipe


def _spell(value: Any) -> str:
    """The same for `1e-3` as for `0.001`, so that either resumes the other."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_spell, value))}]"
    return str(tidy_number(getattr(value, "__name__", value)))


def _folder_name(group: str) -> str:
    """A name that every file system and shell takes. If it loses anything, it gains a hash."""
    name = group.replace("=", "-").replace(" ", "+")
    safe = re.sub(r"[^a-z0-9_.+-]+", "_", name.lower())[:MAX_FOLDER_NAME].rstrip("_.")
    digest = hashlib.sha256(ascii(group).encode()).hexdigest()[:6]
    return name if safe == name else f"{safe}-{digest}"
