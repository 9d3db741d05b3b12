"""Reading and writing scattered pixels, and the rectangles that hold them."""

import cv2
import numpy as np

from spritecore.solver.imaging.masks import Rectangle, dilate, grown

ROW = 1024
"""OpenCV reads at a grid of places, of a limited width, so a list of places is folded into rows of this length."""


def write(pixels: np.ndarray, places: np.ndarray, colours: np.ndarray) -> None:
    words = np.empty((len(places), 4), np.uint8)
    for channel, levels in enumerate(colours):
        words[:, channel] = (levels + 0.5).clip(0, 255)
    pixels.view(np.uint32).ravel()[places] = words.view(np.uint32).ravel()


def planes(colours: np.ndarray) -> np.ndarray:
    """(3, n) float32, from the first three columns of (n, 4)."""
    return np.ascontiguousarray(colours[:, :3].T, np.float32)


def interpolate(image: np.ndarray, points: np.ndarray, kernel: int = cv2.INTER_LINEAR) -> np.ndarray:
    """(c, n) float32 values of a (h, w, c) image at (2, n) x and y, where pixel centres are whole numbers."""
    count = points.shape[1]
    x, y = np.pad(points, ((0, 0), (0, ROW - count % ROW))).reshape(2, -1, ROW)
    values = cv2.remap(image, x, y, kernel, borderMode=cv2.BORDER_REPLICATE)
    return np.ascontiguousarray(values.reshape(-1, image.shape[2])[:count].T, np.float32)


def neighbourhoods(mask: np.ndarray, margin: int) -> list[Rectangle]:
    """Rectangles that do not overlap, and hold all of a (h, w) mask or alpha with a margin or more round it."""
    cell = max(margin // 2, 1)
    size = mask.shape[1], mask.shape[0]
    square = np.ones((cell, cell), np.uint8)
    touched = cv2.dilate(mask.view(np.uint8), square, anchor=(0, 0))[::cell, ::cell] > 0
    cells = dilate(touched.view(np.uint8), -(-margin // cell))
    while True:
        boxes = cv2.connectedComponentsWithStats(cells)[2][1:].tolist()
        if all(area == width * height for _, _, width, height, area in boxes):
            return [grown((x * cell, y * cell, (x + w) * cell, (y + h) * cell), 0, size) for x, y, w, h, _ in boxes]
        for x, y, width, height, _ in boxes:
            cells[y : y + height, x : x + width] = 1
