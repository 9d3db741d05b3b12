"""Which differences between a render and its source a viewer would notice."""

import cv2
import numpy as np

from spritecore.solver.imaging.masks import largest_channel

NOTICED = ((1 / 120, 6, 0.3), (1 / 40, 7, 0.125), (1 / 10, 28, 0.045))
"""For specks, patches and washes: a square's side as a share of the frame's, its least side in the clip's pixels, and
the mean error over it, from 0 to 1, that shows."""


def flaws(error: np.ndarray, frame_side: int, factor: int) -> np.ndarray:
    """(h, w) where a signed (h, w, 3 or 4) error, in levels, would be noticed.

    Its pixels are `factor` of the clip's wide, and `frame_side` is the clip's longer side. The error keeps its sign as
    it is averaged, so an edge that is a fraction of a pixel out of place passes.
    """
    found = np.zeros(error.shape[:2], bool)
    for share, least, limit in NOTICED:
        side = max(int(max(share * frame_side, least) / factor), 2)
        mean = cv2.blur(error, (side, side))
        if cv2.norm(mean, cv2.NORM_INF) > 255 * limit:
            found |= largest_channel(np.abs(mean)) > 255 * limit
    return found
