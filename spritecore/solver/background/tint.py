"""A still background whose colour changes: what has to be added to it on each frame."""

import numpy as np

from spritecore.solver.imaging.masks import largest_channel, rim
from spritecore.solver.state.frames import Footage

GRID = 32
"""The frame is sampled at about this many places a side."""
LEAST_CHANGE = 4
"""Times the noise. A smaller change of colour is the codec's."""
SPREAD = 0.25
"""A place follows the change if it is within this share of it, beyond the noise."""
FOLLOWING, BORDER_FOLLOWING = 0.5, 0.8
"""The shares of the frame, and of its border, that have to follow. A large sprite leaves the border alone."""


def find_tints(footage: Footage) -> np.ndarray | None:
    """(frames, 3) from -1 to 1, relative to the middle frame; None if the frame does not change colour as one."""
    rows, columns = (np.linspace(0, side - 1, GRID).astype(int) for side in footage.size[::-1])
    places = footage.frames[:, rows[:, None], columns, :3].reshape(len(footage), -1, 3) / np.float32(255)
    changes = places - places[len(footage) // 2]
    tints = np.median(changes, 1)
    sizes = largest_channel(np.abs(tints))
    changed = sizes > LEAST_CHANGE * footage.noise + 0.004
    if not changed.any():
        return None
    follows = largest_channel(np.abs(changes - tints[:, None])) < (SPREAD * sizes + footage.noise)[:, None]
    border = rim((GRID, GRID), 1).ravel()
    is_whole = (follows.mean(1) > FOLLOWING) & (follows[:, border].mean(1) > BORDER_FOLLOWING)
    return tints if is_whole[changed].all() else None
