"""The outline, shadow or glow of lettering: its own shape again, grown, shifted and blurred, in one colour."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from spritecore.solver.imaging.masks import dilate, length
from spritecore.solver.overlays.overlay import TRUSTED

NOISE = 0.012
STRENGTHS = (0.3, 0.45, 0.6, 0.8, 1.0)
"""A codec's ringing looks like a trim that is fainter than any of these."""
LEAST_GAIN = 0.3
"""The log-likelihood that a trim must gain for each pixel along the letters' edges."""
MOST_PAIRS = 5000


@dataclass(frozen=True)
class Style:
    colour: tuple[float, ...]
    x: float = 0
    y: float = 0
    growth: float = 0
    softness: float = 0

    def coverage(self, shape: np.ndarray, distance: np.ndarray) -> np.ndarray:
        grown = np.maximum(shape, (self.growth + 1 - distance).clip(0, 1)) if self.growth else shape
        moved = cv2.warpAffine(grown, np.array([[1.0, 0, self.x], [0, 1, self.y]]), shape.shape[::-1])
        return cv2.GaussianBlur(moved, (0, 0), self.softness) if self.softness else moved


def find_trim(held: np.ndarray, shape: np.ndarray, taken: np.ndarray, size: float) -> np.ndarray | None:
    """(h, w, 4) premultiplied: what lies behind an (h, w) shape in an (h, w, 3) picture, if anything does.

    As with probes, it is judged by the steps between neighbouring pixels, except those that other letters have
    `taken`. `size` is the height of a line.
    """
    distance = cv2.distanceTransform((shape < 0.5).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    free = (shape < 0.12) & ~taken & (distance < 3 + 0.3 * size)
    index = np.arange(shape.size).reshape(shape.shape)
    across, down = index[:, :-1][free[:, :-1] & free[:, 1:]], index[:-1][free[:-1] & free[1:]]
    pairs = np.array([np.r_[across, down], np.r_[across + 1, down + shape.shape[1]]])
    thinning = pairs.shape[1] // MOST_PAIRS + 1
    pairs, rim = pairs[:, ::thinning], free & (distance < max(2, 0.05 * size))
    if not rim.any() or not pairs.size:
        return None
    # Only luma is judged, because the chroma that bleeds out of any letter looks like an outline.
    levels = held.reshape(-1, 3)[pairs] @ TRUSTED[0]
    step, mean = levels[0] - levels[1], levels.mean(0)
    plain = np.log(NOISE**2 + step**2)
    edge = (dilate(shape > 0.5, 1) & (shape <= 0.5)).sum() / thinning
    judged: dict[Style, tuple[float, float]] = {}

    def judge(style: Style) -> tuple[float, float]:
        """Its gain for each pixel of edge, and its best strength."""
        if style not in judged:
            alphas = style.coverage(shape, distance).ravel()[pairs] * np.array(STRENGTHS, np.float32)[:, None, None]
            hiding = (alphas[:, 0] - alphas[:, 1]) / np.maximum(1 - alphas.mean(1), 0.3)
            misses = step - hiding * (float(TRUSTED[0] @ style.colour) - mean)
            gains = (plain - np.log(NOISE**2 + misses**2)).sum(1) / edge
            judged[style] = float(gains.max()), STRENGTHS[gains.argmax()]
        return judged[style]

    unit, black = max(size / 24, 1), (0.0, 0.0, 0.0)
    outlines = [black]
    ink, colour, footage = (np.median(held[where], 0) for where in (shape >= 0.9 * shape.max(), rim, free))
    # The blurred edge of any letter is an outline whose colour lies between the ink's and the footage's.
    if length(TRUSTED @ colour) > 0.2 and (TRUSTED[0] @ (colour - ink)) * (TRUSTED[0] @ (colour - footage)) >= 0:
        outlines.append(tuple(colour.tolist()))
    starts = [Style(black, reach * unit, reach * unit, 0, soft * unit) for reach in (1, 2) for soft in (0.5, 1.5)]
    starts += [Style(black, softness=3 * unit), Style(black, 0, 2 * unit, softness=unit)]
    starts += [Style(colour, growth=reach * unit) for colour in outlines for reach in (1, 1.7, 2.5)]
    best = max(starts, key=judge)
    if judge(best)[0] < LEAST_GAIN / 4:
        return None
    for stride in (unit, unit, 0.5 * unit, 0.5 * unit, 0.25 * unit):
        for name in ("x", "y", "growth", "softness"):
            values = [getattr(best, name) + change for change in (0, -stride, stride)]
            best = max((replace(best, **{name: each}) for each in values if each >= 0 or name in "xy"), key=judge)
    gain, strength = judge(best)
    if gain < LEAST_GAIN:
        return None
    alpha = strength * best.coverage(shape, distance)
    return (alpha * (alpha > 0.015))[..., None] * np.array([*best.colour, 1], np.float32)
