"""One sprite on one frame: warped, averaged over the shutter, blurred, coloured and masked."""

import math
from itertools import product

import cv2
import numpy as np

from spritecore.model import affine
from spritecore.model.evaluate import Drawing
from spritecore.model.masks import Mask, RevealMask, WindowMask
from spritecore.render.pixels import Patch, Rectangle, on_each_channel, overlap, within
from spritecore.render.warp import FLAT, resample, smallest_scale, warp

BLUR_REACH = 3
"""Standard deviations, beyond which a Gaussian is taken to be nothing."""
LEAST_BLUR = 0.2
"""A Gaussian narrower than this moves no pixel by a level."""
COARSE_BLUR = 3
"""A wide blur is worked out on a coarser grid, in whose cells its standard deviation is at least this."""
RESAMPLING_VARIANCE = 5 / 12
"""The blur, in cells squared, of shrinking onto that grid (1/12) and of two bilinear readings (1/6 each)."""


def paint(drawing: Drawing, image: np.ndarray, frame: Rectangle) -> Patch | None:
    """The drawing of this premultiplied picture, or None if it touches no pixel of the frame."""
    box = reach(drawing, frame)
    if box is None:
        return None
    if drawing.blur < LEAST_BLUR:
        pixels = _exposed(image, drawing.exposures, box, drawing.extends)
    else:
        pixels = _blurred(image, drawing, box)
    if drawing.colour is not None:
        pixels = _coloured(pixels, *drawing.colour)
    if shares := [_coverage(mask, box) for mask in drawing.masks if not lets_through(mask, box)]:
        pixels = cv2.multiply(pixels, on_each_channel(math.prod(shares[1:], start=shares[0])), dtype=cv2.CV_32F)
    return Patch(box, pixels, drawing.opacity)


def place(canvas: np.ndarray, image: np.ndarray, matrix: np.ndarray, opacity: float, extend: bool = False) -> None:
    """Lay one premultiplied picture over another, in place, with no effects."""
    whole = (0, 0, canvas.shape[1], canvas.shape[0])
    if smallest_scale(matrix) >= FLAT and (box := whole if extend else overlap(whole, _footprint(image, matrix[None]))):
        Patch(box, warp(image, matrix, box, extend), opacity).lay_over(canvas)


def reach(drawing: Drawing, frame: Rectangle) -> Rectangle | None:
    """The part of the frame that a drawing can touch."""
    if max(map(smallest_scale, drawing.exposures)) < FLAT:
        return None
    box: Rectangle | None = frame
    if not drawing.extends:
        box = overlap(frame, _footprint(drawing.picture, drawing.exposures, BLUR_REACH * drawing.blur))
    for mask in drawing.masks:
        if box and isinstance(mask, WindowMask) and smallest_scale(mask.lookup) > FLAT**2:
            across, down = (mask.width + mask.softness) / 2, (mask.height + mask.softness) / 2
            box = overlap(box, _around(affine.inverse_of(mask.lookup[None]), (-across, -down, across, down)))
    return box


def _footprint(picture: np.ndarray, matrices: np.ndarray, margin: float = 0) -> Rectangle:
    """The pixels whose centres a picture reaches in any of these poses. Its edge fades over half a texel."""
    sampling = 0.5 if min(map(smallest_scale, matrices)) < 0.999 else 0  # a shrunk picture is sampled all over a pixel
    return _around(matrices, (-0.5, -0.5, picture.shape[1] + 0.5, picture.shape[0] + 0.5), margin + sampling)


def _around(matrices: np.ndarray, box: tuple[float, float, float, float], margin: float = 0) -> Rectangle:
    """The pixels whose centres are within a margin of the transformed box's bounds."""
    corners, poses = list(product(box[::2], box[1::2])), matrices.tolist()
    xs = [a * x + b * y + c for (a, b, c), _ in poses for x, y in corners]
    ys = [a * x + b * y + c for _, (a, b, c) in poses for x, y in corners]
    inset = 0.501 - margin
    return (
        math.floor(min(xs) + inset),
        math.floor(min(ys) + inset),
        math.ceil(max(xs) - inset),
        math.ceil(max(ys) - inset),
    )


def _exposed(image: np.ndarray, exposures: np.ndarray, box: Rectangle, extend: bool) -> np.ndarray:
    """The mean of the image in each pose."""
    if len(exposures) == 1:
        return warp(image, exposures[0], box, extend)
    image = image.astype(np.float32, copy=False)
    total = np.zeros((box[3] - box[1], box[2] - box[0], 4), np.float32)
    for matrix in (each for each in exposures if smallest_scale(each) >= FLAT):
        if part := box if extend else overlap(box, _footprint(image, matrix[None])):
            total[within(part, box)] += warp(image, matrix, part, extend)
    return total / len(exposures)


def _blurred(image: np.ndarray, drawing: Drawing, box: Rectangle) -> np.ndarray:
    """What lies outside the box is drawn too, since it spreads inward."""
    cell, exposures = max(1, int(drawing.blur / COARSE_BLUR)), drawing.exposures
    sigma = drawing.blur
    if cell > 1:
        sigma = math.sqrt((drawing.blur / cell) ** 2 - RESAMPLING_VARIANCE)
        size = np.array(image.shape[1::-1])
        smaller = np.ceil(size * np.linalg.norm(drawing.matrix[:, :2], axis=0) / cell).clip(1, size).astype(int)
        image = cv2.resize(image, smaller.tolist(), interpolation=cv2.INTER_AREA)
        exposures = exposures * (*(size / smaller), 1) / cell
    margin = math.ceil(BLUR_REACH * sigma)
    x0, y0 = (side // cell - margin - 1 for side in box[:2])
    x1, y1 = (side // cell + margin + 2 for side in box[2:])
    sharp = _exposed(image, exposures, (x0, y0, x1, y1), drawing.extends).astype(np.float32, copy=False)
    soft = cv2.GaussianBlur(sharp, (2 * margin + 1, 2 * margin + 1), sigma)
    return warp(soft, affine.shift(x0, y0) * cell, box, True)


def _coloured(pixels: np.ndarray, gain: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """On premultiplied colour the offset scales with alpha, and alpha is the upper limit."""
    mixing = np.diag([*gain, 1])
    mixing[:3, 3] = offset
    mixed = cv2.transform(pixels, mixing)
    return mixed if mixed.dtype == np.uint8 else mixed.clip(0, on_each_channel(cv2.extractChannel(pixels, 3)))


def lets_through(mask: Mask, box: Rectangle) -> bool:
    """Whether a window is open over the whole box. It is convex, so the corner pixels tell."""
    if isinstance(mask, RevealMask):
        return False
    centres = affine.apply(mask.lookup, affine.corners(np.add(box, (0.5, 0.5, -0.5, -0.5))))
    return bool(mask.coverage(*centres.T).min() >= 1)


def _coverage(mask: Mask, box: Rectangle) -> np.ndarray:
    """(h, w) float32, the share of each pixel of the box that shows."""
    if isinstance(mask, RevealMask):
        return mask.coverage(resample(mask.map * np.float32(1 / 255), mask.lookup, box, True))
    xs, ys = (np.arange(start + 0.5, end, dtype=np.float32) for start, end in (box[::2], box[1::2]))
    (a, b, x), (c, d, y) = mask.lookup.tolist()
    u, v = a * xs[None] + x, d * ys[:, None] + y
    # An upright window's axes stay a row and a column, so most of the arithmetic is done on those alone.
    return mask.coverage(u, v) if abs(b) + abs(c) < 1e-9 else mask.coverage(u + b * ys[:, None], v + c * xs[None])
