"""Still images. Arrays are uint8 sRGB with straight alpha: (h, w) grey, (h, w, 3) RGB or (h, w, 4) RGBA."""

from pathlib import Path

import cv2
import numpy as np

from spritecore.media.colour import encode_srgb
from spritecore.model.errors import SpriteError
from spritecore.model.limits import MOST_TEXTURE_SIDE

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def encode_png(image: np.ndarray) -> bytes:
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGBA2BGRA if image.shape[2] == 4 else cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", image)[1].tobytes()


def write_png(path: Path, image: np.ndarray) -> None:
    path.write_bytes(encode_png(image))


def read_png(path: Path) -> np.ndarray:
    """(h, w, 4) RGBA, whatever the file's channels and depth."""
    data = path.read_bytes()
    if not data.startswith(PNG_SIGNATURE):
        raise SpriteError(f"{path} is not a PNG file. Save it again as PNG.")
    width, height = int.from_bytes(data[16:20]), int.from_bytes(data[20:24])
    if max(width, height) > MOST_TEXTURE_SIDE:
        raise SpriteError(f"{path} is {width}x{height}; a texture may be {MOST_TEXTURE_SIDE} pixels a side at most.")
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise SpriteError(f"{path} is damaged or cut short. Save it again.")
    if image.dtype == np.uint16:
        image = cv2.convertScaleAbs(image, alpha=1 / 257)
    if image.ndim == 2:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2RGBA)
    return cv2.cvtColor(image, cv2.COLOR_BGRA2RGBA if image.shape[2] == 4 else cv2.COLOR_BGR2RGBA)


def read_image(path: Path) -> np.ndarray:
    """(h, w, 4) RGBA from a PNG, JPEG, TIFF, EXR or other still, as Blender's Standard view shows it."""
    if path.suffix.lower() == ".png":
        return read_png(path)
    import OpenImageIO as oiio

    hints = oiio.ImageSpec()
    hints["oiio:UnassociatedAlpha"] = 1  # or straight files are premultiplied on the way in, and lose colour
    image = oiio.ImageBuf(str(path), 0, 0, hints)
    spec = image.spec()
    if max(spec.full_width, spec.full_height) > MOST_TEXTURE_SIDE:
        raise SpriteError(f"{path} is {spec.full_width}x{spec.full_height}, which is too large to read.")
    is_float = spec.format.basetype in (oiio.HALF, oiio.FLOAT)
    is_straight = spec.get_int_attribute("oiio:UnassociatedAlpha") or spec.alpha_channel < 0
    kind = oiio.UINT8 if is_straight and not is_float else oiio.FLOAT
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
    alpha = cv2.extractChannel(pixels, 3)
    if not is_straight and alpha.min() < 1:
        pixels[..., :3] /= np.maximum(alpha, 1e-6)[..., None]
    straight = encode_srgb(pixels) if is_float else cv2.convertScaleAbs(pixels, alpha=255)
    return cv2.insertChannel(cv2.convertScaleAbs(alpha.clip(0, 1), alpha=255), straight, 3)
