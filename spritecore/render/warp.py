"""Resampling through affine matrices. Pixel centres are at +0.5, in textures and in frames."""

import math
from itertools import product

import cv2
import numpy as np

from spritecore.model.affine import inverse_of
from spritecore.render.pixels import Rectangle, overlap, within

MOST_SAMPLES = 4
"""A texture that is shrunk n times gets n x n samples a pixel, up to this many a side."""
FLAT = 1e-4
"""A matrix that scales some direction by less than this draws nothing."""


def smallest_scale(matrix: np.ndarray) -> float:
    """The lesser singular value of a (2, 3) matrix."""
    (a, b, _), (c, d, _) = matrix.tolist()
    return abs(math.hypot(a + d, c - b) - math.hypot(a - d, c + b)) / 2


def samples_needed(matrices: np.ndarray) -> np.ndarray:
    """The samples a side that keep each of (n, 2, 3) matrices from aliasing."""
    return np.array([_samples(matrix) for matrix in matrices])


def _samples(matrix: np.ndarray) -> int:
    return min(max(round(1 / max(smallest_scale(matrix), FLAT)), 1), MOST_SAMPLES)


def bounds(matrices: np.ndarray, texture_size: tuple[int, int], frame_size: tuple[int, int]) -> np.ndarray:
    """(n, 4) whole x0, y0, x1, y1: the frame pixels that a (width, height) texture can touch."""
    width, height = texture_size
    corners = matrices @ np.array([[-1, width + 1, -1, width + 1], [-1, -1, height + 1, height + 1], [1, 1, 1, 1]])
    reach = np.concatenate([np.floor(corners.min(-1)), np.ceil(corners.max(-1))], -1)
    return np.clip(reach, 0, frame_size * 2).astype(int)


def warp(image: np.ndarray, matrix: np.ndarray, box: Rectangle, extend: bool) -> np.ndarray:
    """This box of the frame, as a premultiplied image fills it. Outside the image is nothing, or its edge if `extend`.

    An opaque uint8 image stays uint8 where the result is opaque too. The result may be a view of the image.
    """
    (a, b, across), (c, d, down) = matrix.tolist()
    x, y = round(across), round(down)
    is_shift = max(map(abs, (a - 1, b, c, d - 1, across - x, down - y))) < 1e-7
    if is_shift and overlap(box, (x, y, x + image.shape[1], y + image.shape[0])) == box:
        return image[within(box, (x, y))]
    image = image if extend else image.astype(np.float32, copy=False)
    lookup, samples = inverse_of(matrix[None])[0], _samples(matrix)
    if samples == 1:
        return resample(image, lookup, box, extend)
    total = np.zeros((box[3] - box[1], box[2] - box[0], 4), np.float32)
    for place in product(((np.arange(samples) + 0.5) / samples).tolist(), repeat=2):
        total += resample(image, lookup, box, extend, place)
    return cv2.convertScaleAbs(total, alpha=samples**-2) if image.dtype == np.uint8 else total / samples**2


def resample(
    image: np.ndarray, lookup: np.ndarray, box: Rectangle, extend: bool, place: tuple[float, ...] = (0.5, 0.5)
) -> np.ndarray:
    """One bilinear sample at this place in each pixel of the box. `lookup` takes frame pixels to the image's."""
    x0, y0, x1, y1 = box
    # OpenCV has pixel centres at whole numbers.
    x, y = x0 + place[0], y0 + place[1]
    shifted = np.array([(a, b, a * x + b * y + c - 0.5) for a, b, c in lookup.tolist()])
    border = cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, shifted, (x1 - x0, y1 - y0), flags=flags, borderMode=border)
