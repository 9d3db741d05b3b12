"""Colour spaces that an ICC profile describes, or that an OpenColorIO configuration names."""

from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import numpy as np

from spritecore.media.gamut import DISPLAY_P3, SRGB_CURVE, Conversion, Space, remembered
from spritecore.model.errors import SpriteError

SWATCHES = (np.indices((5, 5, 5)).T.reshape(1, -1, 3) * 20 + 100).astype(np.uint8)
SWATCHES = np.concatenate([SWATCHES, np.full((1, 16, 3), np.arange(0, 256, 17)[:, None], np.uint8)], 1)
"""Muted colours and greys, on which two conversions are compared."""
ALIKE = 2
"""Levels."""


@lru_cache(4)
def understand(profile: bytes | None) -> Space | Conversion:
    """The profile as a space that a video's tags can name, or else its conversion to sRGB.

    One that is broken, or not for RGB, is taken as sRGB.
    """
    if not profile:
        return Space()
    from PIL import Image, ImageCms

    try:
        transform = ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), "RGB", "RGB")
    except ImageCms.PyCMSError:
        return Space()
    convert = remembered(lambda colours: np.asarray(transform.apply(Image.fromarray(colours[None])))[0])
    for space in (Space(), Space(DISPLAY_P3, SRGB_CURVE)):
        if np.abs(convert(SWATCHES).astype(int) - space.to_srgb()(SWATCHES)).max() <= ALIKE:
            return space
    return convert


def to_srgb(image: np.ndarray, profile: bytes | None) -> np.ndarray:
    found = understand(profile)
    if isinstance(found, Space):
        return image if found.is_srgb else found.to_srgb()(image)
    return found(image)


@dataclass(frozen=True)
class NamedSpace:
    name: str
    config: Path | None = None
    """An OpenColorIO file. By default, the one that the variable OCIO names, or else OpenColorIO's own."""

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        """sRGB uint8 from (h, w, 3) float32."""
        import OpenImageIO as oiio

        buffer = oiio.ImageBuf(np.ascontiguousarray(pixels))
        shown = oiio.ImageBufAlgo.colorconvert(buffer, self.name, "sRGB", colorconfig=str(self.config or ""))
        if shown.has_error:
            raise SpriteError(f"The colour space {self.name!r} cannot be converted to sRGB: {shown.geterror()}")
        return np.asarray(shown.get_pixels(oiio.UINT8))

    def to_srgb(self) -> Conversion:
        return remembered(lambda colours: self.encode(colours[None] / np.float32(255))[0])
