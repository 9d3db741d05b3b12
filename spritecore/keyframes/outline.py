"""What the fit needs to know of a texture: where its artwork lies, and whether turning it changes anything."""

from dataclasses import dataclass

import numpy as np

FAINT = 3
"""Alpha, of 255, up to which a texel does not count as artwork."""
ROUNDNESS_SIDE, RINGS_PER_TEXEL = 256, 4
"""Roundness is judged on at most this many texels a side, each against the mean of its thin ring."""
PLAINLY_UNLIKE, MOST_UNLIKE, MEAN_UNLIKE = 0.3, 0.001, 0.025
"""A round texture differs from its rings by more than this on at most this share of its area, and this on average."""


@dataclass(frozen=True)
class Outline:
    corners: np.ndarray
    """(3, 4) the corners of the artwork's rectangle, as homogeneous columns."""
    frame_size: np.ndarray
    edges: np.ndarray
    """(2, 2) the least and the greatest x and y that show. They are infinite in a moving group's space."""

    @property
    def centre(self) -> np.ndarray:
        return self.corners[:2].mean(1)

    def extents(self, matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (n, 2) lowest and highest x and y that the artwork reaches in the frame."""
        placed = matrices @ self.corners
        return placed.min(-1), placed.max(-1)

    def share_on_frame(self, matrices: np.ndarray) -> np.ndarray:
        low, high = self.extents(matrices)
        inside = np.clip(high, *self.edges) - np.clip(low, *self.edges)
        return (inside / np.maximum(high - low, 1e-9)).prod(-1)


def outline_of(alpha: np.ndarray, frame_size: tuple[int, int], is_framed: bool = True) -> Outline:
    artwork = alpha > FAINT if alpha.max() > FAINT else np.ones(alpha.shape, bool)
    (x0, x1), (y0, y1) = (np.flatnonzero(artwork.any(axis))[[0, -1]] + (0, 1) for axis in (0, 1))
    corners = np.array([[x0, x1, x0, x1], [y0, y0, y1, y1], [1, 1, 1, 1]], float)
    edges = [(0, 0), frame_size] if is_framed else [(-np.inf, -np.inf), (np.inf, np.inf)]
    return Outline(corners, np.array(frame_size, float), np.array(edges, float))


def centre_of_roundness(texture: np.ndarray) -> np.ndarray | None:
    """The point about which an (h, w, channels) texture, alpha last, looks the same at every angle, if there is one."""
    alpha = texture[..., -1]
    columns, rows = alpha.sum(0, dtype=float), alpha.sum(1, dtype=float)
    if not columns.any():
        return None
    centre = np.array([np.average(np.arange(len(mass)) + 0.5, weights=mass) for mass in (columns, rows)])
    stride = 1 + max(alpha.shape) // ROUNDNESS_SIDE
    # The margin makes a texture that is opaque to its corners differ from itself when turned.
    margin = max(alpha.shape) // (4 * stride) + 1
    texels = np.pad(texture[::stride, ::stride], ((margin, margin), (margin, margin), (0, 0))) / 255
    texels[..., :-1] *= texels[..., -1:]
    y, x = (np.indices(texels.shape[:2]) - margin) * stride + 0.5
    rings = (RINGS_PER_TEXEL * np.hypot(x - centre[0], y - centre[1])).astype(int).ravel()
    counts = np.maximum(np.bincount(rings), 1)
    planes = texels.reshape(len(rings), -1).T
    unlike = np.max([np.abs(plane - (np.bincount(rings, plane) / counts)[rings]) for plane in planes], 0)
    area = np.count_nonzero(planes[-1])
    is_round = np.count_nonzero(unlike > PLAINLY_UNLIKE) <= MOST_UNLIKE * area and unlike.sum() <= MEAN_UNLIKE * area
    return centre if is_round else None


def without_spin(matrices: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The poses that draw a round sprite the same, without turning or mirroring it."""
    axes, scales, _ = np.linalg.svd(matrices[..., :2])
    linear = axes * scales[:, None] @ axes.transpose(0, 2, 1)
    return np.concatenate([linear, (matrices @ np.r_[centre, 1] - linear @ centre)[..., None]], -1)
