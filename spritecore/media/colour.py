"""Between sRGB-encoded and linear light, and between straight and premultiplied alpha."""

import cv2
import numpy as np


def encode_srgb(linear: np.ndarray) -> np.ndarray:
    """sRGB-encoded 0..1 from linear light, which is clipped to 0..1 as Blender's Standard view clips it."""
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def flatten(image: np.ndarray) -> np.ndarray:
    """(h, w, 3) uint8 from straight RGBA, laid over black."""
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGBA2mRGBA), cv2.COLOR_RGBA2RGB)


def shows_through(image: np.ndarray) -> bool:
    """Whether (h, w, 4) uint8 has real transparency. Opaque exports often carry an alpha that rounding left at 254."""
    return bool(image[..., 3].min() < 250)
