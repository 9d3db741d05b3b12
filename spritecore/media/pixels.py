"""From a decoded picture to RGB, and the flags that keep FFmpeg's conversions true."""

from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

_UNBIASED = Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
EXACT = Interpolation.BILINEAR | _UNBIASED
"""FFmpeg's default conversion darkens every channel by a level, and makes colour edges blocky."""
SHARP = Interpolation.BICUBIC | _UNBIASED
"""For halving the colour's resolution, which a player blurs once more when it doubles it."""


class Converter:
    """Keeps FFmpeg's tables from one picture to the next. `matrix` overrides the picture's own."""

    def __init__(self, matrix: Colorspace | None) -> None:
        self._matrix = matrix
        self._reformatter = VideoReformatter()
        self._canvas: av.VideoFrame | None = None

    def convert(self, frame: av.VideoFrame, size: tuple[int, int], alpha: bool, flags: Any = EXACT) -> np.ndarray:
        """(height, width, 3 or 4) uint8."""
        # Planar output is twice as fast as packed, interleaving included, and gives the same values.
        layout = "gbrap" if alpha else "gbrp"
        planar = self._reformatter.reformat(frame, *size, layout, self._matrix, interpolation=flags)
        green, blue, red, *rest = map(_view, planar.planes)
        return cv2.merge([red, green, blue, *rest])

    def shrink(self, frame: av.VideoFrame, factor: int) -> np.ndarray:
        """The mean of each factor x factor block, as RGB. Averaging before converting is ten times as fast."""
        width, height = -(-frame.width // factor), -(-frame.height // factor)
        if frame.width % factor or frame.height % factor:
            frame = self._completed(frame, 2 * factor)
        size = frame.width // factor, frame.height // factor
        return np.ascontiguousarray(self.convert(frame, size, False, Interpolation.AREA | _UNBIASED)[:height, :width])

    def _completed(self, frame: av.VideoFrame, multiple: int) -> av.VideoFrame:
        """With its last row and column repeated up to a multiple of the size, so that the blocks stay aligned."""
        size = frame.width + -frame.width % multiple, frame.height + -frame.height % multiple
        canvas = self._canvas = self._canvas or av.VideoFrame(*size, frame.format.name)
        canvas.colorspace, canvas.color_range = frame.colorspace, frame.color_range
        for source, target in zip(map(_view, frame.planes), map(_view, canvas.planes), strict=True):
            height, width = source.shape
            target[:height, :width] = source
            target[:height, width:] = source[:, -1:]
            target[height:] = target[height - 1]
        return canvas


def can_shrink(frame: av.VideoFrame) -> bool:
    return frame.format.name.replace("yuvj", "yuv") in ("yuv420p", "yuv422p", "yuv444p")


def _view(plane: Any) -> np.ndarray:
    """(h, w) uint8, without the padding that ends each row."""
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
