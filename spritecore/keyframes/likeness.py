"""Whether two poses of a texture draw the same picture, judged on a small copy."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

SIDE, MARGIN, BLUR = 96, 3, 0.8
"""In texels: the side of a square of the small copy's area, its empty margin, and the deviation of its blur."""
UNSEEN_SHIFT = 0.3
"""Two pictures are alike if they differ less than a shift by this many of the small copy's texels would make them."""


@dataclass(frozen=True)
class Likeness:
    texture: np.ndarray
    """(h, w, 4) uint8 straight."""

    @cached_property
    def _size(self) -> tuple[int, int]:
        height, width = self.texture.shape[:2]
        zoom = min(1, SIDE / (width * height) ** 0.5)
        return max(1, round(width * zoom)), max(1, round(height * zoom))

    @cached_property
    def _sharp(self) -> np.ndarray:
        small = cv2.resize(cv2.cvtColor(self.texture, cv2.COLOR_RGBA2mRGBA), self._size, interpolation=cv2.INTER_AREA)
        return np.pad(small / np.float32(255), [(MARGIN, MARGIN)] * 2 + [(0, 0)])

    @cached_property
    def picture(self) -> np.ndarray:
        """Small, a little blurred, premultiplied 0..1, with an empty margin."""
        return cv2.GaussianBlur(self._sharp, (0, 0), BLUR)

    @cached_property
    def to_texture(self) -> np.ndarray:
        """(2, 3) from the picture's pixels."""
        scale = np.divide(self.texture.shape[1::-1], self._size)
        return np.c_[np.diag(scale), -MARGIN * scale]

    @cached_property
    def allowance(self) -> float:
        """The summed squared difference of two pictures that are alike."""
        return UNSEEN_SHIFT**2 * sum(float((np.diff(self.picture, axis=axis) ** 2).sum()) for axis in (0, 1)) / 2

    def draw_alike(self, pose: np.ndarray, other: np.ndarray, frame_size: np.ndarray) -> bool:
        """Whether two (2, 3) poses look the same inside the frame. They are compared as the first one sees it."""
        first, second = (np.vstack([m @ np.vstack([self.to_texture, (0, 0, 1)]), (0, 0, 1)]) for m in (pose, other))
        points = np.dstack([*np.indices(self.picture.shape[:2])[::-1] + 0.5, np.ones(self.picture.shape[:2])])
        where = (points @ np.linalg.solve(second, first)[:2].T - 0.5).astype(np.float32)
        placed = points @ first[:2].T
        # An edge that lies along the frame's own may be a little inside it, so the comparison keeps clear of that.
        clearance = 1.5 * np.abs(np.r_[first[:2, :2], second[:2, :2]]).max()
        inside = ((placed > clearance) & (placed < frame_size - clearance)).all(-1)
        moved = cv2.remap(self._sharp, where[..., 0], where[..., 1], cv2.INTER_LINEAR)
        difference = (self._sharp - moved) * inside[..., None]
        return bool((cv2.GaussianBlur(difference, (0, 0), BLUR) ** 2).sum() <= self.allowance)
