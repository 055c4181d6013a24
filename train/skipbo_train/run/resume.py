"""Decides the settings with which a run starts, or goes on."""

import os
from collections.abc import Mapping
from itertools import product
from typing import Any

from skipbo_env.base.errors import shorten
from skipbo_env.rules.lenient import tidy_name
from skipbo_train.run.folder import Folder
from skipbo_train.run.own_code import OwnCode
from skipbo_train.run.recipe import SECTIONS, Source, read_recipe
from skipbo_train.run.settings import Recipe, RecipeError

MAY_CHANGE = ("steps", "threads", "device", "checkpoint_every", "keep_every")


def settle(
    source: Source, overrides: Mapping[str, Any], folder: Folder, resume: bool
) -> tuple[Recipe, dict[str, Any]]:
    """The recipe, and what was set on top of its source, now or when the run began."""
    asked = _flat(read_recipe(source, overrides))
    named = {_letters(key) for key in overrides}
    changed = {
        key: value
        for key, value in asked.items()
        if {_letters(key), _letters(key.partition(".")[0])} & named
    }
    if (about := folder.read_about() if resume else None) is None:
        folder.check_free()
        return read_recipe(asked), changed
    changed = about["changed"] | changed
    recipe, stored = read_recipe(asked | changed), read_recipe(about["recipe"])
    now, then = _flat(recipe), _flat(stored)
    code = OwnCode(about.get("code", {}), folder.path)
    for table, key in product((now, then), code.digests):  # which know a file wherever it lies
        table[key] = os.path.basename(table.get(key, ""))
    for key in now | then:
        if now.get(key) != then.get(key) and key not in MAY_CHANGE:
            raise RecipeError(
                f"that run has {key} = {shorten(then.get(key))}, not {shorten(now.get(key))}; "
                f"resume it with its own recipe (only {', '.join(MAY_CHANGE)} may change), "
                "or choose another folder"
            )
    if done := folder.history().steps:
        code.check_all(recipe)
    if recipe.steps < min(done, stored.steps):
        raise RecipeError(
            f"that run has already made {done:,} steps, so steps can't be {recipe.steps:,}; "
            "give more, or choose another folder"
        )
    return recipe, changed


def _letters(key: str) -> str:
    return tidy_name(key).replace("_", "")


def _flat(recipe: Recipe) -> dict[str, Any]:
    table = recipe.model_dump(mode="json")
    for section in SECTIONS:
        table |= {f"{section}.{key}": value for key, value in table.pop(section).items()}
    return table
