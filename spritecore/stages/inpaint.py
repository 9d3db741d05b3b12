"""Plausible values for pixels that no frame shows."""

import cv2
import numpy as np

from spritecore.stages.masks import blur, dilate, length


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
        gain = 1 / np.maximum(weight, 0.25)
        result = level[..., :-1] * gain + coarse * (1 - weight * gain)
    return result


def smooth_surface(image: np.ndarray, known: np.ndarray, tolerance: float) -> tuple[np.ndarray, float]:
    """A flat colour or gradient through most of the known pixels, and the share of them that it fits."""
    height, width = known.shape
    rows, columns = np.nonzero(known)
    if len(rows) < 12:
        return image, 0.0
    stride = len(rows) // 1500 + 1
    rows, columns = rows[::stride], columns[::stride]
    colours = image[rows, columns]

    def terms(y: np.ndarray, x: np.ndarray) -> np.ndarray:
        x, y = np.broadcast_arrays(np.float32(2 * x / width - 1), np.float32(2 * y / height - 1))
        return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)

    basis = terms(rows, columns).astype(float)
    error = length(colours - np.median(colours, 0))
    stiffness = np.diag([0, 1e-5, 1e-5, 1e-3, 1e-3, 1e-3])
    for _ in range(8):
        weight = 1 / (1 + (error / max(np.percentile(error, 40), tolerance / 2)) ** 2) ** 2
        weighted = basis.T * (weight / weight.sum())
        coefficients = np.linalg.solve(weighted @ basis + stiffness, weighted @ colours)
        error = length(colours - basis @ coefficients)
    surface = terms(np.arange(height)[:, None], np.arange(width)) @ coefficients.astype(np.float32)
    return surface.clip(0, 1), float((error < tolerance).mean())


def inpaint(image: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (h, w, 3) image with its unknown pixels filled, and the (h, w) error to expect of each."""
    if known.all() or not known.any():
        return image, np.zeros(known.shape, np.float32)
    rim = dilate(~known, 3) & known
    # Spreading only what a fitted gradient leaves over carries that gradient straight through the hole.
    surface, share = smooth_surface(image, rim, 0.02)
    trend = surface if share > 0.7 else np.float32(0)
    result = np.where(known[..., None], image, (spread(image - trend, known) + trend).clip(0, 1))
    roughness = length(result - blur(result, 3))
    return result, np.where(known, 0, 3 * spread(roughness[..., None], rim)[..., 0])
