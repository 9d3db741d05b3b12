"""Between 2x3 matrices and the channels that a designer keys. See docs/conventions.md."""

from collections.abc import Mapping

import numpy as np


def compose(channels: Mapping[str, np.ndarray], anchor: tuple[float, float]) -> np.ndarray:
    """(n, 2, 3) matrices: translate(x, y) @ rotate @ scale @ shear @ translate(-anchor), from (n,) channels."""
    cos, sin = np.cos(channels["rotation"]), np.sin(channels["rotation"])
    a, c = cos * channels["scale_x"], sin * channels["scale_x"]
    b, d = a * channels["shear"] - sin * channels["scale_y"], c * channels["shear"] + cos * channels["scale_y"]
    x, y = channels["x"] - a * anchor[0] - b * anchor[1], channels["y"] - c * anchor[0] - d * anchor[1]
    return np.array([[a, b, x], [c, d, y]]).transpose(2, 0, 1).copy()


def inverse_of(matrices: np.ndarray) -> np.ndarray:
    """The inverse of each of (n, 2, 3) matrices."""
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
