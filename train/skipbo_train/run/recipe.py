"""Finds a recipe, applies overrides to it, and checks the result. It imports no torch."""

import os
import sys
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from skipbo_env import Observation, Rules
from skipbo_env.base.checks import one_of
from skipbo_env.base.errors import shorten, unknown
from skipbo_env.files import FilePath, naming, read_toml
from skipbo_env.files.text import as_path
from skipbo_env.rules.lenient import RULE_KEYS, check_version, tidy_keys, tidy_name
from skipbo_train.run.folder import ABOUT
from skipbo_train.run.learner import ALGORITHMS, algorithm
from skipbo_train.run.own_code import moved
from skipbo_train.run.settings import VERSION, Evaluation, Recipe, RecipeError, each_text

SECTIONS = {"rules": RULE_KEYS, "evaluation": tuple(Evaluation.model_fields)}
_AGENT_LISTS = ("opponents", "stages", "evaluation.opponents", "evaluation.watch")

Source = FilePath | Mapping[str, Any]


def shipped_recipes() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    folder = package / "configs"
    if not folder.is_dir():  # an editable install, where they are still at the checkout's root
        folder = package.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_recipe(name: FilePath) -> Path:
    shipped, path = shipped_recipes(), as_path(name)
    if isinstance(name, str) and tidy_name(name) in shipped:
        return shipped[tidy_name(name)]
    for file in filter(os.path.isfile, (path, path / "recipe.toml")):
        return file
    if path.suffix or len(path.parts) > 1:
        raise RecipeError(f"there is no file {name}; give a TOML file or: {', '.join(shipped)}")
    raise RecipeError(f"{unknown('recipe', str(name), shipped)} (or give a TOML file)")


def read_recipe(source: Source, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """The settings of a shipped recipe, a TOML file or a mapping, with `overrides` applied."""
    if isinstance(source, Mapping):
        place, table, folder = "the recipe", dict(source), Path()
    else:
        path = find_recipe(source)
        place, table, folder = str(source), read_toml(path), path.parent
        if (folder / ABOUT).exists():
            table = moved(table, folder)
    with naming(place):
        if not table and not isinstance(source, Mapping):
            raise RecipeError("the file sets nothing; start from a copy of a shipped recipe")
        check_version("recipe", table, VERSION, RecipeError)
        kind = _settings_class(table)
    table = _by_key(table, kind, place, folder)
    changes = _by_key(overrides or {}, kind, "--set", Path())
    if changes.get("algorithm", table.get("algorithm")) != table.get("algorithm"):
        raise RecipeError("--set can't change the algorithm; start from another recipe")
    nested: dict[str, Any] = {}
    for key, value in (table | changes).items():
        section, dot, inner = key.partition(".")
        if dot:
            nested.setdefault(section, {})[inner] = value
        else:
            nested[key] = tidy_name(value) if key == "algorithm" else value
    with naming(f"{place} with --set" if changes.keys() - {"seed"} else place):
        return kind.check(nested)


def _settings_class(table: Mapping[str, Any]) -> type[Recipe]:
    name = next((table[key] for key in table if tidy_name(str(key)) == "algorithm"), "ppo")
    name = tidy_name(name) if isinstance(name, str) else name
    kind: type[Recipe] = algorithm(one_of("algorithm", name, ALGORITHMS, RecipeError)).Settings
    return kind


def _by_key(
    table: Mapping[str, Any], kind: type[Recipe], place: str, folder: Path
) -> dict[str, Any]:
    """The values by their full keys, such as `rules.players`, spelled as we spell them."""
    known = [key for key in kind.model_fields if key not in SECTIONS]
    known += [f"{section}.{key}" for section, keys in SECTIONS.items() for key in keys]
    pairs: list[tuple[str, Any]] = []
    for key, value in table.items():
        value = value.to_dict() if isinstance(value, Rules) else value
        if tidy_name(str(key)) not in SECTIONS:
            pairs.append((key, value))
        elif isinstance(value, Mapping):
            pairs += [(f"{key}.{inner}", item) for inner, item in value.items()]
        else:
            example = f"{key}.{SECTIONS[tidy_name(key)][0]}"
            raise RecipeError(f"{place}: {key} is a table; set its keys, such as {example}")
    values: dict[str, Any] = {}
    for key, value in pairs:
        name = _full_key(key, known, place)
        if name in values:
            raise RecipeError(f"{place}: {name} is set twice; keep one")
        values[name] = _anchored(_reference(value), folder)
        if name in _AGENT_LISTS:
            values[name] = each_text(values[name], partial(_agent_beside, folder=folder))
    return values


def _full_key(key: str, known: list[str], place: str) -> str:
    typed = ".".join(map(tidy_name, str(key).split(".")))
    last = typed.rpartition(".")[2]
    elsewhere = [name for name in known if name.rpartition(".")[2] == last]
    if elsewhere and typed not in known:
        hint = "" if "." in elsewhere[0] or place == "--set" else " Put it above every [heading]"
        raise RecipeError(
            f"{place}: unknown key {shorten(key)}; did you mean {elsewhere[0]!r}?{hint}"
        )
    for name in ALGORITHMS if typed not in known else ():
        if typed in algorithm(name).Settings.model_fields:
            raise RecipeError(f"{place}: {typed} applies only to algorithm {name!r}; leave it out")
    return next(iter(tidy_keys({typed: None}, known, place, RecipeError)))


def _reference(value: Any) -> Any:
    """A plug-in that is given as an object becomes its name, since a recipe is plain data."""
    code = value.function if isinstance(value, Observation) else value
    if not callable(code):
        return value
    for home in (getattr(code, "__module__", ""), "__main__"):
        for name, found in getattr(sys.modules.get(home), "__dict__", {}).items():
            if found is value:
                return f"{home}:{name}"
    raise RecipeError(
        f"{shorten(value)} has no name that a run could store; "
        "give it one at the top level of its module"
    )


def _anchored(value: Any, folder: Path) -> Any:
    """`file.py:Name` is found beside the recipe, and is stored so that it works from anywhere."""
    if isinstance(value, str) and ".py:" in value:
        file, _, name = value.strip().rpartition(":")
        for path in (folder / file, Path(file)):
            if os.path.isfile(path):
                return f"{os.path.abspath(path)}:{name}"
    return value


def _agent_beside(name: str, folder: Path) -> Any:
    """An agent's name labels its scores, so it stays as it is if it works from here."""
    return _anchored(name, folder) if _anchored(name, Path()) == name else name


def parse_settings(texts: Iterable[str]) -> dict[str, Any]:
    """`key=value` texts as overrides. A value is TOML, or else plain text."""
    overrides: dict[str, Any] = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise RecipeError(f"--set takes key=value, such as steps=1e6, not {shorten(text)}")
        if key in overrides:
            raise RecipeError(f"--set: {key} is set twice; keep one")
        overrides[key] = parse_value(value)
    return overrides


def parse_value(text: str) -> Any:
    # Numbers and flags stay text: the key's own type decides how they are read.
    if text.startswith(("[", "{", '"', "'")):
        with suppress(ValueError):
            return tomllib.loads(f"value = {text}")["value"]
    return text
