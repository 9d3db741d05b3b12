"""A graphic over footage: its picture as it stands on one frame, and how that is posed on the others."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from spritecore.model import affine
from spritecore.solver.imaging.masks import Rectangle, extent, warp, within

X, Y, ZOOM, TURN, OPACITY = range(5)
WINDOW = slice(5, 9)
"""A pose is a row: the shift of the picture's centre, the logarithm of its scale, its turn about that centre, its
opacity, and x0, y0, x1, y1 of the part of the frame in which it shows."""
OPEN = np.array([-np.inf, -np.inf, np.inf, np.inf])
AT_REST = np.array([0, 0, 0, 0, 1, *OPEN])
TRUSTED = np.array([[0.299, 0.587, 0.114], [-0.084, -0.166, 0.25], [0.25, -0.209, -0.041]], np.float32)
"""From RGB to luma, and to chroma at half its weight, since video blurs it."""


@dataclass(frozen=True)
class Cutout:
    pixels: np.ndarray
    """(h, w, 4) float32 premultiplied, 0..1."""
    corner: tuple[int, int]
    """Where its top-left corner lies in the frame, at rest."""

    @property
    def alpha(self) -> np.ndarray:
        return self.pixels[..., 3]

    @property
    def box(self) -> Rectangle:
        (x, y), (height, width) = self.corner, self.alpha.shape
        return x, y, x + width, y + height

    @cached_property
    def body(self) -> Rectangle:
        """The box round its bolder part, in the frame."""
        x0, y0, x1, y1 = extent(self.alpha > 0.4 * self.alpha.max())
        return x0 + self.corner[0], y0 + self.corner[1], x1 + self.corner[0], y1 + self.corner[1]

    @property
    def ink(self) -> np.ndarray:
        """(3,) its usual straight colour, where it is boldest."""
        bold = self.pixels[self.alpha > 0.9 * self.alpha.max()]
        return np.median(bold[:, :3] / bold[:, 3:], 0)

    def within(self, box: Rectangle) -> np.ndarray:
        """(h, w, 4) this part of the frame, at rest."""
        x0, y0, x1, y1 = box
        return warp(self.pixels, affine.shift(x0 - self.corner[0], y0 - self.corner[1]), (x1 - x0, y1 - y0))

    def trimmed(self, margin: int = 2) -> "Cutout":
        x0, y0, _, _ = box = extent(self.alpha > 0)
        pixels = np.pad(self.pixels[within(box)], ((margin, margin), (margin, margin), (0, 0)))
        return Cutout(pixels, (self.corner[0] + x0 - margin, self.corner[1] + y0 - margin))


@dataclass(frozen=True, eq=False)
class Overlay:
    kind: Literal["lettering", "panel", "emblem"]
    cutout: Cutout
    centre: np.ndarray
    """The point of the frame about which it is scaled and turned."""
    poses: dict[int, np.ndarray]
    """For each frame of its life."""
    fits: dict[int, float]
    """For each frame of its life, 0..1: how much of what lies along its edges it explains."""
    softness: dict[int, float] = field(default_factory=dict)
    """The width of its window's edge, on the frames where that is soft."""

    @property
    def life(self) -> range:
        return range(min(self.poses), max(self.poses) + 1)

    @property
    def whole_frames(self) -> list[int]:
        """The frames that show all of it at full strength: those on which it rests, if it does for a while."""
        whole = [t for t, pose in sorted(self.poses.items()) if pose[OPACITY] > 0.93 and np.isinf(pose[WINDOW]).all()]
        resting = [t for t in whole if not self.poses[t][:OPACITY].any()]
        return resting if len(resting) > 0.3 * len(whole) else whole

    def matrix(self, frame: int) -> np.ndarray:
        """(2, 3) from the frame at rest to this one."""
        pose = self.poses[frame]
        if self.kind != "panel" or np.isinf(pose[WINDOW]).all():
            return matrices_of(pose[None], self.centre)[0]
        rest, now = np.reshape(self.cutout.body, (2, 2)), pose[WINDOW].reshape(2, 2)
        scale = (now[1] - now[0]).clip(0.5) / (rest[1] - rest[0])
        return np.c_[np.diag(scale), now[0] - scale * rest[0]]

    def window(self, frame: int) -> np.ndarray:
        """A panel is not cut by the window of its pose, but stretched to fill it."""
        return OPEN if self.kind == "panel" else self.poses[frame][WINDOW]

    def drawn(self, frame: int, box: Rectangle) -> np.ndarray:
        """(h, w, 4) premultiplied: this part of the frame."""
        x0, y0, x1, y1 = box
        if frame not in self.poses:
            return np.zeros((y1 - y0, x1 - x0, 4), np.float32)
        placed = affine.chain(self.matrix(frame), affine.shift(*self.cutout.corner))
        pixels = warp(self.cutout.pixels, affine.chain(affine.invert(placed), affine.shift(x0, y0)), (x1 - x0, y1 - y0))
        left, top, right, bottom = self.window(frame)
        edge = max(self.softness.get(frame, 0), 1)
        shown = np.outer(covered(np.arange(y0, y1), top, bottom, edge), covered(np.arange(x0, x1), left, right, edge))
        return pixels * (shown * self.poses[frame][OPACITY]).astype(np.float32)[..., None]


def matrices_of(poses: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """(n, 2, 3) from the frame at rest to the frame, for (n, 4 or more) poses."""
    scale = np.exp(poses[:, ZOOM])
    place = {"x": centre[0] + poses[:, X], "y": centre[1] + poses[:, Y], "rotation": poses[:, TURN]}
    return affine.compose(place | {"scale_x": scale, "scale_y": scale, "shear": 0 * scale}, (centre[0], centre[1]))


def covered(pixels: np.ndarray, start: float, end: float, edge: float = 1) -> np.ndarray:
    """The share of each pixel of a row or a column that lies between two edges, which are `edge` wide."""
    return (0.5 + (pixels + 0.5 - start) / edge).clip(0, 1) - (0.5 + (pixels + 0.5 - end) / edge).clip(0, 1)


def overlap(first: Rectangle | np.ndarray, second: Rectangle | np.ndarray) -> float:
    """The area that two boxes share, over the area that they cover together."""
    a, b = np.reshape(first, (2, 2)), np.reshape(second, (2, 2))
    shared = (np.minimum(a[1], b[1]) - np.maximum(a[0], b[0])).clip(0).prod()
    return float(shared / max((a[1] - a[0]).prod() + (b[1] - b[0]).prod() - shared, 1e-9))
