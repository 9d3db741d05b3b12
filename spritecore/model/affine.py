"""Between 2x3 matrices and the channels that a designer keys. See docs/conventions.md."""

from collections.abc import Mapping

import numpy as np


def compose(channels: Mapping[str, np.ndarray], anchor: tuple[float, float]) -> np.ndarray:
    """(n, 2, 3) matrices: translate(x, y) @ rotate @ scale @ shear @ translate(-anchor), from (n,) channels."""
    cos, sin = np.cos(channels["rotation"]), np.sin(channels["rotation"])
    along = np.stack([cos, sin], -1) * channels["scale_x"][:, None]
    across = np.stack([-sin, cos], -1) * channels["scale_y"][:, None] + along * channels["shear"][:, None]
    shift = np.stack([channels["x"], channels["y"]], -1) - along * anchor[0] - across * anchor[1]
    return np.stack([along, across, shift], -1)
