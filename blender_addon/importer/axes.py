"""From the result's pixels (y down, frames from 0) to Blender's units (y up, the frame's centre at the origin)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ..model.curves import Curve, through
from ..model.effects import Effects
from .stored import state

PIXEL = 0.01
"""In Blender units."""
LAYER_GAP = 0.01
FIRST_FRAME = 1


@dataclass(frozen=True)
class Stage:
    """The rectangle and the span of time that a result's numbers refer to."""

    width: int
    height: int
    frame_count: int
    start: float = FIRST_FRAME
    stretch: float = 1.0

    @classmethod
    def as_built(cls, scene: bpy.types.Scene) -> "Stage":
        built = state(scene)
        return cls(built.size[0], built.size[1], built.frame_count, FIRST_FRAME, built.stretch)

    @classmethod
    def as_edited(cls, scene: bpy.types.Scene) -> "Stage":
        built, length = cls.as_built(scene), scene.frame_end - scene.frame_start + 1
        count = built.frame_count if length == built.length else max(1, round(length / built.stretch))
        return cls(scene.render.resolution_x, scene.render.resolution_y, count, scene.frame_start, built.stretch)

    @property
    def length(self) -> int:
        """In Blender's frames."""
        return max(1, round(self.frame_count * self.stretch))

    @property
    def frames(self) -> list[float]:
        """Blender's frame for each of the result's."""
        return [self.frame(index) for index in range(self.frame_count)]

    def frame(self, index: float) -> float:
        return self.start + index * self.stretch

    def index(self, frame: float) -> int:
        return round((frame - self.start) / self.stretch)

    def to_blender(self, channel: str, curve: Curve) -> Curve:
        return curve.scaled(*self._mapping(channel)).retimed(self.stretch, self.start)

    def to_result(self, channel: str, curve: Curve) -> Curve:
        gain, offset = self._mapping(channel)
        return curve.scaled(1 / gain, -offset / gain).retimed(1 / self.stretch, -self.start / self.stretch)

    def steps(self, values: Sequence[int]) -> Curve:
        """A curve that holds each of these for one of the result's frames."""
        # A hair early, so that rounding never leaves a frame on the value before.
        return through([self.frame(index) - 0.01 for index in range(len(values))], values, "constant")

    def effects_to_blender(self, effects: Effects, to_local: Callable[[Any], np.ndarray]) -> Effects:
        """`to_local` leads from the owner's pixels to its own x and y."""
        return _converted(effects, self.to_blender, to_local)

    def effects_to_result(self, effects: Effects, to_pixels: Callable[[Any], np.ndarray]) -> Effects:
        return _converted(effects, self.to_result, to_pixels)

    def to_units(self, points: Any) -> np.ndarray:
        """From (..., 2) points of the frame, or of a group's space."""
        return (np.asarray(points) - (self.width / 2, self.height / 2)) * (PIXEL, -PIXEL)

    def to_pixels(self, points: Any) -> np.ndarray:
        return np.asarray(points) / (PIXEL, -PIXEL) + (self.width / 2, self.height / 2)

    def _mapping(self, channel: str) -> tuple[float, float]:
        return {
            "x": (PIXEL, -self.width / 2 * PIXEL),
            "y": (-PIXEL, self.height / 2 * PIXEL),
            "rotation": (-1, 0),
            "width": (PIXEL, 0),
            "height": (PIXEL, 0),
            "shutter": (self.stretch / 360, 0),
        }.get(channel, (1, 0))


def _converted(effects: Effects, convert: Callable[[str, Curve], Curve], place: Callable[[Any], np.ndarray]) -> Effects:
    window, reveal = effects.window, effects.reveal
    if window:
        window = replace(window, curves={name: convert(name, curve) for name, curve in window.curves.items()})
    if reveal:
        box = reveal.box and tuple(place(np.reshape(reveal.box, (2, 2))).ravel().tolist())
        reveal = replace(reveal, progress=convert("progress", reveal.progress), box=box)
    return replace(effects.with_curves(lambda curve: convert("", curve)), window=window, reveal=reveal)
