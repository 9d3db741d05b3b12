"""2x3 matrices, and the channels that a designer keys. See docs/conventions.md."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def compose(channels: Mapping[str, np.ndarray], anchor: tuple[float, float]) -> np.ndarray:
    """(n, 2, 3) matrices: translate(x, y) @ rotate @ scale @ shear @ translate(-anchor), from (n,) channels."""
    cos, sin = np.cos(channels["rotation"]), np.sin(channels["rotation"])
    a, c = cos * channels["scale_x"], sin * channels["scale_x"]
    b, d = a * channels["shear"] - sin * channels["scale_y"], c * channels["shear"] + cos * channels["scale_y"]
    x, y = channels["x"] - a * anchor[0] - b * anchor[1], channels["y"] - c * anchor[0] - d * anchor[1]
    return np.array([[a, b, x], [c, d, y]]).transpose(2, 0, 1).copy()


def inverse_of(matrices: np.ndarray) -> np.ndarray:
    """The inverse of each of (n, 2, 3) matrices, none of which flattens. Several times as fast as `invert`."""
    (a, b, x), (c, d, y) = matrices.transpose(1, 2, 0)
    adjugates = np.array([[d, -b, b * y - d * x], [-c, a, c * x - a * y]]).transpose(2, 0, 1)
    return adjugates / (a * d - b * c)[:, None, None]


def to_channels(matrices: np.ndarray, anchor: tuple[float, float], upright: int = 0) -> dict[str, np.ndarray]:
    """The (n,) channels that `compose` turns into these (n, 2, 3) successive poses.

    Half a turn equals a flip of both axes, so there is a choice. Rotation is kept continuous, a mirrored pose flips
    the axis that spares it a jump, and the pose at index `upright` gets the smallest rotation and the fewest flips.
    """
    along, across = matrices[..., 0], matrices[..., 1]
    width = np.maximum(np.hypot(*along.T), 1e-12)
    heading = np.arctan2(along[:, 1], along[:, 0])
    height = np.cos(heading) * across[:, 1] - np.sin(heading) * across[:, 0]
    mirrored = height < 0
    flips_x = (mirrored[1:] != mirrored[:-1]) & (np.cos(np.diff(heading)) < 0)
    flips = np.concatenate([[0], np.cumsum(flips_x)])
    flips += int(mirrored[upright] and np.cos(heading[upright]) < 0) - flips[upright]
    sign = 1 - 2 * (flips % 2)
    rotation = np.unwrap(heading + np.pi * (flips % 2))
    x, y = (matrices @ (*anchor, 1)).T
    return {
        "x": x,
        "y": y,
        "rotation": rotation - 2 * np.pi * np.round(rotation[upright] / (2 * np.pi)),
        "scale_x": sign * width,
        "scale_y": sign * height,
        "shear": (along * across).sum(-1) / width**2,
    }


def chain(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """`inner`, and then `outer`."""
    return outer[..., :2] @ inner + outer * (0, 0, 1)


def invert(matrix: np.ndarray) -> np.ndarray:
    """Of (..., 2, 3) matrices. One that flattens has no inverse, and gets the nearest thing to one."""
    linear = np.linalg.pinv(matrix[..., :2])
    return np.concatenate([linear, -linear @ matrix[..., 2:]], -1)


def apply(matrices: np.ndarray, points: Any) -> np.ndarray:
    """(..., n, 2) from (n, 2) points."""
    return np.asarray(points) @ matrices[..., :2].swapaxes(-1, -2) + matrices[..., None, :, 2]


def bounds(matrix: np.ndarray, box: Any) -> tuple[float, float, float, float]:
    """The least x0, y0, x1, y1 that holds a box once it is transformed."""
    points = apply(matrix, corners(box))
    (x0, y0), (x1, y1) = points.min(0).tolist(), points.max(0).tolist()
    return x0, y0, x1, y1


def corners(box: Any) -> np.ndarray:
    x0, y0, x1, y1 = box
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1.0, 0, x], [0, 1, y]])
