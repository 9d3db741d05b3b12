"""Resampling through affine matrices. Pixel centres are at +0.5, in textures and in frames."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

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


def resample(
    images: Tensor, lookups: np.ndarray, size: tuple[int, int], samples: int = 1, extend: bool = False
) -> Tensor:
    """(n, c, height, width) pictures of `size`, read bilinearly from (n or 1, c, h, w) images.

    `lookups` are (n, 2, 3), from the output's pixels to the image's. Outside it is zero, or its edge if `extend`.
    """
    width, height = size
    to_unit = 2 / np.array(images.shape[:1:-1])[:, None]
    unit = torch.as_tensor(lookups * to_unit - (0, 0, 1), dtype=torch.float32, device=images.device)
    xs = (torch.arange(width * samples, device=images.device) + 0.5) / samples
    ys = (torch.arange(height * samples, device=images.device) + 0.5) / samples
    along = xs[:, None] * unit[:, None, :, 0]
    down = ys[:, None] * unit[:, None, :, 1] + unit[:, None, :, 2]
    grid = (along.flatten(1)[:, None] + down.repeat(1, 1, width * samples)).unflatten(2, (-1, 2))
    padding = "border" if extend else "zeros"
    result = functional.grid_sample(images.expand(len(grid), -1, -1, -1), grid, "bilinear", padding, False)
    return functional.avg_pool2d(result, samples) if samples > 1 else result
