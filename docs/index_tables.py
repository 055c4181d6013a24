"""Rewrites the tables of reference.md from the code: `python docs/index_tables.py`."""

import ast
import inspect
import json
import re
from itertools import pairwise
from pathlib import Path

from skipbo_env import Move
from skipbo_env.kernels import actions
from skipbo_env.observations import all_seeing, cards, features, history, moves, planes
from skipbo_env.observations.layout import offsets
from skipbo_train import ppo
from skipbo_train.run.settings import Evaluation, Recipe

PAGE = Path(__file__).with_name("reference.md")
MARKED = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def span(first, end):
    return f"{first}" if end == first + 1 else f"{first}-{end - 1}"


def fields(listed, heading="Index"):
    starts = offsets(listed)
    rows = [
        (span(start, end), f"`{field.name}`", field.high, field.meaning)
        for field, start, end in zip(listed, starts, starts[1:], strict=False)
    ]
    return table((heading, "Field", "Highest", "Meaning"), rows)


def shapes():
    named = {"planes": planes, "cards": cards, "history": history, "moves": moves}
    named |= {"features": features, "state()": all_seeing}
    spaces = {f"`{name}`": module for name, module in named.items()}
    rows = [
        (name, module.space(2).dtype, *(module.space(seats).shape for seats in range(2, 7)))
        for name, module in spaces.items()
    ]
    return table(("", "Type", "2 players", "3", "4", "5", "6, or padded"), rows)


def action_numbers():
    sources = [
        (actions.STOCK, "the stock"),
        (actions.HAND, "the number that the pile needs, from the hand"),
        (actions.HAND_WILD, "a wild from the hand"),
        (actions.DISCARDS, "a discard pile"),
        (actions.PARTNER_STOCK, "the partner's stock"),
        (actions.PARTNER_DISCARDS, "a discard pile of the partner's"),
    ]
    groups = [(4 * source, f"Play {words}") for source, words in sources]
    groups += [(actions.FIRST_DISCARD, "Discard, which ends the turn")]
    groups += [(actions.PASS, "Pass, which only an empty hand may")]
    ends = [first for first, _ in groups[1:]] + [actions.ACTIONS]
    rows = [
        (span(first, end), words, f"`{Move(first, 1 if first == 4 * actions.HAND else None)}`")
        for (first, words), end in zip(groups, ends, strict=True)
    ]
    return table(("Actions", "Meaning", "The first, in notation"), rows)


def keys(section, prefix="", without=()):
    """Each is explained by the docstring under it."""
    body = ast.parse(inspect.getsource(section)).body[0].body
    words = {
        key.target.id: text.value.value
        for key, text in pairwise(body)
        if isinstance(key, ast.AnnAssign) and isinstance(text, ast.Expr)
    }
    return [
        (f"`{prefix}{key}`", f"`{json.dumps(field.default)}`", words[key])
        for key, field in section.model_fields.items()
        if key not in without
    ]


KEYS = ("Key", "Default", "Meaning")
TABLES = {
    "actions": action_numbers(),
    "shapes": shapes(),
    "planes_table": fields(planes.TABLE_FIELDS),
    "planes_seat": fields(
        planes.SEAT_FIELDS, f"Index, from {planes.TABLE_SIZE} + {planes.SEAT_SIZE} * block"
    ),
    "cards_columns": fields(cards.COLUMNS, "Column"),
    "cards_kinds": table(
        ("`kind`", "Name", "Meaning"),
        [(number, f"`{name}`", words) for number, (name, words) in enumerate(cards.KINDS.items())],
    ),
    "moves": fields(moves.FIELDS, "Column"),
    "state_table": fields(all_seeing.TABLE_FIELDS),
    "state_seat": fields(
        all_seeing.SEAT_FIELDS,
        f"Index, from {all_seeing.TABLE_SIZE} + {all_seeing.SEAT_SIZE} * seat",
    ),
    "recipe": table(KEYS, keys(Recipe, without=["evaluation"]) + keys(Evaluation, "evaluation.")),
    "ppo": table(KEYS, keys(ppo.Settings, without=Recipe.model_fields)),
}


def with_current_tables(text):
    return MARKED.sub(lambda marked: marked[1] + TABLES[marked[2]] + marked[3], text)


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text("utf-8")), "utf-8", newline="\n")
