"""A sprite while it is being solved: a float texture, and a pose on every distinct frame."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from spritecore.model.affine import inverse_of
from spritecore.solver.state.pose import OPACITY, matrices_of, transform
from spritecore.solver.state.sample_points import Places, Windows
from spritecore.solver.state.texture import Art, read_at

ON_GRID = 1e-6
"""A matrix this close to a whole shift needs no resampling."""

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
    tints: np.ndarray | None = None
    """(frames, 3) what is added to the colour of a background that changes colour."""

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

    def draw(self, frames: np.ndarray, places: Places) -> Tensor:
        """(n, 4, p) premultiplied colour, opacity included, at some places on each of these frames."""
        drawn = self._untinted(frames, places)
        if self.tints is not None:
            drawn[:, :3] += drawn.new_tensor(self.tints[frames])[..., None] * drawn[:, 3:]
        return drawn

    def _untinted(self, frames: np.ndarray, places: Places) -> Tensor:
        poses, changing = self.poses[frames], np.flatnonzero(self.changing[frames])
        opacity = poses[:, OPACITY]
        unmoved = not len(changing) and (poses[:, :OPACITY] == poses[0, :OPACITY]).all()
        if unmoved and isinstance(places, Windows) and places.alike:
            drawn = self._draw_once(frames[0], places.rows(slice(1)))
            return (drawn * drawn.new_tensor(opacity)[:, None, None, None]).flatten(2)
        offsets = transform(self.lookups[frames], places.points)
        drawn = self.art.sample(poses, offsets, places.step)
        if self.looks is not None and len(changing):
            rows = torch.as_tensor(changing, device=offsets.device)
            drawn.index_copy_(0, rows, self.looks.sample(frames[changing], offsets.index_select(0, rows)))
        return drawn if (opacity == 1).all() else drawn.mul_(drawn.new_tensor(opacity)[:, None, None])

    def _draw_once(self, frame: int, window: Windows) -> Tensor:
        """(1, 4, rows, columns) the art in one window. Where it lies on the pixel grid, that is just a crop."""
        matrix = self.matrices[frame]
        texels = window.reach[0] - np.tile(matrix[:, 2], 2)
        x0, y0, x1, y1 = whole = texels.round().astype(int).tolist()
        if window.step == 1 and np.abs(np.r_[(matrix[:, :2] - np.eye(2)).ravel(), texels - whole]).max() < ON_GRID:
            if min(x0, y0, self.art.size[0] - x1, self.art.size[1] - y1) >= 0:
                return self.art.texture[None, :, y0:y1, x0:x1]
            if not self.art.opaque and max(x0 - self.art.size[0], y0 - self.art.size[1], -x1, -y1) < 0:
                return self.art.reframed((x0, y0, x1, y1)).texture[None]
        offsets = transform(self.lookups[frame, None], window.points)
        return self.art.sample(self.poses[frame, None], offsets, window.step).unflatten(2, window.size[::-1])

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
            tints=None if self.tints is None else self.tints[frames],
            visible=None if self.visible is None else self.visible[frames],
        )
