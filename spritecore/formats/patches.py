"""Each sprite drawn alone, for the formats that keep a picture for every sprite and frame."""

from dataclasses import dataclass

import numpy as np
import torch

from spritecore.model.scene import Scene
from spritecore.render.composite import draw, premultiply, to_straight
from spritecore.render.warp import bounds


@dataclass(frozen=True)
class Patch:
    """The part of a frame that a sprite touches."""

    x: int
    y: int
    pixels: np.ndarray
    """(h, w, 4) uint8 straight sRGB, at least 1x1."""


class Drawings:
    """One sprite's frames. A sprite mostly rests, so frames that look alike are drawn and compressed once."""

    def __init__(self, scene: Scene, position: int) -> None:
        self._sprite = sprite = scene.sprites[position]
        self._extend = position == 0 and sprite.is_background
        frames, size = np.arange(scene.frame_count), (scene.width, scene.height)
        self._matrices, self._opacity = sprite.motion.matrices(frames), sprite.motion.opacity(frames)
        self._bounds = bounds(self._matrices, sprite.textures[0].shape[1::-1], size)
        if self._extend:
            self._bounds[:] = (0, 0, *size)
        self._is_empty = (self._opacity == 0) | (self._bounds[:, 2:] <= self._bounds[:, :2]).any(1)
        self._planes = premultiply(sprite.textures[0]) if len(sprite.textures) == 1 else None
        index = np.zeros(len(frames)) if sprite.texture_index is None else sprite.texture_index
        looks = np.c_[self._matrices.reshape(-1, 6).round(7), self._opacity.round(4), index]
        looks[self._is_empty] = 0
        self.first_alike = first_alike(looks)

    def draw(self, frame: int) -> Patch:
        if self._is_empty[frame]:
            return Patch(0, 0, np.zeros((1, 1, 4), np.uint8))
        x0, y0, x1, y1 = self._bounds[frame].tolist()
        canvas = torch.zeros(4, y1 - y0, x1 - x0, device="cpu")
        planes = premultiply(self._sprite.texture_at(frame)) if self._planes is None else self._planes
        draw(canvas, planes, self._matrices[frame] - [[0, 0, x0], [0, 0, y0]], self._opacity[frame], self._extend)
        return Patch(x0, y0, to_straight(canvas))


def first_alike(rows: np.ndarray) -> np.ndarray:
    """For each of (n, k) rows, the index of the first that equals it."""
    _, firsts, groups = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return firsts[groups.ravel()]


def frame_name(frame: int, frame_count: int) -> str:
    return f"{frame:0{max(4, len(str(frame_count - 1)))}}"
