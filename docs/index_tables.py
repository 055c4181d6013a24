"""Rewrites the index tables of environment.md from the code: `python docs/index_tables.py`."""

import re
from pathlib import Path

from skipbo_env import Move
from skipbo_env.kernels import actions
from skipbo_env.observations import all_seeing, cards, history, moves, planes
from skipbo_env.observations.layout import offsets

PAGE = Path(__file__).with_name("environment.md")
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
    spaces = {f"`{name}`": module for name, module in (named | {"state()": all_seeing}).items()}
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


TABLES = {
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
    "actions": action_numbers(),
}


def with_current_tables(text):
    return MARKED.sub(lambda marked: marked[1] + TABLES[marked[2]] + marked[3], text)


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text("utf-8")), "utf-8", newline="\n")
