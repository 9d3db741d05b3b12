"""Resampling through affine matrices. Pixel centres are at +0.5, in textures and in frames."""

from itertools import product

import cv2
import numpy as np

from spritecore.model.affine import inverse_of
from spritecore.render.pixels import Rectangle, within

MOST_SAMPLES = 4
"""A texture that is shrunk n times gets n x n samples a pixel, up to this many a side."""
FLAT = 1e-4
"""A matrix that scales some direction by less than this draws nothing."""


def smallest_scale(matrices: np.ndarray) -> np.ndarray:
    return np.linalg.svd(matrices[..., :2], compute_uv=False)[..., 1]


def samples_needed(matrices: np.ndarray) -> np.ndarray:
    """The samples a side that keep each of (n, 2, 3) matrices from aliasing."""
    return np.clip(np.round(1 / np.maximum(smallest_scale(matrices), FLAT)), 1, MOST_SAMPLES).astype(int)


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
    whole = matrix.round()
    if np.abs(matrix - whole).max() < 1e-7 and (whole[:, :2] == np.eye(2)).all():
        x, y = whole[:, 2].astype(int).tolist()
        if x <= box[0] and y <= box[1] and box[2] <= x + image.shape[1] and box[3] <= y + image.shape[0]:
            return image[within(box, (x, y))]
    image = image if extend else image.astype(np.float32, copy=False)
    lookup, samples = inverse_of(matrix[None])[0], int(samples_needed(matrix))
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
    shifted = np.c_[lookup[:, :2], lookup @ (x0 + place[0], y0 + place[1], 1) - 0.5]
    border = cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, shifted, (x1 - x0, y1 - y0), flags=flags, borderMode=border)
