"""A decomposed clip: sprites from back to front, each a texture with animated transform and opacity."""

from dataclasses import dataclass, field

import numpy as np

from spritecore.model.affine import compose
from spritecore.model.boxes import Box
from spritecore.model.curves import Curve

CHANNELS = ("x", "y", "rotation", "scale_x", "scale_y", "shear", "opacity")


@dataclass(frozen=True)
class Motion:
    anchor: tuple[float, float]
    """The texture point that `x` and `y` place, and about which the sprite turns and scales."""
    curves: dict[str, Curve]
    """One curve for each of CHANNELS."""

    def matrices(self, frames: np.ndarray) -> np.ndarray:
        """(n, 2, 3) from texture pixels to frame pixels."""
        return compose({name: self.curves[name].evaluate(frames) for name in CHANNELS}, self.anchor)

    def opacity(self, frames: np.ndarray) -> np.ndarray:
        return np.clip(self.curves["opacity"].evaluate(frames), 0, 1)


@dataclass(frozen=True)
class Track:
    """The motion as measured on every frame. It is kept so that keys can be fitted again without solving."""

    matrices: np.ndarray
    """(frames, 2, 3) from texture pixels to frame pixels."""
    opacity: np.ndarray
    """(frames,) 0..1; 0 where the sprite is absent, off the frame or wholly hidden."""
    seen: np.ndarray
    """(frames,) 0..1: the share of the sprite that shows, times its opacity. At 0 the matrix means nothing."""


@dataclass(frozen=True)
class Sprite:
    name: str
    textures: list[np.ndarray]
    """(h, w, 4) uint8 straight sRGB, all of one size. Only a flexible sprite has more than one."""
    motion: Motion
    texture_index: np.ndarray | None = None
    """For a flexible sprite, the (frames,) index into `textures`."""
    track: Track | None = None
    invented: np.ndarray | None = None
    """(h, w) bool: texels that no frame shows, and that were filled in."""
    confidence: float = 1.0
    doubtful_frames: tuple[int, ...] = ()
    boxes: tuple[Box, ...] = ()
    shot: int = 0
    is_background: bool = False
    """True for each shot's backdrop."""

    def texture_at(self, frame: float) -> np.ndarray:
        if self.texture_index is None:
            return self.textures[0]
        return self.textures[self.texture_index[int(np.clip(frame, 0, len(self.texture_index) - 1))]]


@dataclass(frozen=True)
class Scene:
    width: int
    height: int
    fps: float
    frame_count: int
    sprites: list[Sprite]
    """From back to front. If the first is a background, its edge texels continue beyond its texture."""
    source: str | None = None
    """The clip's path."""
    first_frame: int = 0
    """The source frame that the scene's frame 0 shows."""
    shot_starts: tuple[int, ...] = (0,)
    notes: list[str] = field(default_factory=list)
    """What the user should know about this result, one sentence each."""
