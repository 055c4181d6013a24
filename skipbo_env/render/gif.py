"""Scenes as an animated GIF."""

from collections.abc import Callable, Iterator, Sequence
from io import BytesIO

from PIL import Image

from skipbo_env.render import cards
from skipbo_env.render.image import paint_scene
from skipbo_env.render.scene import Scene

_PLAY, _TURN_END, _LAST = 500, 900, 3000  # milliseconds


def paint_gif(scenes: Sequence[Scene], on_frame: Callable[[int], None]) -> bytes:
    """`on_frame` is told how many are painted."""
    palette = _palette(scenes[0])

    def pictures() -> Iterator[Image.Image]:
        for done, scene in enumerate(scenes):
            on_frame(done)
            yield paint_scene(scene).quantize(palette=palette, dither=Image.Dither.NONE)

    moves = [scene.last_move for scene in scenes[:-1]]
    times = [_PLAY if move is not None and move.kind == "play" else _TURN_END for move in moves]
    gif, rest = BytesIO(), pictures()
    duration = [*times, _LAST] if times else _LAST
    next(rest).save(gif, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)
    return gif.getvalue()


def _palette(scene: Scene) -> Image.Image:
    """One palette for all frames, so that the file stores only what changes."""
    table = paint_scene(scene)
    sheet = Image.new("RGB", (table.width, table.height + cards.CARD_HEIGHT), cards.PANEL)
    sheet.paste(table, (0, cards.CARD_HEIGHT))
    for place, card in enumerate([None, 0, 1, 4, 5, 8, 9, 12]):
        sheet.paste(cards.card(card), (place * cards.CARD_WIDTH, 0), cards.card(card))
    return sheet.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1)
