"""The model's matrices with y up, as Blender has them. Turns are anticlockwise, and shears lean the other way."""

from typing import Any

import numpy as np

from ..model import affine
from ..model.motion import CHANNELS


def compose(x: Any, y: Any, turn: Any, wide: Any, tall: Any, lean: Any = 0.0) -> np.ndarray:
    """(..., 2, 3): shear (x -= lean * y), then scale, then turn, then move."""
    values = np.broadcast_arrays(x, y, turn, wide, tall, np.negative(lean))
    matrices = affine.compose({name: each.ravel() for name, each in zip(CHANNELS, values, strict=False)}, (0, 0))
    return matrices.reshape(*values[0].shape, 2, 3)


def split(matrices: np.ndarray) -> tuple[np.ndarray, ...]:
    """The arguments of `compose` for (n, 2, 3) matrices in order of time."""
    *others, shear = affine.to_channels(matrices, (0, 0)).values()
    return *others, -shear
