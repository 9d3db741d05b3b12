"""A pose is a row of seven numbers, so that many frames and guesses are one array."""

import numpy as np
import torch
from torch import Tensor

from spritecore.model.affine import compose
from spritecore.model.motion import CHANNELS

X, Y, ROTATION, SCALE_X, SCALE_Y, SHEAR, OPACITY = range(7)
"""The columns of a pose, in the order of CHANNELS."""
THINNEST = 0.02
"""The least scale that a pose may have, so that its matrix has an inverse."""


def pose_at(x: float, y: float) -> np.ndarray:
    return np.array([x, y, 0, 1, 1, 0, 1.0])


def magnified(poses: np.ndarray, places: int, sizes: int = 1) -> np.ndarray:
    """The poses in a frame that is `places` times larger, for a texture that has to be drawn `sizes` times larger."""
    return poses * (places, places, 1, sizes, sizes, 1, 1)


def matrices_of(poses: np.ndarray, anchor: tuple[float, float] = (0, 0)) -> np.ndarray:
    return compose(dict(zip(CHANNELS, poses.T, strict=True)), anchor)


def chained(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The 2x3 matrix that does `inner` and then `outer`."""
    return outer @ np.vstack([inner, (0, 0, 1)])


def transform(matrices: np.ndarray, points: Tensor) -> Tensor:
    """(n, 2, p) points through (n, 2, 3) matrices."""
    rows = torch.as_tensor(matrices, dtype=torch.float32, device=points.device)
    return torch.addcmul(rows[..., 2:], rows[..., :1], points[:, :1]).addcmul_(rows[..., 1:2], points[:, 1:])
