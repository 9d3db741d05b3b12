"""A scene as a video file, with the sound of its source."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from spritecore.media.encode import write_video
from spritecore.media.sound import Sound
from spritecore.media.threads import ahead
from spritecore.model.clip import spread
from spritecore.model.scene import Scene
from spritecore.model.settings import Progress

Renderer = Callable[[Sequence[int]], Iterator[np.ndarray]]
PALETTE_FRAMES = 24


def write(scene: Scene, render: Renderer, path: Path, sound: bool, progress: Progress) -> None:
    """In the format that the suffix names. If the source is no longer there, the video is silent."""
    track = None
    if sound and scene.source and Path(scene.source).is_file():
        track = Sound(Path(scene.source), scene.first_frame / scene.fps, scene.frame_count / scene.fps)
    samples = render(spread(scene.frame_count, PALETTE_FRAMES))
    write_video(path, all_frames(scene, render, progress), scene.fps, track, samples)


def all_frames(scene: Scene, render: Renderer, progress: Progress) -> Iterator[np.ndarray]:
    for index, frame in enumerate(ahead(render(range(scene.frame_count)))):
        progress.advance("Rendering", index / scene.frame_count)
        yield frame
