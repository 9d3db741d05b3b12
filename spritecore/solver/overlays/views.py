"""Crops of the frames that show an overlay, lined up as if it were at rest, at the working size or the clip's own."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from spritecore.model import affine
from spritecore.model.clip import spread
from spritecore.solver.imaging.masks import Rectangle, dilate, warp, within
from spritecore.solver.overlays.overlay import Overlay
from spritecore.solver.overlays.reel import Reel

MOST_VIEWS, MOST_PIXELS = 16, 6_000_000
"""Fewer views are taken of a large crop, so that together they have no more pixels than this."""
FAINT, BOLD = 0.05, 0.35
"""The least alpha of a pixel that an overlay touches, and of one that is its body and not its shadow."""


@dataclass(frozen=True)
class Crop:
    reel: Reel
    box: Rectangle
    """In the working frame."""
    gain: int = 1
    """How many times larger than that the views are: 1, or the reel's factor."""

    @property
    def size(self) -> tuple[int, int]:
        x0, y0, x1, y1 = self.box
        return (x1 - x0) * self.gain, (y1 - y0) * self.gain

    @property
    def corner(self) -> tuple[int, int]:
        return self.box[0] * self.gain, self.box[1] * self.gain

    def local(self, box: Rectangle) -> Rectangle:
        """A box of the working frame, in the views."""
        x0, y0, x1, y1 = ((np.array(box) - self.box[:2] * 2) * self.gain).tolist()
        return x0, y0, x1, y1

    def enlarged(self, mask: np.ndarray) -> np.ndarray:
        return cv2.resize(mask.view(np.uint8), self.size, interpolation=cv2.INTER_NEAREST) > 0

    def some_of(self, frames: Sequence[int]) -> list[int]:
        most = np.clip(MOST_PIXELS // (self.size[0] * self.size[1]), 3, MOST_VIEWS)
        return [frames[index] for index in spread(len(frames), most)]

    def views(self, frames: Sequence[int], follow: Overlay | None = None) -> np.ndarray:
        """(n, h, w, 3) uint8 on these ascending frames. The crop moves with `follow` on the frames of its life."""
        pictures = self.reel.clip.read(frames) if self.gain > 1 else map(self.reel.__getitem__, frames)
        views = []
        for frame, picture in zip(frames, pictures, strict=True):
            matrix = follow.matrix(frame) * (1, 1, self.gain) if follow and frame in follow.poses else np.eye(2, 3)
            views.append(warp(picture, affine.chain(matrix, affine.shift(*self.corner)), self.size, extend=True))
        return np.array(views)

    def bare_views(self, overlay: Overlay) -> list[np.ndarray]:
        """The crop just before an overlay comes and just after it has gone, once it has been followed."""
        ends = [t for t in (overlay.life.start - 2, overlay.life.stop + 1) if t in self.reel.frames and overlay.fits]
        return list(self.views(ends)) if ends else []

    def covered_by(self, overlays: Sequence[Overlay], frames: Sequence[int], least: float = FAINT) -> np.ndarray:
        """(h, w) the pixels on which these overlays have more than `least` alpha, on any of the frames."""
        mask = np.zeros_like(self.reel[frames[0]][within(self.box)][..., 0], bool)
        for overlay in overlays:
            for frame in {overlay.poses[t].tobytes(): t for t in frames if t in overlay.poses}.values():
                mask |= overlay.drawn(frame, self.box)[..., 3] > least
        return self.enlarged(dilate(mask, 1))
