"""The table as text and as a picture.

A `View` is drawn as its seat sees it. A `Game` or `Match` is drawn all-seeing, every hand face up.
"""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from numpy.typing import NDArray

from skipbo_env.game import View
from skipbo_env.render.scene import Drawable, scene_of
from skipbo_env.render.text import write_scene


def render_text(shown: Drawable, names: Sequence[str] | None = None) -> str:
    """Plain ASCII apart from the names, at most 79 columns wide."""
    return write_scene(scene_of(shown, names))


def render_image(shown: Drawable, names: Sequence[str] | None = None) -> NDArray[np.uint8]:
    """An RGB array. Its size depends only on the number of players."""
    from skipbo_env.render.image import paint_scene  # Pillow is slow to import

    return np.array(paint_scene(scene_of(shown, names)))


def render_png(shown: Drawable) -> bytes:
    """The picture as a file's bytes, which is what a notebook shows."""
    from skipbo_env.render.image import paint_scene

    png = BytesIO()
    paint_scene(scene_of(shown)).save(png, "PNG")
    return png.getvalue()


View._as_text, View._as_png = render_text, render_png
