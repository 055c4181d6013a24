"""A scene as a picture: the seats in two rows, clockwise, with the build piles between them."""

from PIL import Image

from skipbo_env.render import cards
from skipbo_env.render.cards import CARD_HEIGHT, CARD_WIDTH, GOLD, MUTED, PAPER, STRIP
from skipbo_env.render.scene import Cards, Scene
from skipbo_env.rules import WILD

_MARGIN, _PAD, _TITLE, _HEADER, _MIDDLE = 16, 14, 38, 44, 120
_STEP = CARD_WIDTH + 6  # from one pile to the next
_FANNED = 7  # cards of a discard pile that show; a count stands for the rest
# These add up to multiples of 16 in both directions, which video encoders want.
_PANEL_HEIGHT, _PANEL_WIDTH, _WIDE_PANEL = 222, 400, 608


def paint_scene(scene: Scene) -> Image.Image:
    players, first = scene.rules.players, scene.viewer or 0
    across = (players + 1) // 2
    panel = _WIDE_PANEL if across == 1 else _PANEL_WIDTH
    width = across * (panel + _MARGIN) + _MARGIN
    height = _HEADER + 2 * _PANEL_HEIGHT + _MIDDLE + _MARGIN
    painter = _Painter(scene, Image.new("RGB", (width, height), cards.TABLE))
    painter.header()
    painter.middle(width // 2, _HEADER + _PANEL_HEIGHT + 18)
    order = [(first + step) % players for step in range(players)]
    far, near = order[1 : across + 1], [first, *order[:across:-1]]
    for y, row in ((_HEADER, far), (_HEADER + _PANEL_HEIGHT + _MIDDLE, near)):
        left = (width - len(row) * (panel + _MARGIN) + _MARGIN) // 2
        for place, seat in enumerate(row):
            painter.seat(seat, left + place * (panel + _MARGIN), y, panel)
    return painter.image


class _Painter:
    def __init__(self, scene: Scene, image: Image.Image) -> None:
        self.scene, self.image = scene, image

    def put(self, shape: Image.Image, x: int, y: int) -> None:
        self.image.paste(shape, (x, y), shape)

    def write(self, text: str, x: int, y: int, size: int, fill: str, align: float = 0) -> int:
        """`y` is the line's middle, and `align` is 0 for left to 1 for right. Return the width."""
        shape = cards.lettering(text, size, fill)
        self.put(shape, x - round(shape.width * align), y - shape.height // 2)
        return shape.width

    def caption(self, text: str, x: int, y: int) -> None:
        self.write(text, x + CARD_WIDTH // 2, y + CARD_HEIGHT + 12, 13, MUTED, 0.5)

    def pile(self, size: int, top: Image.Image, x: int, y: int) -> None:
        """Its top card, or an outline where it is empty."""
        self.put(top if size else cards.frame(CARD_WIDTH, CARD_HEIGHT, None, cards.LINE), x, y)

    def mark_if_last(self, kind: str, pile: int, x: int, y: int) -> None:
        move = self.scene.last_move
        if move is not None and (move.kind, move.pile) == (kind, pile):
            self.put(cards.frame(CARD_WIDTH + 6, CARD_HEIGHT + 6, None, GOLD, 2, 9), x - 3, y - 3)

    def header(self) -> None:
        scene, y, right = self.scene, _HEADER // 2, self.image.width - _MARGIN
        used = _MARGIN + self.write(scene.status, _MARGIN, y, 17, PAPER)
        if (move := scene.last_move) is not None and move.seat is not None:
            text = f"{scene.seats[move.seat].name}: {move}"
            if used + cards.lettering(text, 15, MUTED).width + _PAD < right:
                self.write(text, right, y, 15, MUTED, 1)

    def middle(self, centre: int, y: int) -> None:
        scene, step = self.scene, _STEP + 10
        left = centre - len(scene.builds) * step // 2 + (step - CARD_WIDTH) // 2
        for i, pile in enumerate(scene.builds):
            x = left + i * step
            top = pile[-1] if pile else None
            self.pile(len(pile), cards.card(top, len(pile) if top == WILD else None), x, y)
            self.mark_if_last("play", i, x, y)
            self.caption(f"B{i + 1}", x, y)
        for name, size, x in (
            ("draw", scene.draw_size, left - 2 * step),
            ("completed", scene.completed_size, left + (len(scene.builds) + 1) * step),
        ):
            self.pile(size, cards.card(None), x, y)
            self.caption(f"{name} {size}", x, y)

    def seat(self, number: int, left: int, top: int, width: int) -> None:
        seat, wide = self.scene.seats[number], width == _WIDE_PANEL
        self.panel(number, left, top, width)
        x, y = left + _PAD, top + _TITLE
        self.pile(seat.stock_size, cards.card(seat.stock_top), x, y)
        self.caption(f"stock {seat.stock_size}", x + 2, y)
        piles = x + _STEP + 20 if wide else left + width - _PAD - 3 * _STEP - CARD_WIDTH
        for i, pile in enumerate(seat.discards):
            end = self.fan(pile, piles + i * _STEP, y)
            if self.scene.last_move is not None and self.scene.last_move.seat == number:
                self.mark_if_last("discard", i, piles + i * _STEP, end)
        x, y, step = (piles + 4 * _STEP + 26, y, 54) if wide else (x, y + 102, 24)
        for i, card in enumerate(seat.hand):
            covered = not wide and i < len(seat.hand) - 1
            self.put(cards.card(card, covered=covered), x + i * step, y)
        if wide and seat.hand:
            self.caption("hand", x, y)

    def panel(self, number: int, left: int, top: int, width: int) -> None:
        scene, seat = self.scene, self.scene.seats[number]
        state = "to move" if number == scene.mover else "won" if number in scene.winners else ""
        fill, outline = (cards.ACTIVE_PANEL, GOLD) if state else (cards.PANEL, None)
        self.put(cards.frame(width, _PANEL_HEIGHT, fill, outline, 2, 12), left, top)
        x, y = left + _PAD, top + 20
        x += self.write(seat.name, x, y, 16, PAPER)
        self.write(state, x + 8, y + 1, 13, GOLD)
        notes = [f"team {seat.team}"] if seat.team else []
        if seat.total is not None:
            notes.append(f"{seat.total} points")
        self.write(", ".join(notes), left + width - _PAD, y + 1, 13, MUTED, 1)

    def fan(self, pile: Cards, x: int, y: int) -> int:
        """Draw a discard pile, and return where its top card lies."""
        if not pile:
            self.pile(0, cards.card(None), x, y)
            return y
        if len(pile) > _FANNED:
            self.put(cards.frame(CARD_WIDTH, CARD_HEIGHT, cards.LINE, None), x, y)
            self.write(f"+{len(pile) - _FANNED + 1}", x + 4, y + 9, 13, PAPER)
            pile, y = pile[1 - _FANNED :], y + STRIP
        for i, card in enumerate(pile):
            self.put(cards.card(card), x, y + i * STRIP)
        return y + (len(pile) - 1) * STRIP
