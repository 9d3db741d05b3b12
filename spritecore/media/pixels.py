"""From a decoded picture to RGB, and the flags that keep FFmpeg's conversions true."""

from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from spritecore.model.source import BT601, BT709, LUMA_WEIGHTS

_UNBIASED = Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
EXACT = Interpolation.BILINEAR | _UNBIASED
"""FFmpeg's default conversion darkens every channel by a level, and makes colour edges blocky."""
SHARP = Interpolation.BICUBIC | _UNBIASED
"""For halving the colour's resolution, which a player blurs once more when it doubles it."""
LEAST_HD_HEIGHT = 720


def guess_matrix(codec: str, height: int) -> int:
    """What players take an untagged video to use. Browsers take VP8 and VP9 for BT.601 at any size."""
    return BT709 if height >= LEAST_HD_HEIGHT and codec not in ("vp8", "vp9") else BT601


def as_colorspace(matrix: int) -> Colorspace:
    """PyAV has one name for the two tags of BT.601."""
    return Colorspace.ITU601 if matrix == BT601 else Colorspace(matrix)


class Converter:
    """Keeps FFmpeg's tables from one picture to the next. `matrix` is the tag of the one to use."""

    def __init__(self, matrix: int) -> None:
        self._matrix = matrix
        self._reformatter = VideoReformatter()
        self._canvas: av.VideoFrame | None = None

    def convert(self, frame: av.VideoFrame, size: tuple[int, int], alpha: bool, flags: Any = EXACT) -> np.ndarray:
        """(height, width, 3 or 4) uint8."""
        if frame.format.name == "yuv444p" and (frame.width, frame.height) == size and not alpha:
            # With nothing to resample, one matrix does it, at six times FFmpeg's speed. Video layers are like this.
            return cv2.transform(cv2.merge(list(map(_view, frame.planes))), _to_rgb(self._matrix, frame.color_range))
        # Planar output is twice as fast as packed, interleaving included, and gives the same values.
        layout = "gbrap" if alpha else "gbrp"
        planar = self._reformatter.reformat(frame, *size, layout, as_colorspace(self._matrix), interpolation=flags)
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


def _to_rgb(matrix: int, span: int) -> np.ndarray:
    """(3, 4) from (Y, U, V, 1)."""
    red, blue = LUMA_WEIGHTS[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    steps, black = ([255, 255, 255], 0) if span == ColorRange.JPEG else ([219, 224, 224], 16)
    linear = np.linalg.inv(to_yuv) * 255 / steps
    return np.c_[linear, -linear @ [black, 128, 128]]


def can_shrink(frame: av.VideoFrame) -> bool:
    return frame.format.name.replace("yuvj", "yuv") in ("yuv420p", "yuv422p", "yuv444p")


def _view(plane: Any) -> np.ndarray:
    """(h, w) uint8, without the padding that ends each row."""
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
