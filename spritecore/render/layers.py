"""One sprite from frame to frame. It is painted again only when something other than its opacity changes."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from spritecore.model.evaluate import Drawing, evaluate
from spritecore.model.masks import Mask, WindowMask
from spritecore.model.scene import Scene
from spritecore.render import videos
from spritecore.render.painting import paint
from spritecore.render.pixels import Patch, Rectangle, premultiply


def drawings(scene: Scene, position: int, frames: Sequence[float] | None = None) -> Iterator[Drawing | None]:
    """Of one sprite, on each frame or on these."""
    return (each[0] for each in evaluate(scene, range(scene.frame_count) if frames is None else frames, [position]))


def patches(scene: Scene, position: int, frames: Sequence[float] | None = None) -> Iterator[Patch | None]:
    """The sprite alone on each frame. While it looks the same, the patch is the same object."""
    painter = Painter(scene, position, frames)
    return map(painter.paint, drawings(scene, position, frames))


class Painter:
    """Paints one sprite's drawings on these frames, which have to come in this order."""

    def __init__(self, scene: Scene, position: int, frames: Sequence[float] | None = None) -> None:
        sprite, self._frame = scene.sprites[position], (0, 0, scene.width, scene.height)
        shown = (each.video_frame for each in drawings(scene, position, frames) if each) if sprite.video else ()
        self._video = videos.stream(sprite, [frame for frame, _ in groupby(shown) if frame is not None])
        self._content: Hashable = None
        self._look: Hashable = None
        self._patch: Patch | None = None

    def paint(self, drawing: Drawing | None, frame: Rectangle | None = None) -> Patch | None:
        """Cropped to `frame`, which is the scene's by default."""
        if drawing is None:
            return None
        if (content := _content(drawing)) != self._content:
            picture = drawing.picture if drawing.video_frame is None else next(self._video)
            self._content, self._image = content, premultiply(picture)
        if (look := (look_of(drawing), frame)) != self._look:
            self._look, self._patch = look, paint(drawing, self._image, frame or self._frame)
        elif self._patch and self._patch.opacity != drawing.opacity:
            self._patch = replace(self._patch, opacity=drawing.opacity)
        return self._patch


def look_of(drawing: Drawing) -> Hashable:
    """Equal for two drawings of one sprite that differ only in opacity."""
    colour = None if drawing.colour is None else _rounded(drawing.colour)
    return _content(drawing), _rounded(drawing.exposures), drawing.blur, colour, *map(_mask_look, drawing.masks)


def _content(drawing: Drawing) -> Hashable:
    return id(drawing.picture), drawing.video_frame


def _mask_look(mask: Mask) -> Hashable:
    if isinstance(mask, WindowMask):
        return _rounded(mask.lookup), mask.width, mask.height, mask.softness
    return _rounded(mask.lookup), id(mask.map), mask.progress


def _rounded(values: np.ndarray) -> bytes:
    return (values.round(8) + 0.0).tobytes()
