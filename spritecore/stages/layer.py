"""A sprite while it is being solved: a float texture, and a pose on every distinct frame."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from spritecore.stages.art import Art, read_at
from spritecore.stages.pose import OPACITY, inverse_of, matrices_of, transform

Change = Literal["revealed", "recoloured", "free"]
"""How a flexible sprite's looks relate to its art: parts of it, its shape in other colours, or anything within it."""


@dataclass(frozen=True, eq=False)
class Looks:
    """A flexible sprite's textures for the frames that its art does not explain."""

    textures: Tensor
    """(m, 4, h, w) uint8, premultiplied."""
    anchor: tuple[float, float]
    index: np.ndarray
    """(frames,) which one each frame shows; -1 for the art."""
    kind: Change
    texel: int = 1
    """The width of their texels in the art's."""

    def sample(self, frames: np.ndarray, offsets: Tensor) -> Tensor:
        chosen = self.textures[torch.as_tensor(self.index[frames], device=offsets.device)] / 255
        return read_at(chosen, np.array(self.anchor) - np.array(chosen.shape[:1:-1]) / 2, offsets / self.texel, "zeros")


@dataclass(frozen=True, eq=False)
class Layer:
    art: Art
    poses: np.ndarray
    """(frames, 7). Opacity is 0 where the sprite is absent."""
    key: int = 0
    """The frame on which the texture lies on the pixel grid, unscaled and at full opacity."""
    hint: int | None = None
    """Which of the user's sprites it is."""
    pins: tuple[int, ...] = ()
    """Frames on which further boxes of the user's have placed it."""
    bounds: np.ndarray | None = None
    """x0, y0, x1, y1 from the anchor: where its box allows it to be. It is open on a side that the frame cut off."""
    looks: Looks | None = None
    confidence: float = 1.0
    doubtful: np.ndarray | None = None
    """(frames,) where it fits badly."""
    visible: np.ndarray | None = None
    """(frames,) the share of it that is on the frame and not covered."""

    @cached_property
    def lookups(self) -> np.ndarray:
        """(frames, 2, 3) from frame pixels to offsets from the anchor."""
        return inverse_of(matrices_of(self.poses))

    @cached_property
    def matrices(self) -> np.ndarray:
        """(frames, 2, 3) from texels to frame pixels."""
        return matrices_of(self.poses, self.art.anchor)

    @cached_property
    def reach(self) -> np.ndarray:
        return self.art.reach(self.poses)

    @property
    def present(self) -> np.ndarray:
        return self.poses[:, OPACITY] > 0

    @property
    def changing(self) -> np.ndarray:
        """(frames,) where it shows one of its looks, and not its art."""
        return np.zeros(len(self.poses), bool) if self.looks is None else self.looks.index >= 0

    @property
    def moves(self) -> bool:
        return bool(np.ptp(self.poses[:, :OPACITY], axis=0).any())

    def meets(self, frames: np.ndarray, reach: np.ndarray, margin: float = 1) -> np.ndarray:
        """(n,) whether on each frame it is drawn inside the (n, 4) rectangle."""
        own = self.reach[frames]
        apart = (own[:, :2] >= reach[:, 2:] + margin) | (own[:, 2:] <= reach[:, :2] - margin)
        return self.present[frames] & ~apart.any(1)

    def draw(self, frames: np.ndarray, points: Tensor, step: int = 1) -> Tensor:
        """(n, 4, p) premultiplied colour, opacity included, at (n, 2, p) points of these frames."""
        poses, changing = self.poses[frames], np.flatnonzero(self.changing[frames])
        opacity = poses[:, OPACITY]
        unmoved = points.stride(0) == 0 and (poses[:, :OPACITY] == poses[0, :OPACITY]).all()
        if unmoved and len(frames) > 1 and not len(changing):
            drawn = self.art.sample(poses[:1], transform(self.lookups[frames[:1]], points[:1]), step)
            return drawn * drawn.new_tensor(opacity)[:, None, None]
        offsets = transform(self.lookups[frames], points)
        drawn = self.art.sample(poses, offsets, step)
        if self.looks is not None and len(changing):
            rows = torch.as_tensor(changing, device=points.device)
            drawn.index_copy_(0, rows, self.looks.sample(frames[changing], offsets.index_select(0, rows)))
        return drawn if (opacity == 1).all() else drawn.mul_(drawn.new_tensor(opacity)[:, None, None])

    def with_art(self, art: Art) -> "Layer":
        return replace(self, art=art)

    def with_poses(self, poses: np.ndarray) -> "Layer":
        return replace(self, poses=poses)

    def on_frames(self, frames: np.ndarray) -> "Layer":
        """The layer in footage that consists of these frames."""
        return replace(
            self,
            poses=self.poses[frames],
            key=int(np.abs(frames - self.key).argmin()),
            pins=tuple(np.flatnonzero(np.isin(frames, self.pins)).tolist()),
            looks=self.looks and replace(self.looks, index=self.looks.index[frames]),
            doubtful=None if self.doubtful is None else self.doubtful[frames],
            visible=None if self.visible is None else self.visible[frames],
        )
