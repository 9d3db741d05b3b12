"""What a video of a scene cannot carry, for `render` and `publish` to say."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from spritecore.media.identity import digest_of
from spritecore.media.sequence import STILL_SUFFIXES
from spritecore.model.scene import Scene

SILENT_SUFFIXES = {"", ".gif", *STILL_SUFFIXES}
"""The first is that of a folder of images."""


def source_problem(scene: Scene) -> str | None:
    """Why the file at the source's path is not the one that the scene was made from, if it is not."""
    source, digest = Path(scene.source or ""), scene.source_facts.digest
    if not source.is_file():
        return "is no longer there"
    return "has been replaced by another file" if digest and digest_of(source) != digest else None


def video_losses(scene: Scene, suffix: str, hide: Sequence[str] = (), sound: bool = True) -> Iterator[str]:
    """A sentence for each."""
    suffix, backmost = suffix.lower(), scene.sprites[0]
    could_sound = sound and not {suffix, Path(scene.source or "").suffix.lower()} & SILENT_SUFFIXES
    if could_sound and (problem := source_problem(scene)):
        yield f"The source, {scene.source}, {problem}, so the video has no sound."
    if suffix in (".mp4", ".mkv"):
        if not backmost.is_background or backmost.name in hide:
            yield "H.264 has no alpha, so what is transparent is black. A .mov or .webm keeps it."
        if scene.width % 2 or scene.height % 2:
            yield "H.264 needs an even size, so the last row or column of pixels is repeated."
