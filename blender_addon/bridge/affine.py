"""Flat transforms with y up, as Blender has them: (..., 2, 3) matrices and the channels that make them."""

from typing import Any

import numpy as np


def compose(x: Any, y: Any, turn: Any, wide: Any, tall: Any, lean: Any = 0.0) -> np.ndarray:
    """Shear (x -= lean * y), then scale, then turn anticlockwise, then move."""
    x, y, turn, wide, tall, lean = np.broadcast_arrays(x, y, turn, wide, tall, lean)
    along = np.stack([np.cos(turn), np.sin(turn)], -1) * wide[..., None]
    up = np.stack([-np.sin(turn), np.cos(turn)], -1) * tall[..., None] - along * lean[..., None]
    return np.stack([along, up, np.stack([x, y], -1)], -1)


def split(matrices: np.ndarray) -> tuple[np.ndarray, ...]:
    """The arguments of `compose` for (n, 2, 3) matrices in order of time. A flip is a negative `tall`."""
    along, up, place = np.moveaxis(matrices, -1, 0)
    turn, wide = np.unwrap(np.arctan2(along[:, 1], along[:, 0])), np.hypot(*along.T)
    tall = np.cos(turn) * up[:, 1] - np.sin(turn) * up[:, 0]
    return *place.T, turn, wide, tall, -(along * up).sum(1) / np.maximum(wide**2, 1e-12)


def chain(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """`inner`, and then `outer`."""
    return outer[..., :2] @ inner + outer * (0, 0, 1)


def invert(matrix: np.ndarray) -> np.ndarray:
    """A transform that flattens has no inverse, and gets the nearest thing to one."""
    linear = np.linalg.pinv(matrix[:, :2])
    return np.hstack([linear, -linear @ matrix[:, 2:]])


def apply(matrices: np.ndarray, points: Any) -> np.ndarray:
    """(..., n, 2) from (n, 2) points."""
    return np.asarray(points) @ matrices[..., :2].swapaxes(-1, -2) + matrices[..., None, :, 2]


def bounds(matrix: np.ndarray, box: Any) -> tuple[float, ...]:
    """The least x0, y0, x1, y1 that holds a box once it is transformed."""
    points = apply(matrix, corners(box))
    return (*points.min(0).tolist(), *points.max(0).tolist())


def corners(box: Any) -> np.ndarray:
    x0, y0, x1, y1 = box
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)
