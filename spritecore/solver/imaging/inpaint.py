"""Plausible values for pixels that no frame shows."""

import cv2
import numpy as np

from spritecore.solver.imaging.masks import blur, dilate, length

FULL_WEIGHT = 0.25
"""A pixel of which this share is known takes nothing from the coarser level."""
FEWEST_POINTS, MOST_POINTS = 12, 1500
"""The known pixels that a surface needs, and how many of them are used."""
STIFFNESS = np.diag([0, 1e-5, 1e-5, 1e-3, 1e-3, 1e-3])
"""How firmly a surface's level, slopes and bends are held to 0."""
ROUNDS, INLIER_PERCENT = 8, 40
"""A surface is fitted this many times, each discounting the pixels that are further off than this percentage."""
GRADIENT_TOLERANCE, GRADIENT_SHARE = 0.02, 0.7
"""A hole lies in a gradient if a surface comes within this colour distance of this share of its rim."""
ROUGHNESS_ERROR = 3
"""The error to expect in a hole, as a multiple of how rough its rim is."""


def spread(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Continue a (h, w, c) float32 image smoothly from its (h, w) known pixels, coarse to fine."""
    weight = known.astype(np.float32)[..., None]
    if known.all() or not known.any():
        return image
    levels = [np.concatenate([image * weight, weight], -1)]
    while levels[-1][..., -1].min() <= 0:
        levels.append(cv2.pyrDown(levels[-1]))
    result = levels[-1][..., :-1] / levels[-1][..., -1:]
    for level in levels[-2::-1]:
        coarse = cv2.pyrUp(result, dstsize=level.shape[1::-1]).reshape(*level.shape[:2], -1)
        weight = level[..., -1:]
        gain = 1 / np.maximum(weight, FULL_WEIGHT)
        result = level[..., :-1] * gain + coarse * (1 - weight * gain)
    return result


def smooth_surface(image: np.ndarray, known: np.ndarray, tolerance: float) -> tuple[np.ndarray, float]:
    """A flat colour or gradient through most of the known pixels, and the share of them that it fits."""
    height, width = known.shape
    rows, columns = np.nonzero(known)
    if len(rows) < FEWEST_POINTS:
        return image, 0.0
    stride = len(rows) // MOST_POINTS + 1
    rows, columns = rows[::stride], columns[::stride]
    colours = image[rows, columns]

    def terms(y: np.ndarray, x: np.ndarray) -> np.ndarray:
        x, y = np.broadcast_arrays(np.float32(2 * x / width - 1), np.float32(2 * y / height - 1))
        return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)

    basis = terms(rows, columns).astype(float)
    error = length(colours - np.median(colours, 0))
    for _ in range(ROUNDS):
        weight = 1 / (1 + (error / max(np.percentile(error, INLIER_PERCENT), tolerance / 2)) ** 2) ** 2
        weighted = basis.T * (weight / weight.sum())
        coefficients = np.linalg.solve(weighted @ basis + STIFFNESS, weighted @ colours)
        error = length(colours - basis @ coefficients)
    surface = terms(np.arange(height)[:, None], np.arange(width)) @ coefficients.astype(np.float32)
    return surface.clip(0, 1), float((error < tolerance).mean())


def inpaint(image: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (h, w, 3) image with its unknown pixels filled, and the (h, w) error to expect of each."""
    if known.all() or not known.any():
        return image, np.zeros(known.shape, np.float32)
    rim = dilate(~known, 3) & known
    # Spreading only what a fitted gradient leaves over carries that gradient straight through the hole.
    surface, share = smooth_surface(image, rim, GRADIENT_TOLERANCE)
    trend = surface if share > GRADIENT_SHARE else np.float32(0)
    result = np.where(known[..., None], image, (spread(image - trend, known) + trend).clip(0, 1))
    roughness = length(result - blur(result, 3))
    return result, np.where(known, 0, ROUGHNESS_ERROR * spread(roughness[..., None], rim)[..., 0])
