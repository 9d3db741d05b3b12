"""OpenEXR files with several named parts: half floats in linear light, premultiplied."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import OpenImageIO as oiio

from spritecore.media.colour import decode_srgb

# Only OpenImageIO's older reader hands over compressed pixels as they are, which makes `join_parts` 60 times as fast.
oiio.attribute("openexr:core", 0)

_LEVELS = np.arange(256) / 255
_DECODING = np.stack([*[decode_srgb(_LEVELS)] * 3, _LEVELS], -1)[None].astype(np.float32)


def write_part(
    path: Path, name: str, image: np.ndarray, corner: tuple[int, int], frame_size: tuple[int, int], fps: float
) -> None:
    """A file of one part, from (h, w, 4) uint8 straight sRGB whose top-left `corner` is given in the frame.

    The part is the size of the frame. Blender puts a smaller one in the corner, and crashes if that is the first.
    """
    linear: Any = cv2.LUT(image, _DECODING)
    alpha = cv2.extractChannel(linear, 3)
    linear *= cv2.merge([alpha, alpha, alpha, np.ones_like(alpha)])
    (x, y), pixels = corner, np.zeros((*frame_size[::-1], 4), np.float16)
    pixels[y : y + image.shape[0], x : x + image.shape[1]] = linear
    spec = oiio.ImageSpec(*frame_size, 4, oiio.HALF)
    spec["oiio:subimagename"] = name
    spec["oiio:ColorSpace"] = "lin_rec709"
    spec["compression"] = "zip:1"
    spec.attribute("FramesPerSecond", oiio.TypeRational, Fraction(fps).limit_denominator(1001).as_integer_ratio())
    output: Any = oiio.ImageOutput.create("exr")
    _check(output.open(str(path), spec) and output.write_image(pixels) and output.close(), output, path)


def join_parts(path: Path, parts: Sequence[Path]) -> None:
    """One file from files of one part each. Their pixels are copied as they are, without compressing them again."""
    inputs: list[Any] = [oiio.ImageInput.open(str(part)) for part in parts]
    output: Any = oiio.ImageOutput.create("exr")
    _check(output.open(str(path), tuple(part.spec() for part in inputs)), output, path)
    for position, part in enumerate(inputs):
        _check(position == 0 or output.open(str(path), part.spec(), "AppendSubimage"), output, path)
        _check(output.copy_image(part), output, path)
        part.close()
    _check(output.close(), output, path)


def _check(succeeded: bool, output: oiio.ImageOutput, path: Path) -> None:
    if not succeeded:
        # OpenEXR's message names the staging file, and never the system's reason.
        raise OSError(None, "OpenEXR failed, likely as the disk is full", str(path)) from OSError(output.geterror())
