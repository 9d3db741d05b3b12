"""The video of a sprite that has just been solved, and is not yet saved."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from spritecore.model.content import Video


def temporary_video(frames: Iterable[np.ndarray], fps: float) -> Video:
    """Uint8 RGB or straight RGBA frames, streamed to a file that lasts as long as the result refers to it."""
    from spritecore.media.layer_video import write_layer_video  # FFmpeg, which a scene of stills does not need

    folder = tempfile.TemporaryDirectory(prefix="spritecore-")
    return Video(write_layer_video(Path(folder.name), frames, fps), keeper=folder)
