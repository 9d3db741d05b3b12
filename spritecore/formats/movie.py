"""A scene's frames as a video file, with the sound of its source."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from spritecore.media.encode import write_video
from spritecore.media.sound import Sound
from spritecore.model.scene import Scene


def write(scene: Scene, frames: Iterable[np.ndarray], path: Path, sound: bool = True) -> None:
    """In the format that the suffix names. If the source is no longer there, the video is silent."""
    track = None
    if sound and scene.source and Path(scene.source).is_file():
        track = Sound(Path(scene.source), scene.first_frame / scene.fps, scene.frame_count / scene.fps)
    write_video(path, frames, scene.fps, track)
