"""The Python API, which `spritecore` re-exports. A mistake of the caller's input raises SpriteError."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from spritecore.formats import exports, preview, scene_json
from spritecore.formats.staging import check_spared, is_shared, staged, staged_file
from spritecore.job import BoxesOrPath, ClipOrPath, FrameRange, prepare
from spritecore.model.boxes import Box
from spritecore.model.clip import VideoQuality
from spritecore.model.errors import SpriteError
from spritecore.model.names import positions_of
from spritecore.model.scene import Scene
from spritecore.model.settings import Device, Progress, Settings, Silent
from spritecore.model.source import BT601, BT709


def decompose(
    clip: ClipOrPath,
    boxes: BoxesOrPath = (),
    *,
    frames: FrameRange | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> Scene:
    """Split a clip, or its `frames` (first, last), into sprites. With no boxes, the animated elements are found."""
    return prepare(clip, boxes, frames).decompose(settings or Settings(), progress or Silent())


def detect(
    clip: ClipOrPath,
    *,
    frames: FrameRange | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> list[Box]:
    """A box for each animated element, to review before `decompose`."""
    return prepare(clip, (), frames).detect(settings or Settings(), progress or Silent())


def load(folder: str | Path) -> Scene:
    """Read a result folder."""
    return scene_json.load(Path(folder))


def save(
    scene: Scene,
    folder: str | Path,
    *,
    overwrite: bool = False,
    keep_earlier: bool = False,
    with_preview: bool = True,
    source: preview.PreviewSource | None = None,
) -> None:
    """Write a result folder, whole or not at all. `source` saves opening the scene's clip for the preview.

    With `keep_earlier`, a result that is already there is moved aside, and is neither refused nor replaced.
    """
    check_spared(scene.source, Path(folder))
    with staged(Path(folder), overwrite or keep_earlier, keep_earlier) as staging, ThreadPoolExecutor(1) as pool:
        writing = pool.submit(scene_json.write, scene, staging)
        if with_preview:
            preview.write(scene, staging / "preview.png", source or _reopen_source(scene))
        writing.result()


def export(scene: Scene, format: str, folder: str | Path, *, overwrite: bool = False) -> None:
    """Write the scene as "baked", "lottie", "svg", "exr" or "png", whole or not at all."""
    with _staged_deliverable(scene, Path(folder), overwrite) as staging:
        exports.write(scene, format, staging)


def render_frames(
    scene: Scene, frames: Sequence[float] | None = None, *, hide: Sequence[str] = (), device: Device = "auto"
) -> Iterator[np.ndarray]:
    """Frames (all by default; they need not be whole) as (height, width, 4) uint8, without the sprites in `hide`.

    Drawing is done on the CPU, whatever `device` says.
    """
    from spritecore.render.composite import render

    hidden = {position for name in hide for position in positions_of(scene, name)}
    return render(scene, frames, [k for k in range(len(scene.sprites)) if k not in hidden])


def render_video(
    scene: Scene,
    path: str | Path,
    *,
    hide: Sequence[str] = (),
    sound: bool = True,
    quality: VideoQuality = "good",
    overwrite: bool = False,
    rendered: str | Path | None = None,
    device: Device = "auto",
    progress: Progress | None = None,
) -> None:
    """Write a .mp4, .mkv, .mov, .webm or .gif, with the source's sound if that is still there; or folder/####.png.

    `rendered` is a folder of numbered PNGs that another program drew of the scene, to use in place of our drawing.
    """
    from spritecore.formats import movie
    from spritecore.formats.rendered import open_rendered
    from spritecore.media.encodings import check_quality, check_suffix

    check_quality(quality)
    path, progress = Path(path), progress or Silent()
    render: movie.Renderer = partial(render_frames, scene, hide=hide)
    if rendered is not None:
        if hide:
            raise SpriteError("Sprites cannot be hidden in frames that are already rendered.")
        render = open_rendered(Path(rendered), scene)
    if names := movie.frame_names(scene, path.name):
        if is_shared(path.parent):
            raise SpriteError(f"Frames need a folder of their own. Type {path.parent / 'frames' / path.name}.")
        with _staged_deliverable(scene, path.parent, overwrite) as staging:
            movie.write_frames(scene, render, [staging / name for name in names], progress)
        return
    check_suffix(path)
    check_spared(scene.source, path)
    if any(sprite.video and sprite.video.path.resolve() == path.resolve() for sprite in scene.sprites):
        raise SpriteError(f"{path} is one of the scene's video layers. Give the output another name.")
    with staged_file(path, overwrite) as staging:
        movie.write(scene, render, staging, sound, progress, quality)


def _staged_deliverable(scene: Scene, folder: Path, overwrite: bool) -> AbstractContextManager[Path]:
    if (folder / "scene.json").exists():
        raise SpriteError(f"{folder} is a result, which an export or a render never replaces. Name a new folder.")
    check_spared(scene.source, folder)
    return staged(folder, overwrite)


def _reopen_source(scene: Scene) -> preview.PreviewSource | None:
    """None if the clip has been moved, or replaced by another: the preview then goes without it."""
    from spritecore.media.video import open_clip

    if not scene.source:
        return None
    facts = scene.source_facts
    matrix = {BT601: "bt601", BT709: "bt709"}.get(facts.read_matrix) if facts.digest else None
    with suppress(SpriteError, OSError):
        clip = open_clip(scene.source, scene.fps, matrix)
        is_same = facts.digest in ("", clip.facts.digest) and (clip.width, clip.height) == (scene.width, scene.height)
        if is_same and scene.first_frame + scene.frame_count <= clip.frame_count:
            return preview.PreviewSource(clip, scene.first_frame, scene.frame_count)
    return None
