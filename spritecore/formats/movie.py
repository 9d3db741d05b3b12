"""A scene as a video file with the sound of its source, or as numbered frames."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from spritecore.media.encode import write_video
from spritecore.media.images import encode_png
from spritecore.media.sound import Sound
from spritecore.media.threads import ahead, in_threads
from spritecore.media.timing import holds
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
    write_video(path, _all_frames(scene, render, progress), scene.fps, track, samples)


def write_frames(scene: Scene, render: Renderer, files: Sequence[Path], progress: Progress) -> None:
    """As PNG, into a file for each frame."""

    def write_hold(hold: tuple[np.ndarray, range]) -> None:
        image, indices = hold
        data = encode_png(image)
        for index in indices:
            files[index].write_bytes(data)

    in_threads(write_hold, holds(_all_frames(scene, render, progress)))


def _all_frames(scene: Scene, render: Renderer, progress: Progress) -> Iterator[np.ndarray]:
    for index, frame in enumerate(ahead(render(range(scene.frame_count)))):
        progress.advance("Rendering", index / scene.frame_count)
        yield frame
