"""Section 4.3: first matrices from the masks' bounding boxes, and first textures from means over time."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

TEXTURE_SIDE = 100


def _rectangles(masks: Tensor) -> dict[int, tuple[int, int, int, int]]:
    """x, y, width and height on each frame where a sprite's (frames, h, w) masks are not empty."""
    return {t: cv2.boundingRect(mask) for t, mask in enumerate(masks.byte().cpu().numpy()) if mask.any()}  # type: ignore[misc]


def box_matrices(masks: Tensor) -> Tensor:
    """(frames, 2, 3) from texture to frame, both spanning -1..1. Frames with no mask take their neighbours' boxes."""
    count, height, width = masks.shape
    found = _rectangles(masks) or {0: (0, 0, width, height)}
    shares = np.array(list(found.values())) / (width, height, width, height)
    x, y, across, down = (np.interp(range(count), list(found), values) for values in shares.T)
    rows = np.stack([across, 0 * x, 2 * x + across - 1, 0 * y, down, 2 * y + down - 1], -1)
    return torch.tensor(rows, dtype=torch.float32, device=masks.device).view(count, 2, 3)


def _to_texture(image: Tensor) -> Tensor:
    return functional.interpolate(image[None], (TEXTURE_SIDE, TEXTURE_SIDE), mode="bilinear")[0]


def mean_texture(frames: Tensor, masks: Tensor) -> Tensor:
    """(4, 100, 100) straight: the mean of the sprite's boxes, with the mean of its masks as alpha."""
    pictures = torch.cat([frames, masks[:, None]], 1)
    crops = [_to_texture(pictures[t, :, y : y + h, x : x + w]) for t, (x, y, w, h) in _rectangles(masks).items()]
    return torch.stack(crops).mean(0) if crops else _to_texture(pictures[0])


def mean_background(frames: Tensor, masks: Tensor) -> Tensor:
    """(4, 100, 100): each pixel's mean where no sprite covers it, or the mean of those if one always does."""
    bare = ~masks.any(0)[:, None]
    mean = (frames * bare).sum(0) / bare.sum(0)
    mean = torch.where(bare.any(0), mean, mean.nanmean((1, 2), keepdim=True)).nan_to_num(0.5)
    return _to_texture(torch.cat([mean, torch.ones_like(mean[:1])]))
