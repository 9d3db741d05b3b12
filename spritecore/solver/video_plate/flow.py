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
MARGIN = 3
"""Motion that is measured this close to a fill is pulled toward the fill's, and is not used."""
SMALLEST_SIDE = 32
"""OpenCV's optical flow needs room for its patches."""
WINDOW, STIFFNESS = 6, 1.0
"""Motion is refined over this many pixels each way, as far as their squared gradients outweigh this."""
ROUNDS, SMOOTHING = 2, 3
"""It is refined this many times, each after being averaged over this many pixels each way."""
REACH = 5
"""A motion's error is the mean over this many pixels each way."""
GRAIN = 1.0
"""The mean error, in levels, that noise alone leaves."""
STILL = 0.1
"""Nothing moves where the motion lowers the error by less than this many levels."""
DRIFT, SLIP = 0.7, 0.1
"""A step adds this share of the error that is left round the hole, and this many levels if it moves at all."""
CUT = 12.0
"""Beyond this error the frames have little in common, and what a step adds rises steeply."""
LOST = 255.0
"""What a step adds if nothing round the hole can be seen."""


@dataclass(frozen=True)
class Glimpse:
    """A frame as it is matched with its neighbours: small and grey."""

    grey: np.ndarray
    holes: np.ndarray
    unsure: np.ndarray
    """The holes that are mostly invented, and so tell nothing of motion."""
    factor: int
    """How many times smaller than the clip it is."""


@dataclass(frozen=True)
class Flow:
    field: np.ndarray
    """(h, w, 3) float32, `factor` times smaller than the clip: the move in the clip's pixels, and its error."""
    factor: int

    def forward(self, points: np.ndarray) -> np.ndarray:
        """(3, n) x, y and error of the steps from (2, n) points of the first frame to the second."""
        return interpolate(self.field, (points + 0.5) / self.factor - 0.5)

    def backward(self, points: np.ndarray) -> np.ndarray:
        """The steps from points of the second frame to the first. The field is smooth, so it is simply reversed."""
        return self.forward(points) * np.array([[-1], [-1], [1]], np.float32)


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


def motion_between(first: Glimpse, second: Glimpse) -> Flow:
    field = np.zeros((*first.grey.shape, 3), np.float32)
    for rectangle in neighbourhoods(first.holes | second.holes, CONTEXT):
        area = within(rectangle)
        unsure = first.unsure[area] | second.unsure[area]
        field[area] = _measure(first.grey[area].copy(), second.grey[area].copy(), unsure)
    field[..., :2] *= first.factor
    return Flow(field, first.factor)


def _measure(first: np.ndarray, second: np.ndarray, unsure: np.ndarray) -> np.ndarray:
    """The move and its error for one neighbourhood, in its own pixels."""
    known = ~dilate(unsure, MARGIN)
    if not known.any():
        return np.array([0, 0, LOST], np.float32)
    flow = spread(_flow(first, second), known)
    for _ in range(ROUNDS):
        flow = spread(_refined(first, second, flow, ~dilate(unsure, 2)), known)
    moved = _moved(second, flow)
    misses = np.dstack([cv2.absdiff(first, moved), cv2.absdiff(first, second)]).astype(np.float32)
    compared = ~dilate(unsure | (_moved(unsure.astype(np.float32), flow) > 0.5), 1)
    misses = blur(spread(misses, compared), REACH)
    miss, still_miss = misses[..., 0], misses[..., 1]
    # Over a locked-off shot the flow is only noise, which would add up to a drift.
    still = still_miss <= miss + STILL
    flow[still] = 0
    excess = np.maximum(np.minimum(miss, still_miss) - GRAIN, 0)
    return np.dstack([flow, DRIFT * excess * (1 + (excess / CUT) ** 2) + np.float32(SLIP) * ~still])


def _flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    height, width = first.shape
    below, right = max(SMALLEST_SIDE - height, 0), max(SMALLEST_SIDE - width, 0)
    first, second = (cv2.copyMakeBorder(it, 0, below, 0, right, cv2.BORDER_REPLICATE) for it in (first, second))
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    matcher.setFinestScale(0)
    return matcher.calc(first, second, None)[:height, :width]  # type: ignore[call-overload]


def _refined(first: np.ndarray, second: np.ndarray, flow: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A Lucas-Kanade step on the known pixels. Patches fall a tenth of a pixel short, which adds up across a hole."""
    flow = blur(flow, SMOOTHING)
    miss = first - _moved(second, flow).astype(np.float32)
    weight = known / (1 + (miss / CUT) ** 2)
    across, down = (cv2.Scharr(first, cv2.CV_32F, *axis, scale=1 / 32) for axis in ((1, 0), (0, 1)))
    pairs = (across, across), (across, down), (down, down), (across, miss), (down, miss)
    xx, xy, yy, x, y = (blur(weight * one * other, WINDOW) for one, other in pairs)
    xx, yy = xx + STIFFNESS, yy + STIFFNESS
    step = np.dstack([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy * xy)[..., None]
    return flow + step.clip(-1, 1)


def _moved(picture: np.ndarray, flow: np.ndarray) -> np.ndarray:
    return cv2.remap(picture, flow, None, cv2.INTER_CUBIC | cv2.WARP_RELATIVE_MAP, borderMode=cv2.BORDER_REPLICATE)
