"""Drawing for code that holds its pictures as the solver does: (4, h, w) premultiplied tensors, from 0 to 1."""

import numpy as np
import torch
from torch import Tensor

from spritecore.render import pixels
from spritecore.render.painting import place


def premultiply(texture: np.ndarray, device: str | torch.device = "cpu") -> Tensor:
    """From (h, w, 4) straight uint8."""
    return _to_planes(pixels.premultiply(texture), device)


def to_straight(planes: Tensor) -> np.ndarray:
    """(h, w, 4) straight uint8."""
    return pixels.to_straight(_from_planes(planes))


def draw(canvas: Tensor, texture: Tensor, matrix: np.ndarray, opacity: float, extend: bool = False) -> None:
    """Lay a texture over a canvas, in place."""
    image = _from_planes(canvas)
    place(image, _from_planes(texture), matrix, float(opacity), extend)
    canvas.copy_(_to_planes(image, canvas.device))


def _to_planes(image: np.ndarray, device: str | torch.device) -> Tensor:
    return torch.tensor(image, device=device).permute(2, 0, 1).contiguous() / 255


def _from_planes(planes: Tensor) -> np.ndarray:
    return (planes.float() * 255).permute(1, 2, 0).cpu().numpy().copy()
