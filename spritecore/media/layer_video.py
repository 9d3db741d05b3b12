"""The file of a scene's video layer. It is rendered again, so it keeps colour at full resolution."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from spritecore.media.encode import peek, write_movie
from spritecore.media.encodings import Encoding

OPAQUE = Encoding("mp4", "libx264", "yuv444p", "aac", {"crf": "18", "preset": "faster", "tune": "psnr", "g": "60"})
"""About a level of mean error, at three or four times the size of a lean source. Rarer keys would slow scrubbing."""
PRORES_QUANTISER = 10
LAMBDA = 118
"""FFmpeg takes a fixed quantiser multiplied by this."""
TRANSPARENT = Encoding(
    "mov",
    "prores_ks",
    "yuva444p10le",
    "pcm_s16le",
    {"profile": "4", "alpha_bits": "8", "flags": "+qscale", "global_quality": str(PRORES_QUANTISER * LAMBDA)},
)
"""VP9 would be a quarter of the size, but Blender 4.2 drops its alpha."""


def write_layer_video(folder: Path, frames: Iterable[np.ndarray], fps: float) -> Path:
    """Stream straight uint8 sRGB frames of any size into the folder: RGB as video.mp4, RGBA as video.mov.

    The second is several times larger, so give RGB frames for a layer that is opaque.
    """
    first, frames = peek(frames)
    encoding = TRANSPARENT if first.shape[2] == 4 else OPAQUE
    path = folder / f"video.{encoding.container}"
    write_movie(path, encoding, frames, fps)
    return path
