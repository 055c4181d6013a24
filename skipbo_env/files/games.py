"""Rules files, position files and view files."""

from typing import Any

from skipbo_env.base.errors import FileError
from skipbo_env.files.parse import read_json, read_toml
from skipbo_env.files.text import MEGABYTE, FilePath, naming
from skipbo_env.game import Game, Match, View
from skipbo_env.game.position_parts import has_key, is_view
from skipbo_env.rules import Rules
from skipbo_env.rules.lenient import tidy_name, tidy_rules

MAX_POSITION = MEGABYTE


def read_rules(path: FilePath, **overrides: object) -> Rules:
    """Rules from TOML, where they may stand under `[rules]`. `overrides` replace its options."""
    table = read_toml(path)
    if [tidy_name(key) for key in table] == ["rules"]:
        (table,) = table.values()
    with naming(path):
        if not table:
            raise FileError("the file sets no option; add one, such as players = 2")
        return tidy_rules(table, **overrides)


def read_position(path: FilePath) -> Game | Match:
    """The game in a JSON position: a Match if it has the key `match`."""
    position = read_json(path, MAX_POSITION)
    with naming(path):
        return _game_at(position)


def read_view(path: FilePath) -> View:
    """The view in a JSON file. From a position, it is the mover's."""
    table = read_json(path, MAX_POSITION)
    with naming(path):
        if is_view(table):
            return View.from_dict(table)
        game = _game_at(table)
        return game.view(game.current_player)


def _game_at(position: Any) -> Game | Match:
    return (Match if has_key(position, "match") else Game).from_dict(position)
