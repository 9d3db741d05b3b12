"""A scene as a video file with the sound of its source, or as numbered frames."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from spritecore.formats.losses import source_problem
from spritecore.media.encode import write_video
from spritecore.media.gamut import export_conversion
from spritecore.media.images import encode_png
from spritecore.media.sound import Sound
from spritecore.media.threads import ahead, in_threads
from spritecore.media.timing import holds
from spritecore.model.clip import VideoQuality
from spritecore.model.scene import Scene
from spritecore.model.settings import Progress

Renderer = Callable[[Sequence[int]], Iterator[np.ndarray]]
FRAME_PATTERN = re.compile(r"(.*?)(#+|%0?[0-9]?d|[0-9]{3,}(?=[^0-9]*$))([^#%]*\.png)", re.IGNORECASE)
"""A number of one or two digits is more likely a version than a frame."""


def write(
    scene: Scene, render: Renderer, path: Path, sound: bool, progress: Progress, quality: VideoQuality = "good"
) -> None:
    """In the format that the suffix names. If the source is gone or is another file now, the video is silent."""
    track = None
    if sound and scene.source and Path(scene.source).is_file() and not source_problem(scene):
        start = scene.first_frame / scene.fps - scene.sound_delay * scene.sound_speed
        track = Sound(Path(scene.source), start, scene.frame_count / scene.fps, scene.sound_speed)
    samples = _each_picture(scene, render)
    write_video(path, _all_frames(scene, render, progress), scene.fps, track, samples, scene.source_facts, quality)


def frame_names(scene: Scene, name: str) -> list[str] | None:
    """A file name for each frame, if `name` is like shot.####.png, shot.%04d.png or shot.1001.png.

    A pattern takes the numbers of the source, if that was a sequence. A number is that of the first file.
    """
    if not (parts := FRAME_PATTERN.fullmatch(name)):
        return None
    before, digits, after = parts.groups()
    first = int(digits) if digits.isdigit() else scene.source_facts.number_of(scene.first_frame)
    width = int(digits[1:-1] or 1) if digits.startswith("%") else len(digits)
    return [f"{before}{first + frame:0{width}}{after}" for frame in range(scene.frame_count)]


def write_frames(scene: Scene, render: Renderer, files: Sequence[Path], progress: Progress) -> None:
    """As PNG, into a file for each frame."""
    convert = export_conversion(scene.source_facts)

    def write_hold(hold: tuple[np.ndarray, range]) -> None:
        image, indices = hold
        data = encode_png(convert(image) if convert else image)
        for index in indices:
            files[index].write_bytes(data)

    in_threads(write_hold, holds(_all_frames(scene, render, progress)))


def _each_picture(scene: Scene, render: Renderer) -> Iterator[np.ndarray]:
    """For a GIF's palette, which has to hold the colour of a flash too. They are drawn only if they are asked for."""
    for image, _ in holds(ahead(render(range(scene.frame_count)))):
        yield image


def _all_frames(scene: Scene, render: Renderer, progress: Progress) -> Iterator[np.ndarray]:
    for index, frame in enumerate(ahead(render(range(scene.frame_count)))):
        progress.advance("Rendering", index / scene.frame_count)
        yield frame
