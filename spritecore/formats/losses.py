"""What a video of a scene cannot carry, for `render` and `publish` to say."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from spritecore.media.sequence import STILL_SUFFIXES
from spritecore.model.scene import Scene

SILENT_SUFFIXES = {"", ".gif", *STILL_SUFFIXES}
"""The first is that of a folder of images."""


def video_losses(scene: Scene, suffix: str, hide: Sequence[str] = (), sound: bool = True) -> Iterator[str]:
    """A sentence for each."""
    suffix, backmost = suffix.lower(), scene.sprites[0]
    source = Path(scene.source) if scene.source and sound else None
    if source and not source.exists() and not {suffix, source.suffix.lower()} & SILENT_SUFFIXES:
        yield f"The source, {source}, is no longer there, so the video has no sound."
    if suffix in (".mp4", ".mkv"):
        if not backmost.is_background or backmost.name in hide:
            yield "H.264 has no alpha, so what is transparent is black. A .mov or .webm keeps it."
        if scene.width % 2 or scene.height % 2:
            yield "H.264 needs an even size, so the last row or column of pixels is repeated."
