"""Source-over compositing of a scene's sprites, on sRGB-encoded values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from spritecore.model.affine import inverse_of
from spritecore.model.scene import Scene
from spritecore.render.warp import FLAT, bounds, resample, samples_needed, smallest_scale

Rectangle = tuple[int, int, int, int]
"""x0, y0, x1, y1 in whole frame pixels."""


def premultiply(texture: np.ndarray, device: str | torch.device = "cpu") -> Tensor:
    """(4, h, w) premultiplied 0..1, from (h, w, 4) straight uint8."""
    planes = torch.tensor(texture, device=device).permute(2, 0, 1) / 255
    return torch.cat([planes[:3] * planes[3:], planes[3:]]).contiguous()


def to_straight(planes: Tensor) -> np.ndarray:
    """(h, w, 4) straight uint8, from (4, h, w) premultiplied 0..1."""
    straight = torch.cat([planes[:3] / planes[3:].clamp(min=1e-6), planes[3:]])
    return straight.mul_(255).add_(0.5).clamp_(0, 255).byte().permute(1, 2, 0).contiguous().cpu().numpy()


@dataclass(frozen=True)
class Warped:
    """A texture as it lies in the frame."""

    box: Rectangle
    planes: Tensor
    """(4, y1 - y0, x1 - x0) premultiplied."""

    def lay_over(self, canvas: Tensor, opacity: float, left: int = 0, top: int = 0) -> None:
        """In place, on a (4, height, width) canvas whose corner is at this pixel of the frame."""
        x0, y0, x1, y1 = self.box
        xa, ya, xb, yb = max(x0, left), max(y0, top), min(x1, left + canvas.shape[2]), min(y1, top + canvas.shape[1])
        if xa < xb and ya < yb:
            layer = self.planes[:, ya - y0 : yb - y0, xa - x0 : xb - x0]
            below = canvas[:, ya - top : yb - top, xa - left : xb - left]
            below.mul_(1 - layer[3:] * opacity).add_(layer, alpha=opacity)


def warp(texture: Tensor, matrix: np.ndarray, frame_size: tuple[int, int], extend: bool = False) -> Warped | None:
    """A premultiplied (4, h, w) texture in the frame; None if it touches no pixel."""
    size = texture.shape[2], texture.shape[1]
    x0, y0, x1, y1 = (0, 0, *frame_size) if extend else bounds(matrix, size, frame_size).tolist()
    if smallest_scale(matrix) < FLAT or x1 <= x0 or y1 <= y0:
        return None
    lookups = inverse_of(matrix[None] - [[0, 0, x0], [0, 0, y0]])
    planes = resample(texture[None], lookups, (x1 - x0, y1 - y0), int(samples_needed(matrix)), extend)
    return Warped((x0, y0, x1, y1), planes[0])


def draw(canvas: Tensor, texture: Tensor, matrix: np.ndarray, opacity: float, extend: bool = False) -> None:
    """Lay a premultiplied (4, h, w) texture over a (4, height, width) canvas, in place."""
    if opacity > 0 and (warped := warp(texture, matrix, (canvas.shape[2], canvas.shape[1]), extend)):
        warped.lay_over(canvas, float(opacity))


class _Actor:
    """One sprite from frame to frame. It is warped again only when its pose or its texture changes."""

    def __init__(self, scene: Scene, position: int, times: np.ndarray, device: str | torch.device) -> None:
        self._sprite = sprite = scene.sprites[position]
        self._size, self._extend = (scene.width, scene.height), position == 0 and sprite.is_background
        self._times, self._device = times, device
        self._matrices, self._opacities = sprite.motion.matrices(times), sprite.motion.opacity(times)
        self._texture: np.ndarray | None = None
        self._pose: bytes | None = None
        self.warped: Warped | None = None
        self.opacity = 0.0

    def advance(self, step: int) -> list[Rectangle]:
        """Take up this frame's pose. Returns the parts of the frame that this changes."""
        before, opacity = self.warped, float(self._opacities[step])
        texture, pose = self._sprite.texture_at(self._times[step]), self._matrices[step].round(9).tobytes()
        if opacity == 0:
            self.warped = self._pose = None
        elif pose != self._pose or texture is not self._texture:
            if texture is not self._texture:
                self._texture, self._planes = texture, premultiply(texture, self._device)
            self.warped, self._pose = warp(self._planes, self._matrices[step], self._size, self._extend), pose
        is_same, self.opacity = self.warped is before and opacity == self.opacity, opacity
        return [] if is_same else [warped.box for warped in (before, self.warped) if warped]


def render(
    scene: Scene,
    frames: Sequence[float] | None = None,
    only: Sequence[int] | None = None,
    device: str | torch.device = "cpu",
) -> Iterator[np.ndarray]:
    """Each frame (all by default) as (height, width, 4) straight uint8, of all sprites or `only` those indices.

    Most of a frame is as the last one was, so only the rectangles in which something changed are composited again.
    """
    times = np.asarray(range(scene.frame_count) if frames is None else frames, float)
    actors = [_Actor(scene, k, times, device) for k in (range(len(scene.sprites)) if only is None else only)]
    picture = np.zeros((scene.height, scene.width, 4), np.uint8)
    for step in range(len(times)):
        for x0, y0, x1, y1 in _joined([box for actor in actors for box in actor.advance(step)]):
            canvas = torch.zeros(4, y1 - y0, x1 - x0, device=device)
            for actor in actors:
                if actor.warped:
                    actor.warped.lay_over(canvas, actor.opacity, x0, y0)
            picture[y0:y1, x0:x1] = to_straight(canvas)
        yield picture.copy()


def _joined(boxes: list[Rectangle]) -> list[Rectangle]:
    """Rectangles that cover these, with two made one wherever that is no more pixels."""

    def area(box: Rectangle) -> int:
        return (box[2] - box[0]) * (box[3] - box[1])

    kept: list[Rectangle] = []
    for box in sorted(boxes, key=area, reverse=True):
        for place, other in enumerate(kept):
            both = min(box[0], other[0]), min(box[1], other[1]), max(box[2], other[2]), max(box[3], other[3])
            if area(both) <= area(box) + area(other):
                kept[place] = both
                break
        else:
            kept.append(box)
    return kept
