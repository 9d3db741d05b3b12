"""Small image operations on the host, for the steps that reason about shapes."""

from collections.abc import Sequence

import cv2
import numpy as np

Rectangle = tuple[int, int, int, int]
"""x0, y0, x1, y1."""
MOST_SAMPLES = 200
"""A colour's likeness to some samples is measured on this many of them at most."""


def dilate(image: np.ndarray, radius: int) -> np.ndarray:
    """The largest value within a square of this radius; a mask stays a mask."""
    return _morphology(image, cv2.MORPH_DILATE, radius)


def erode(image: np.ndarray, radius: int) -> np.ndarray:
    return _morphology(image, cv2.MORPH_ERODE, radius)


def close(image: np.ndarray, radius: int) -> np.ndarray:
    return _morphology(image, cv2.MORPH_CLOSE, radius)


def _morphology(image: np.ndarray, operation: int, radius: int) -> np.ndarray:
    kernel = np.ones((2 * radius + 1,) * 2, np.uint8)
    if image.dtype == bool:
        return cv2.morphologyEx(image.view(np.uint8), operation, kernel).view(bool)
    return cv2.morphologyEx(image, operation, kernel)


def blur(image: np.ndarray, radius: int) -> np.ndarray:
    """The mean within a square of this radius."""
    return cv2.blur(image.astype(np.float32, copy=False), (2 * radius + 1,) * 2)


def hardened(alpha: np.ndarray) -> np.ndarray:
    """A blurred alpha, with a crisp edge where it passes one half."""
    return ((alpha - 0.5) * 6 + 0.5).clip(0, 1)


def subsample(samples: np.ndarray, most: int) -> np.ndarray:
    """Evenly spaced rows, and no more than `most`."""
    return samples[:: len(samples) // most + 1]


def largest_channel(image: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The dot product of colours."""
    product = first * second
    return product[..., 0] + product[..., 1] + product[..., 2]


def length(colours: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(colours, colours))


def commonest(colours: np.ndarray) -> np.ndarray:
    """The (3,) colour that most of (n, 3) are close to."""
    cells = (colours.clip(0, 1) * 15.99).astype(int) @ (256, 16, 1)
    return np.median(colours[cells == np.bincount(cells).argmax()], 0)


def likeness(colours: np.ndarray, samples: np.ndarray, strays: float = 0) -> np.ndarray:
    """(n,) the distance from each colour to the nearest of some samples, passing over a share of stray ones."""
    if not len(samples):
        return np.ones(len(colours), np.float32)
    samples = subsample(samples, MOST_SAMPLES)
    squares, rank = dot(samples, samples) - 2 * colours @ samples.T, int(strays * len(samples))
    nearest = np.partition(squares, rank, 1)[:, rank] if rank else squares.min(1)
    return np.sqrt((nearest + dot(colours, colours)).clip(min=0))


def slope(image: np.ndarray) -> np.ndarray:
    """(h, w): the range of values among each pixel and its neighbours."""
    spread = dilate(image, 1) - erode(image, 1)
    return spread if spread.ndim == 2 else largest_channel(spread)


def pieces(mask: np.ndarray, connectivity: int = 8) -> tuple[np.ndarray, int]:
    """The label of each pixel's connected piece, 0 outside the mask, and the number of labels."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)
    return labels, count


def totals(labels: np.ndarray, count: int, values: np.ndarray | None = None) -> np.ndarray:
    """(count,) sums of `values`, or areas, by label."""
    return np.bincount(labels.ravel(), None if values is None else values.ravel(), count)


def touching(mask: np.ndarray, seeds: np.ndarray, connectivity: int = 8) -> np.ndarray:
    """The pieces of `mask` that hold a seed."""
    labels, count = pieces(mask, connectivity)
    keep = np.zeros(count, bool)
    keep[labels[seeds]] = True
    keep[0] = False
    return keep[labels]


def holes(mask: np.ndarray) -> np.ndarray:
    """What the mask encloses."""
    labels, _ = pieces(np.pad(~mask, 1, constant_values=True), 4)
    return (labels[1:-1, 1:-1] != labels[0, 0]) & ~mask


def hull(mask: np.ndarray) -> np.ndarray:
    filled = np.zeros(mask.shape, np.uint8)
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if outlines:
        cv2.fillConvexPoly(filled, cv2.convexHull(np.concatenate(outlines)), 1)
    return filled.view(bool)


def extent(mask: np.ndarray) -> Rectangle:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return x, y, x + width, y + height


def corners_of(rectangle: Rectangle) -> np.ndarray:
    """(3, 4) columns of x, y and 1, for a 2x3 matrix to move."""
    x0, y0, x1, y1 = rectangle
    return np.array([[x0, x1, x0, x1], [y0, y0, y1, y1], [1, 1, 1, 1]])


def area(rectangle: Rectangle) -> int:
    return max(rectangle[2] - rectangle[0], 0) * max(rectangle[3] - rectangle[1], 0)


def around(boxes: Sequence[Rectangle]) -> Rectangle:
    (x0, y0), (x1, y1) = np.min(boxes, 0)[:2].tolist(), np.max(boxes, 0)[2:].tolist()
    return x0, y0, x1, y1


def grown(rectangle: Rectangle, margin: int, size: tuple[int, int]) -> Rectangle:
    """The rectangle with a margin, kept inside (width, height)."""
    x0, y0, x1, y1 = rectangle
    return max(x0 - margin, 0), max(y0 - margin, 0), min(x1 + margin, size[0]), min(y1 + margin, size[1])


def within(rectangle: Rectangle) -> tuple[slice, slice]:
    return slice(rectangle[1], rectangle[3]), slice(rectangle[0], rectangle[2])


def filled(rectangle: Rectangle, size: tuple[int, int]) -> np.ndarray:
    """A (height, width) mask of the rectangle."""
    mask = np.zeros(size[::-1], bool)
    mask[within(rectangle)] = True
    return mask


def rim(size: tuple[int, int], width: int) -> np.ndarray:
    """A (height, width) mask of the border."""
    return ~filled((width, width, size[0] - width, size[1] - width), size)


def warp(image: np.ndarray, lookup: np.ndarray, size: tuple[int, int], extend: bool = False) -> np.ndarray:
    """A picture of `size`, read through a 2x3 matrix from its pixels to the image's. Outside is 0, or the edge."""
    matrix = np.c_[lookup[:, :2], lookup @ (0.5, 0.5, 1) - 0.5]  # OpenCV's pixel centres are whole numbers.
    border = cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT
    return cv2.warpAffine(image, matrix, size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR, borderMode=border)
