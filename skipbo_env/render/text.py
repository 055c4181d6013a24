"""A scene as text. Piles read from the bottom up, and a card that can move is in brackets."""

import textwrap

from skipbo_env.game.move import card_label
from skipbo_env.render.scene import Cards, Scene
from skipbo_env.rules import WILD

WIDTH = 79
_INDENT = " " * 4


def write_scene(scene: Scene) -> str:
    """The other seats in the order of play, then the build piles, then the viewer."""
    players, first = scene.rules.players, scene.viewer or 0
    status = scene.status
    if (move := scene.last_move) is not None and move.seat is not None:
        status += f" (last: {scene.seats[move.seat].name} {move})"
    lines = [*textwrap.wrap(status, WIDTH), ""]
    for step in range(1, players):
        lines += _seat(scene, (first + step) % players)
    builds = "   ".join(f"B{i + 1} {_build(pile)}" for i, pile in enumerate(scene.builds))
    counts = f"draw {scene.draw_size}, completed {scene.completed_size}"
    return "\n".join([*lines, "", f"  {builds}     {counts}", "", *_seat(scene, first)])


def _label(card: int | None) -> str:
    return "?" if card is None else card_label(card)


def _build(pile: tuple[int, ...]) -> str:
    if not pile:
        return "[ ]"
    return f"[W={len(pile)}]" if pile[-1] == WILD else f"[{len(pile)}]"


def _fan(pile: Cards) -> str:
    return " ".join([*map(_label, pile[:-1]), f"[{_label(pile[-1])}]"]) if pile else "[ ]"


def _seat(scene: Scene, number: int) -> list[str]:
    seat = scene.seats[number]
    notes = []
    if scene.viewer is not None and number == scene.rules.partner(scene.viewer):
        notes.append("partner")
    elif seat.team:
        notes.append(f"team {seat.team}")
    if seat.total is not None:
        notes.append(f"{seat.total} points")
    name = f"{seat.name} ({', '.join(notes)})" if notes else seat.name
    title = f"{'>' if number == scene.mover else ' '} {name:{_name_width(scene)}}"
    stock = f"[{_label(seat.stock_top)}] {seat.stock_size} left" if seat.stock_size else "empty"
    hand = " ".join("?" if card is None else f"[{_label(card)}]" for card in seat.hand)
    cards = f"stock {stock:12}   hand {hand or 'empty'}"
    fits = len(title) + len(cards) + 2 <= WIDTH
    head = [f"{title}  {cards}"] if fits else [title.rstrip(), _INDENT + cards]
    return head + _piles([f"D{i + 1} {_fan(pile)}" for i, pile in enumerate(seat.discards)])


def _name_width(scene: Scene) -> int:
    return max(len(seat.name) for seat in scene.seats)


def _piles(fans: list[str]) -> list[str]:
    """On one line while they fit, else two to a line, else each on lines of its own."""
    for across in (4, 2):
        width = (WIDTH - len(_INDENT)) // across - 3
        rows = [fans[start : start + across] for start in range(0, len(fans), across)]
        for pad in (width, 0):
            lines = [(_INDENT + "   ".join(f.ljust(pad) for f in row)).rstrip() for row in rows]
            if max(map(len, lines)) <= WIDTH:
                return lines
    wrapper = textwrap.TextWrapper(WIDTH, _INDENT, _INDENT + "   ")
    return [line for fan in fans for line in wrapper.wrap(fan)]
