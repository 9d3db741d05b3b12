"""Still images. Arrays are uint8 sRGB with straight alpha: (h, w) grey, (h, w, 3) RGB or (h, w, 4) RGBA."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from spritecore.media import png
from spritecore.media.colour import encode_srgb, unpremultiply
from spritecore.media.gamut import matrix_to_srgb
from spritecore.media.profiles import NamedSpace, to_srgb
from spritecore.model.errors import SpriteError
from spritecore.model.limits import LEAST_FPS, MOST_FPS, MOST_TEXTURE_SIDE

LINEAR = ("Linear Rec.709", "Non-Color")
"""Blender's names for floating-point values that it shows as they are."""


@dataclass(frozen=True)
class Header:
    has_alpha: bool
    is_float: bool
    profile: bytes | None
    """Its ICC profile."""
    fps: float | None
    """An EXR may name the rate of its sequence."""


def encode_png(image: np.ndarray) -> bytes:
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGBA2BGRA if image.shape[2] == 4 else cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", image)[1].tobytes()


def write_png(path: Path, image: np.ndarray) -> None:
    path.write_bytes(encode_png(image))


def read_png(path: Path) -> np.ndarray:
    """(h, w, 4) RGBA in sRGB, whatever the file's channels, depth and ICC profile."""
    return to_srgb(*_read_stored_png(path))


def _read_stored_png(path: Path) -> tuple[np.ndarray, bytes | None]:
    data = path.read_bytes()
    if not data.startswith(png.SIGNATURE):
        raise SpriteError(f"{path} is not a PNG file. Save it again as PNG.")
    width, height = int.from_bytes(data[16:20]), int.from_bytes(data[20:24])
    if max(width, height) > MOST_TEXTURE_SIDE:
        raise SpriteError(f"{path} is {width}x{height}; a texture may be {MOST_TEXTURE_SIDE} pixels a side at most.")
    try:
        return png.decode_png(data), png.profile_of(data)
    except (ValueError, EOFError) as error:
        raise SpriteError(f"{path} is damaged or cut short. Save it again.") from error


def read_header(path: Path) -> Header:
    spec = _open(path).spec()
    profile, (frames, seconds) = spec.getattribute("ICCProfile"), spec.getattribute("FramesPerSecond") or (0, 0)
    fps = frames / seconds if seconds and LEAST_FPS <= frames / seconds <= MOST_FPS else None
    return Header(spec.alpha_channel >= 0, _is_float(spec), None if profile is None else bytes(profile), fps)


def read_image(path: Path, premultiplied: bool | None = None, space: NamedSpace | None = None) -> np.ndarray:
    """(h, w, 4) straight RGBA from a PNG, JPEG, TIFF, EXR or other still. `premultiplied` overrides what it says.

    Whole numbers stay in the file's colour space. Floating-point ones are linear light, unless `space` says what
    they are, and come out in sRGB as Blender's Standard view shows them.
    """
    if path.suffix.lower() == ".png":
        stored = _read_stored_png(path)[0]
        return unpremultiply(stored) if premultiplied else stored
    import OpenImageIO as oiio

    image = _open(path)
    spec = image.spec()
    if max(spec.full_width, spec.full_height) > MOST_TEXTURE_SIDE:
        raise SpriteError(f"{path} is {spec.full_width}x{spec.full_height}, which is too large to read.")
    if premultiplied is None:
        premultiplied = spec.alpha_channel >= 0 and not spec.get_int_attribute("oiio:UnassociatedAlpha")
    is_float = _is_float(spec)  # before reading, which changes it
    kind = oiio.FLOAT if premultiplied or is_float else oiio.UINT8
    # An EXR may store less than it displays: the full region pads it with transparency.
    pixels = image.get_pixels(kind, image.roi_full) if image.read(0, 0, True, kind) else None
    if pixels is None:
        raise SpriteError(f"{path} is damaged, or is not an image: {image.geterror().splitlines()[0]}")
    order = [0, 1, 2] if spec.nchannels >= 3 else [0, 0, 0]
    if spec.alpha_channel < 0:
        pixels = cv2.cvtColor(pixels if spec.nchannels == 3 else pixels[..., order], cv2.COLOR_RGB2RGBA)
    elif (spec.nchannels, spec.alpha_channel) != (4, 3):
        pixels = np.ascontiguousarray(pixels[..., [*order, spec.alpha_channel]])
    if kind == oiio.UINT8:
        return pixels
    cv2.patchNaNs(pixels)
    colour, alpha = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), cv2.extractChannel(pixels, 3)
    if premultiplied and alpha.min() < 1:
        colour = colour / np.maximum(alpha, 1e-6)[..., None]
    straight = _encode(colour, spec, space) if is_float else cv2.convertScaleAbs(colour, alpha=255)
    return cv2.merge([straight, cv2.convertScaleAbs(alpha.clip(0, 1), alpha=255)])


def _open(path: Path) -> Any:
    import OpenImageIO as oiio

    hints = oiio.ImageSpec()
    hints["oiio:UnassociatedAlpha"] = 1  # or straight files are premultiplied on the way in, and lose colour
    return oiio.ImageBuf(str(path), 0, 0, hints)


def _is_float(spec: Any) -> bool:
    return str(spec.format) in ("half", "float")


def _encode(linear: np.ndarray, spec: Any, space: NamedSpace | None) -> np.ndarray:
    if space:
        return encode_srgb(linear) if space.name in LINEAR else space.encode(linear)
    if corners := spec.getattribute("chromaticities"):
        linear = cv2.transform(linear, matrix_to_srgb(tuple(zip(corners[::2], corners[1::2], strict=True))))
    return encode_srgb(linear)
