"""The jobs that take the sprites out of Blender, as edited: render, export and publish.

The core draws and encodes. Where the scene holds what it cannot draw, Blender renders the frames for it to encode.
An export has no such way out, and names what it leaves behind.
"""

from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ..bridge import result as results
from ..bridge.job import Message
from ..bridge.runner import Command, Outcome, Task, notes_in
from ..importer import materials, textures, videos, writeback
from ..importer.axes import Stage
from ..importer.stored import state
from ..model.errors import SpriteError
from ..model.motion import Motion
from ..model.scene import Sprite
from ..sequencer import showing, source
from . import audit, blender_render
from .handles import scratch_folder

VIDEO_FORMATS = ("mp4", "mkv", "mov", "webm", "gif")
MOST_NAMED = 3
"""Of the reasons why Blender rendered."""
Run = Generator[list[str] | Command, list[Message], tuple[str, list[str]]]
"""Returns the path of the core's output, and what there is to tell."""


def render(scene: bpy.types.Scene, path: Path, background: bool, overwrite: bool, quality: str = "good") -> Task:
    """A video, or numbered PNGs if `path` is as folder/####.png."""
    output = path.parent if path.suffix == ".png" else path
    command = ["render", f"--output={path}", f"--quality={quality}", *["--overwrite"] * overwrite]
    reasons, ungraded = audit.beyond_core(scene, background), _ungraded(scene)
    if reasons:
        _check_output(path, overwrite)
        _, notes = yield from _run_on_frames(scene, _stand_in(scene, background), command, output, background)
    else:
        _, notes = yield from _run(as_edited(scene), scene.name, [*command, *["--no-background"] * (not background)])
    return Outcome(f"Rendered {output.name}{_with_blender(reasons)}", [*ungraded, *notes], str(path.parent))


def export(scene: bpy.types.Scene, format: str, folder: Path, overwrite: bool) -> Task:
    """In one of the core's formats; or, with "result", as a result folder for its command line."""
    result, notes = as_edited(scene), [*left_out(scene, "An export"), *_ungraded(scene)]
    if format == "result":
        results.write_whole(result, folder)
    else:
        options = [f"--format={format}", f"--output={folder}", *["--overwrite"] * overwrite]
        notes += (yield from _run(result, scene.name, ["export", *options]))[1]
    return Outcome(f"Exported {folder.name}", notes, str(folder))


def publish(scene: bpy.types.Scene, root: Path, formats: Sequence[str], plugins: Path | None) -> Task:
    if not formats:
        raise SpriteError("Choose at least one format to publish.")
    exports = [each for each in formats if each not in VIDEO_FORMATS]
    losses = [*(left_out(scene, f"An export ({', '.join(exports)})") if exports else []), *_ungraded(scene)]
    command = ["publish", f"--to={root}", f"--formats={','.join(formats)}", *(f"--left-out={each}" for each in losses)]
    command += [f"--plugins={plugins}"] if plugins else []
    state(scene).publish_root = str(root)
    reasons = audit.beyond_core(scene) if len(exports) < len(formats) else []
    if reasons:
        # The validators want the sprites, but a video can do without one whose own material has no picture.
        has_pictures = all(
            each.type == "FONT" or materials.image_of(each) for each in writeback.rendered_sprites(scene)
        )
        result = as_edited(scene) if exports or has_pictures else _stand_in(scene, True)
        version, notes = yield from _run_on_frames(scene, result, command, root / "version", True)
    else:
        version, notes = yield from _run(as_edited(scene), scene.name, command)
    return Outcome(f"Published {Path(version).name}{_with_blender(reasons)}", notes, version)


def as_edited(scene: bpy.types.Scene, stage: Stage | None = None) -> results.Result:
    _check_videos(scene)
    result = writeback.to_result(scene, writeback.rendered_sprites(scene), stage or Stage.as_edited(scene))
    return replace(result, source=_source_path(scene))


def left_out(scene: bpy.types.Scene, carrier: str) -> list[str]:
    return [f"{carrier} cannot carry {phrase}." for phrase in audit.beyond_core(scene)]


def _ungraded(scene: bpy.types.Scene) -> list[str]:
    return [f"Only Render Animation, in the edit, applies {phrase}." for phrase in showing.grading(scene)]


def _source_path(scene: bpy.types.Scene) -> str | None:
    """The strip knows where the video is now, if the project has been moved."""
    strip = source.source_of(scene)
    return str(source.file_of(strip)) if strip else state(scene).source or None


def _stand_in(scene: bpy.types.Scene, background: bool) -> results.Result:
    """All that the core needs to encode Blender's frames. The sprites may be past writing back."""
    is_opaque = background and not scene.render.film_transparent
    blank = Sprite("Frames", [textures.encode(np.ones((1, 1, 4)))], Motion.of(), is_background=is_opaque)
    return replace(writeback.header(scene, Stage.as_edited(scene)), sprites=[blank], source=_source_path(scene))


def _check_videos(scene: bpy.types.Scene) -> None:
    if missing := videos.missing(scene):
        raise SpriteError(" ".join(missing))


def _check_output(path: Path, overwrite: bool) -> None:
    """The core refuses these too, but it would get to say so only after the long render."""
    if path.suffix == ".png":
        if not overwrite:
            results.check_unused(path.parent)
    elif path.suffix.lower()[1:] not in VIDEO_FORMATS:
        raise SpriteError(f"{path} must end in one of .{', .'.join(VIDEO_FORMATS)}.")
    elif path.exists() and not overwrite:
        raise SpriteError(f"{path} exists already. Name a new file.")


def _with_blender(reasons: list[str]) -> str:
    more = f" and {len(reasons) - MOST_NAMED} more" if len(reasons) > MOST_NAMED else ""
    return f" with Blender, for {', '.join(reasons[:MOST_NAMED])}{more}" if reasons else ""


def _run_on_frames(
    scene: bpy.types.Scene, result: results.Result, command: list[str], output: Path, background: bool
) -> Run:
    _check_videos(scene)
    name = scene.name
    with blender_render.frames_folder(output) as frames:
        blenders_notes = yield from blender_render.render(scene, frames, background)
        written, notes = yield from _run(result, name, [*command, f"--rendered={frames}"])
    return written, [*blenders_notes, *notes]


def _run(result: results.Result, name: str, command: list[str]) -> Run:
    with scratch_folder() as scratch:
        # A publish records the folder's name.
        folder = scratch / bpy.path.clean_name(name)
        results.write(result, folder)
        messages = yield [*command, str(folder)]
    return next(message["output"] for message in messages if message["type"] == "done"), notes_in(messages)
