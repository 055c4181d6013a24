"""The shapes and lettering of the picture. Each is drawn large once, then shrunk and kept."""

import math
import unicodedata
from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

from skipbo_env.game.move import card_label
from skipbo_env.rules import WILD

CARD_WIDTH, CARD_HEIGHT = 48, 66
STRIP = 17  # the part of a card that shows in a fan

TABLE, PANEL, ACTIVE_PANEL, LINE = "#14292e", "#1c373d", "#24474e", "#456a70"
PAPER, INK, MUTED, GOLD = "#f8f3e7", "#1d2528", "#a9c2c2", "#f0c25e"
_BACK, _BACK_LINE, _EDGE = "#3a6670", "#6f9ba1", "#0e1d21"
_SUITS = ("#1b6c80", "#a5481f", "#6a3f8f")  # low, middle and high numbers; only a help to the eye

_ZOOM = 4


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)  # ships with Pillow, so frames match on every machine


class _Canvas:
    """Takes final pixels, and draws `_ZOOM` times larger, since Pillow doesn't smooth edges."""

    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGBA", (width * _ZOOM, height * _ZOOM))
        self._draw = ImageDraw.Draw(self._image)

    def box(
        self,
        fill: str | None,
        outline: str | None = None,
        line: float = 1,
        radius: int = 6,
        inset: int = 0,
    ) -> None:
        near = inset * _ZOOM
        corners = (near, near, self._image.width - 1 - near, self._image.height - 1 - near)
        self._draw.rounded_rectangle(corners, radius * _ZOOM, fill, outline, round(line * _ZOOM))

    def text(self, x: float, y: float, text: str, size: int, fill: str, anchor: str = "mm") -> None:
        where, font = (x * _ZOOM, y * _ZOOM), _font(size * _ZOOM)
        self._draw.text(where, text, fill, font, anchor, stroke_width=size // 8, stroke_fill=fill)

    def star(self, x: float, y: float, radius: float, fill: str) -> None:
        """Four points."""
        reach = [(math.pi / 4 * i, radius * (0.36 if i % 2 else 1)) for i in range(8)]
        points = [(x + r * math.sin(angle), y + r * math.cos(angle)) for angle, r in reach]
        self._draw.polygon([(px * _ZOOM, py * _ZOOM) for px, py in points], fill)

    def finish(self) -> Image.Image:
        return self._image.reduce(_ZOOM)


@cache
def card(number: int | None, stands_for: int | None = None, covered: bool = False) -> Image.Image:
    """A card's face, or its back for None. A wild on a build pile `stands_for` a number.

    A `covered` card has only its corner, since half of a large 3 reads as an 8.
    """
    canvas, middle = _Canvas(CARD_WIDTH, CARD_HEIGHT), CARD_WIDTH / 2
    if number is None:
        canvas.box(_BACK, _EDGE)
        canvas.box(None, _BACK_LINE, radius=3, inset=5)
        return canvas.finish()
    ink = INK if number == WILD else _SUITS[min((number - 1) // 4, 2)]
    canvas.box(GOLD if number == WILD else PAPER, _EDGE)
    canvas.text(5, 9.5, card_label(number), 14, ink, "lm")
    if covered:
        return canvas.finish()
    if number == WILD and stands_for is None:
        canvas.star(middle, 39, 17, ink)
    else:
        canvas.text(middle, 40, str(stands_for or number), 30, ink)
        if number == WILD:
            canvas.star(CARD_WIDTH - 10, 10, 6, ink)
    return canvas.finish()


@cache
def frame(
    width: int, height: int, fill: str | None, outline: str | None, line: int = 1, radius: int = 6
) -> Image.Image:
    canvas = _Canvas(width, height)
    canvas.box(fill, outline, line, radius)
    return canvas.finish()


@lru_cache(maxsize=1024)
def lettering(text: str, size: int, fill: str) -> Image.Image:
    # The font has little beyond ASCII, so an accented letter loses its accent.
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    plain = "".join(letters).encode("ascii", "replace").decode()
    width, height = math.ceil(_font(size * _ZOOM).getlength(plain) / _ZOOM) + 2, size + 8
    canvas = _Canvas(width, height)
    canvas.text(1, height / 2, plain, size, fill, "lm")
    return canvas.finish()
