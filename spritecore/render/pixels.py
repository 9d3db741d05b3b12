"""The pictures that drawing works on: (h, w, 4) premultiplied RGBA, sRGB-encoded, from 0 to 255.

An opaque picture is uint8, and any other is float32. So a video's pixels are copied, and never converted, wherever
nothing lies over them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

Rectangle = tuple[int, int, int, int]
"""x0, y0, x1, y1 in whole frame pixels."""


def premultiply(picture: np.ndarray) -> np.ndarray:
    """From (h, w, 3) uint8, or (h, w, 4) uint8 with straight alpha."""
    if picture.shape[2] == 3:
        return cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA)
    picture = np.ascontiguousarray(picture)
    alpha = cv2.extractChannel(picture, 3)
    if alpha.min() == 255:
        return picture
    weights = cv2.merge([alpha, alpha, alpha, np.full_like(alpha, 255)])
    return cv2.multiply(picture, weights, scale=1 / 255, dtype=cv2.CV_32F)


def to_straight(pixels: np.ndarray) -> np.ndarray:
    """(h, w, 4) uint8 with straight alpha."""
    if pixels.dtype == np.uint8:
        return pixels
    alpha = np.maximum(cv2.extractChannel(pixels, 3), 1e-4)
    return cv2.divide(pixels, cv2.merge([alpha, alpha, alpha, np.full_like(alpha, 255)]), scale=255, dtype=cv2.CV_8U)


def on_each_channel(plane: np.ndarray) -> np.ndarray:
    """(h, w, 4) from (h, w). Arithmetic with it is several times as fast as broadcasting over so short an axis."""
    return cv2.merge([plane] * 4)


def overlap(first: Rectangle, second: Rectangle) -> Rectangle | None:
    x0, y0 = max(first[0], second[0]), max(first[1], second[1])
    x1, y1 = min(first[2], second[2]), min(first[3], second[3])
    return (x0, y0, x1, y1) if x0 < x1 and y0 < y1 else None


def within(box: Rectangle, corner: tuple[int, ...]) -> tuple[slice, slice]:
    """The box's rows and columns, in a picture whose top-left corner is at this pixel of the frame."""
    return slice(box[1] - corner[1], box[3] - corner[1]), slice(box[0] - corner[0], box[2] - corner[0])


@dataclass(frozen=True, eq=False)
class Patch:
    """A sprite as it lies in the frame."""

    box: Rectangle
    pixels: np.ndarray
    """Premultiplied, and the size of the box."""
    opacity: float = 1.0
    """Kept apart from the pixels, so that a fade draws nothing again."""

    def hides(self, box: Rectangle) -> bool:
        return self.pixels.dtype == np.uint8 and self.opacity == 1 and overlap(self.box, box) == box

    def lay_over(self, canvas: np.ndarray, corner: tuple[int, ...] = (0, 0)) -> None:
        """In place, on a premultiplied picture whose top-left corner is at this pixel of the frame."""
        x, y = corner[:2]
        if shared := overlap(self.box, (x, y, x + canvas.shape[1], y + canvas.shape[0])):
            above, below = self.pixels[within(shared, self.box)], canvas[within(shared, corner)]
            clear = 1 - cv2.extractChannel(above, 3) * np.float32(self.opacity / 255)
            behind = cv2.multiply(below, on_each_channel(clear), dtype=cv2.CV_32F)
            depth = cv2.CV_8U if canvas.dtype == np.uint8 else cv2.CV_32F
            cv2.addWeighted(above, self.opacity, behind, 1, 0, dst=below, dtype=depth)

    def straight(self) -> np.ndarray:
        """(h, w, 4) uint8 with straight alpha, faded."""
        return to_straight(self.pixels if self.opacity == 1 else self.pixels * np.float32(self.opacity))
