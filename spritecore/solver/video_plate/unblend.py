"""What one frame alone tells of the picture behind its sprites.

A translucent sprite can be taken out by arithmetic, which magnifies every error by 1 / (1 - alpha). Where that is
worse than a guess, the surroundings are continued smoothly. Colours and errors here are in levels, 0..255.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import blur, dilate, slope, within
from spritecore.solver.state.frames import LOSSY, padded, shrink
from spritecore.solver.video_plate.estimate import Estimate, blend, luma
from spritecore.solver.video_plate.sampling import interpolate, neighbourhoods, planes

CONTEXT = 12
"""The pixels round the sprites that a fill is made from."""
MATTE_ERROR = 0.1
"""The share of an edge's contrast by which its matte may be wrong."""
PAINT_ERROR = 2.0
"""How far a sprite's colour may be from the true one."""
RINGING = 0.02
"""A codec disturbs brightness by this share of an edge's contrast, for a pixel or two round it."""
FRINGE, DRAWN_EDGE = 6.0, 30
"""A matte misses about this many levels beside any edge of this contrast, however faint that is in the frame."""
BLEED, BLEED_REACH = 0.14, 3
"""A codec smears colour by this share of an edge's contrast, for about this many pixels round it."""
TRUSTED = 2.0
"""A pixel that is unblended with less error than this is as good as seen."""
USABLE_BRIGHTNESS, USABLE_COLOUR = 15.0, 8.0
"""A fill is made from the pixels that are unblended with less error than these."""
MASKING = 28.0
"""What is left of an edge cannot be made out in a picture whose neighbouring pixels differ by this much."""
FILL_ERROR = 2.5
"""The least error of a fill's brightness."""
FILL_GROWTH, ROUGHEST = 0.5, 12.0
"""It grows by this multiple of the rim's roughness, up to this, for each root of a pixel into the hole."""
FILL_COLOUR = 0.5
"""Colour varies less than brightness, and its fill has this share of the error."""
HIDING = 127
"""A pixel is hidden under more alpha than this."""


@dataclass(frozen=True)
class Unblended:
    pixels: np.ndarray
    """(h, w, 4) uint8 RGB and padding. The holes are scratch space, in which each step writes what it has."""
    holes: np.ndarray
    """(n,) the pixels that other frames may know better, counted along the rows."""
    points: np.ndarray
    """(2, n) float32, their x and y."""
    hidden: np.ndarray
    """(n,) whether each is mostly covered, and not just beside a sprite."""
    own: Estimate
    """The frame's own guess at them."""


def unblend(frame: np.ndarray, sprites: np.ndarray, noise: float) -> Unblended:
    """`frame` is (h, w, 3) uint8, and `sprites` (h, w, 4) straight uint8."""
    pixels, alpha = padded(frame), cv2.extractChannel(sprites, 3)
    points, estimates = [np.empty((2, 0), np.intp)], [Estimate.exact(np.empty((3, 0), np.float32))]
    for rectangle in neighbourhoods(alpha, CONTEXT):
        area = within(rectangle)
        behind, errors, fringe = _subtract(pixels[area], sprites[area], noise)
        pixels[area] = behind
        inside = np.flatnonzero(fringe | (np.maximum(*errors) > TRUSTED))
        local = np.stack(np.divmod(inside, behind.shape[1])[::-1])
        estimates.append(_guess(behind, errors, fringe, inside, local.astype(np.float32)))
        points.append(local + np.array(rectangle[:2])[:, None])
    where = np.concatenate(points, 1)
    holes = where[1] * frame.shape[1] + where[0]
    return Unblended(pixels, holes, where.astype(np.float32), alpha.take(holes) > HIDING, Estimate.joined(estimates))


def _subtract(pixels: np.ndarray, sprites: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (h, w, 4) pixels with the sprites taken out, and the (2, h, w) errors of their brightness and colour.

    Last comes the fringe: the (h, w) pixels on and beside the sprites' edges.
    """
    alpha = cv2.extractChannel(sprites, 3)
    cover = cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGBA)
    paint = cv2.multiply(sprites, cover, scale=1 / 255)
    behind = cv2.divide(cv2.subtract(pixels, paint), 255 - cover, scale=255)
    # An edge matters as far as both the sprites and the frame have it: white on white leaves nothing behind.
    drawn = cv2.max(slope(paint), slope(alpha))
    grey, red, blue = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb))
    edges = cv2.min(drawn, slope(grey))
    tinted = cv2.min(drawn, dilate(cv2.add(slope(red), slope(blue)), 1))
    errors = np.float32(MATTE_ERROR) * np.stack([edges, tinted]) + np.float32(PAINT_ERROR / 255) * alpha
    fringe = dilate(drawn, int(noise > LOSSY)) > DRAWN_EDGE
    if noise > LOSSY:
        errors[0] += RINGING * blur(dilate(edges, 1), 1)
        errors[1] += BLEED * blur(dilate(tinted, BLEED_REACH - 1), 2)
    errors *= 255 / (np.float32(255.1) - alpha)
    return behind, errors, fringe


def _guess(pixels: np.ndarray, errors: np.ndarray, fringe: np.ndarray, inside: np.ndarray, at: np.ndarray) -> Estimate:
    """The unblended pixels at some places, also given as (2, n) points, blended with a smooth fill."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGBA2GRAY)
    usable = errors[0] < USABLE_BRIGHTNESS
    colours = _coarse_fill(pixels, usable & (errors[1] < USABLE_COLOUR), at)[:3]
    roughness = _coarse_fill(slope(grey), usable & ~fringe, at)[0]
    # A trace of an edge is lost in a rough picture. In a smooth one it can be read, and a fill is as good as the truth.
    own = errors.reshape(2, -1).take(inside, 1)
    legible = fringe.take(inside) * (1 - roughness / MASKING).clip(0, 1)
    usable.ravel()[inside[legible > 0.5]] = False
    brightness = spread(grey[..., None].astype(np.float32), usable).take(inside)
    own[0] += legible * (FRINGE + np.abs(grey.take(inside) - brightness))

    depth = cv2.distanceTransform((~usable).view(np.uint8), cv2.DIST_L2, 3).take(inside).clip(1, max(grey.shape))
    error = FILL_ERROR + FILL_GROWTH * np.sqrt(depth) * np.minimum(roughness, ROUGHEST)
    fill = Estimate(colours + (brightness - luma(colours)), np.stack([error, FILL_COLOUR * error]), 0 * error)
    return blend([Estimate(planes(pixels.reshape(-1, 4).take(inside, 0)), own, np.ones_like(error)), fill])


def _coarse_fill(image: np.ndarray, known: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(c, n) the known pixels of a uint8 image continued, at half its size, to (2, n) points."""
    coarse = np.atleast_3d(shrink(image, 2)).astype(np.float32)
    return interpolate(spread(coarse, shrink(known.view(np.uint8) * 255, 2) == 255), points / 2 - 0.25)
