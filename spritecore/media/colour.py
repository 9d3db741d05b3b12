"""Between sRGB-encoded and linear light, and between straight and premultiplied alpha."""

import cv2
import numpy as np

_STEPS = (1 << 14) - 1
"""Of linear light. The darkest 8-bit level is five of them."""
_LINEAR = np.arange(_STEPS + 1) / _STEPS
_ENCODED = (255 * np.where(_LINEAR <= 0.0031308, _LINEAR * 12.92, 1.055 * _LINEAR ** (1 / 2.4) - 0.055)).round()


def encode_srgb(linear: np.ndarray) -> np.ndarray:
    """sRGB-encoded uint8 from linear light, which is clipped to 0..1 as Blender's Standard view clips it."""
    steps = linear.clip(0, 1)
    steps *= _STEPS
    return _ENCODED.astype(np.uint8).take(np.rint(steps, steps).astype(np.uint16))


def decode_srgb(encoded: np.ndarray) -> np.ndarray:
    """Linear light from sRGB-encoded values of 0..1."""
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def flatten(image: np.ndarray) -> np.ndarray:
    """(h, w, 3) uint8 from straight RGBA, laid over black."""
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGBA2mRGBA), cv2.COLOR_RGBA2RGB)


def unpremultiply(image: np.ndarray) -> np.ndarray:
    """Straight from premultiplied (h, w, 4) uint8. Colour that a codec has left above its alpha is clipped."""
    return cv2.cvtColor(image, cv2.COLOR_mRGBA2RGBA)


def shows_through(image: np.ndarray) -> bool:
    """Whether (h, w, 4) uint8 has real transparency. Opaque exports often carry an alpha that rounding left at 254."""
    return bool(image[..., 3].min() < 250)
