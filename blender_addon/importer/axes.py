"""From the result's pixels (y down, frames from 0) to Blender's units (y up, the frame's centre at the origin)."""

from dataclasses import dataclass

import bpy

from ..model.curves import Curve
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

    def _mapping(self, channel: str) -> tuple[float, float]:
        mappings = {"x": (PIXEL, -self.width / 2 * PIXEL), "y": (-PIXEL, self.height / 2 * PIXEL), "rotation": (-1, 0)}
        return mappings.get(channel, (1, 0))
