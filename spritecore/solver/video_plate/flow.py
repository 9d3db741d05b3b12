"""How the picture behind the sprites moves from one frame to the next, and how far that can be trusted.

Motion cannot be measured in a hole, so it is measured round it and continued smoothly across. So is the error that
the motion leaves. After a cut that error is large, and nothing is carried over.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import blur, dilate, within
from spritecore.solver.state.frames import shrink
from spritecore.solver.video_plate.sampling import interpolate, neighbourhoods, write
from spritecore.solver.video_plate.unblend import Unblended

FLOW_SIDE = 400
"""Motion is measured on frames whose longer side is at most this."""
CONTEXT = 16
"""The pixels, at that size, round the holes in which it is measured."""
PATCH = 8
"""The side of the patches that are matched."""
UNSURE = 12.0
"""A pixel whose own error is larger than this tells nothing of motion."""
GRAIN = 1.0
"""The mean change, in levels, that noise alone makes between frames."""
DRIFT = 0.5
"""A step adds this multiple of the error that its motion leaves round the hole."""
CUT = 12.0
LOST = 255.0


@dataclass(frozen=True)
class Glimpse:
    """A frame as it is matched with its neighbours: small and grey."""

    grey: np.ndarray
    holes: np.ndarray
    unsure: np.ndarray
    factor: int


def glimpse(frame: Unblended) -> Glimpse:
    height, width = frame.pixels.shape[:2]
    factor = -(-max(width, height) // FLOW_SIDE)
    write(frame.pixels, frame.holes, frame.own.colours)
    grey = shrink(cv2.cvtColor(frame.pixels, cv2.COLOR_RGBA2GRAY), factor)
    x, y = (frame.points * np.float32(1 / factor) + np.float32(0.5 / factor)).astype(np.int32)
    places = y * grey.shape[1] + x
    holes, unsure = np.zeros((2, *grey.shape), bool)
    holes.ravel()[places] = True
    unsure.ravel()[places[frame.own.seen < 0.5]] = True
    return Glimpse(grey, holes, unsure, factor)


def motion_between(first: Glimpse, second: Glimpse) -> np.ndarray:
    """(h, w, 4) float32 at the glimpses' size: x and y of the move in the clip's pixels, its error, and padding."""
    field = np.zeros((*first.grey.shape, 4), np.float32)
    for rectangle in neighbourhoods(first.holes | second.holes, CONTEXT):
        area = within(rectangle)
        unsure = first.unsure[area] | second.unsure[area]
        field[area][..., :3] = _measure(first.grey[area].copy(), second.grey[area].copy(), unsure)
    field[..., :2] *= first.factor
    return field


def steps_at(field: np.ndarray, points: np.ndarray, factor: int) -> np.ndarray:
    """(3, n) the move and its error, at (2, n) points of the full frame."""
    return interpolate(field, (points + 0.5) / factor - 0.5)


def _measure(first: np.ndarray, second: np.ndarray, unsure: np.ndarray) -> np.ndarray:
    height, width = first.shape
    known = ~dilate(unsure, 2)
    if not known.any():
        return np.array([0, 0, LOST], np.float32)
    flow = _flow(first, second)
    flow = spread(flow, known)
    grid = np.dstack(np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)))
    moved = cv2.remap(second, grid + flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    misses = np.dstack([cv2.absdiff(first, moved), cv2.absdiff(first, second)]).astype(np.float32)
    misses = blur(spread(misses, ~unsure), 5)
    miss, still_miss = misses[..., 0], misses[..., 1]
    # Over a locked-off shot the flow is only noise, which would add up to a drift.
    still = still_miss <= miss + 0.1
    flow[still] = 0
    excess = np.maximum(np.minimum(miss, still_miss) - GRAIN, 0)
    return np.dstack([flow, DRIFT * excess * (1 + (excess / CUT) ** 2)])


def _flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    height, width = first.shape
    below, right = max(4 * PATCH - height, 0), max(4 * PATCH - width, 0)
    first, second = (cv2.copyMakeBorder(it, 0, below, 0, right, cv2.BORDER_REPLICATE) for it in (first, second))
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    matcher.setFinestScale(0)
    return matcher.calc(first, second, None)[:height, :width]
