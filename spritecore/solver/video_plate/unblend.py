"""What one frame alone tells of the picture behind its sprites.

A translucent sprite can be taken out by arithmetic, which magnifies every error by 1 / (1 - alpha). Where that is
worse than a guess, the surroundings are continued smoothly. Colours and errors here are in levels, 0..255.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import blur, dilate, slope, within
from spritecore.solver.state.frames import LOSSY, padded
from spritecore.solver.video_plate.estimate import Estimate, blend
from spritecore.solver.video_plate.sampling import neighbourhoods, planes, read

CONTEXT = 12
"""The pixels round the sprites that a fill is made from."""
MATTE_ERROR = 0.3
"""How far, in pixels, a sprite's edge may be from where it is drawn."""
PAINT_ERROR = 2.0
"""How far a sprite's colour may be from the true one."""
RINGING, RINGING_REACH = 0.03, 2
"""A codec disturbs brightness by this share of an edge's contrast, for this many pixels round it."""
BLEED, BLEED_REACH = 0.1, 3
"""A codec smears colour by this share of an edge's contrast, for this many pixels round it."""
TRUSTED = 2.0
"""A pixel that is unblended with less error than this is as good as seen."""
USABLE = 10.0
"""A fill is made from the pixels that are unblended with less error than this."""
FILL_ERROR, FILL_ERROR_GROWTH = 4.0, 1.0
"""A fill's least error, and what each root of a pixel into the hole adds, as a multiple of the rim's roughness."""


@dataclass
class Unblended:
    pixels: np.ndarray
    """(h, w, 4) uint8 RGB and padding. The holes are scratch space, in which each step writes what it has."""
    holes: np.ndarray
    """(n,) the pixels that other frames may know better, counted along the rows."""
    points: np.ndarray
    """(2, n) float32, their x and y."""
    hidden: np.ndarray
    """(n,) whether the frame shows too little of each to unblend it."""
    own: Estimate


def unblend(frame: np.ndarray, sprites: np.ndarray, noise: float) -> Unblended:
    """`frame` is (h, w, 3) uint8, and `sprites` (h, w, 4) straight uint8."""
    pixels, width = padded(frame), frame.shape[1]
    points, hidden, estimates = [np.empty((2, 0), int)], [np.empty(0, bool)], [Estimate.exact(np.empty((3, 0), "f"))]
    for rectangle in neighbourhoods(cv2.extractChannel(sprites, 3) > 0, CONTEXT):
        area = within(rectangle)
        pixels[area], error = _subtract(pixels[area], sprites[area], noise)
        inside = np.flatnonzero(error[1] > TRUSTED)
        local = np.stack(np.divmod(inside, error.shape[2])[::-1])
        crop = np.ascontiguousarray(pixels[area])
        errors = error.reshape(2, -1).take(inside, 1)
        direct = Estimate(read(crop, inside), errors, np.ones(len(inside), np.float32))
        estimates.append(blend([direct, _fill(crop, error, inside, local.astype(np.float32))]))
        points.append(local + np.array(rectangle[:2])[:, None])
        hidden.append(sprites[area][..., 3].ravel().take(inside) > 127)
    x, y = where = np.concatenate(points, 1)
    return Unblended(
        pixels, y * width + x, where.astype(np.float32), np.concatenate(hidden), Estimate.joined(estimates)
    )


def _subtract(pixels: np.ndarray, sprites: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """The (h, w, 4) pixels with the sprites taken out, and the (2, h, w) errors of their brightness and colour."""
    alpha = cv2.extractChannel(sprites, 3)
    paint = cv2.cvtColor(sprites, cv2.COLOR_RGBA2mRGBA)
    clear = cv2.cvtColor(255 - alpha, cv2.COLOR_GRAY2RGBA)
    behind = cv2.divide(cv2.subtract(pixels, paint), clear, scale=255)
    edges = cv2.max(slope(paint), slope(alpha))
    brightness = MATTE_ERROR * edges.astype(np.float32) + np.float32(PAINT_ERROR / 255) * alpha
    colour = brightness
    if noise > LOSSY:
        colour = brightness + np.float32(BLEED) * blur(dilate(edges, BLEED_REACH - 1), 1)
        brightness = brightness + np.float32(RINGING) * blur(dilate(edges, RINGING_REACH - 1), 1)
    return behind, np.stack([brightness, colour]) * (255 / (255.5 - alpha.astype(np.float32)))


def _fill(pixels: np.ndarray, error: np.ndarray, inside: np.ndarray, points: np.ndarray) -> Estimate:
    """The surroundings continued smoothly to some pixels, given both as places and as (2, n) points."""
    known = error[0] < USABLE
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGBA2GRAY)
    image = pixels.copy()
    image[..., 3] = slope(grey)
    filled = spread(image.astype(np.float32), known).reshape(-1, 4).take(inside, 0)
    depth = cv2.distanceTransform((~known).view(np.uint8), cv2.DIST_L2, 3).ravel().take(inside).clip(1, 1e4)
    expected = FILL_ERROR + FILL_ERROR_GROWTH * np.sqrt(depth) * filled[:, 3].clip(0, 12)
    return Estimate(planes(filled), np.stack([expected, expected * 0.5]), np.zeros(len(inside), np.float32))
