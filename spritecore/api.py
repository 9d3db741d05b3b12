"""The Python API, which `spritecore` re-exports. A mistake of the caller's input raises SpriteError."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from spritecore.formats import exports, preview, scene_json
from spritecore.formats.staging import check_spared, staged, staged_file
from spritecore.job import BoxesOrPath, ClipOrPath, FrameRange, prepare
from spritecore.model.boxes import Box
from spritecore.model.errors import SpriteError
from spritecore.model.names import positions_of
from spritecore.model.scene import Scene
from spritecore.model.settings import Device, Progress, Settings, Silent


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
    """Frames (all by default; they need not be whole) as (height, width, 4) uint8, without the sprites in `hide`."""
    hidden = {position for name in hide for position in positions_of(scene, name)}
    from spritecore.device import choose_device, stream_on
    from spritecore.render.composite import render

    shown = [k for k in range(len(scene.sprites)) if k not in hidden]
    frames = range(scene.frame_count) if frames is None else frames
    return stream_on(choose_device(device), frames, lambda times, where: render(scene, times, shown, where))


def render_video(
    scene: Scene,
    path: str | Path,
    *,
    hide: Sequence[str] = (),
    sound: bool = True,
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
    from spritecore.media.encode import check_suffix

    path, progress = Path(path), progress or Silent()
    render: movie.Renderer = partial(render_frames, scene, hide=hide, device=device)
    if rendered is not None:
        if hide:
            raise SpriteError("Sprites cannot be hidden in frames that are already rendered.")
        render = open_rendered(Path(rendered), scene)
    if pattern := re.fullmatch(r"(.*?)(#+)([^#]*\.png)", path.name, re.IGNORECASE):
        with _staged_deliverable(scene, path.parent, overwrite) as staging:
            files = [staging / f"{pattern[1]}{k:0{len(pattern[2])}}{pattern[3]}" for k in range(scene.frame_count)]
            movie.write_frames(scene, render, files, progress)
        return
    check_suffix(path)
    check_spared(scene.source, path)
    if any(sprite.video and sprite.video.path.resolve() == path.resolve() for sprite in scene.sprites):
        raise SpriteError(f"{path} is one of the scene's video layers. Give the output another name.")
    with staged_file(path, overwrite) as staging:
        movie.write(scene, render, staging, sound, progress)


def _staged_deliverable(scene: Scene, folder: Path, overwrite: bool) -> AbstractContextManager[Path]:
    if (folder / "scene.json").exists():
        raise SpriteError(f"{folder} is a result, which an export or a render never replaces. Name a new folder.")
    check_spared(scene.source, folder)
    return staged(folder, overwrite)


def _reopen_source(scene: Scene) -> preview.PreviewSource | None:
    """None if the clip has been moved, or replaced by another: the preview then goes without it."""
    from spritecore.media.video import open_clip

    with suppress(SpriteError, OSError):
        clip = open_clip(scene.source, scene.fps) if scene.source else None
        last = scene.first_frame + scene.frame_count
        if clip and (clip.width, clip.height) == (scene.width, scene.height) and last <= clip.frame_count:
            return preview.PreviewSource(clip, scene.first_frame, scene.frame_count)
    return None
