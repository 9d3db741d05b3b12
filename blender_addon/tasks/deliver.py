"""The jobs that take the sprites out of Blender, as edited: render, export and publish."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

import bpy

from ..bridge import result as results
from ..bridge.job import Message
from ..bridge.runner import Outcome, Task, notes_in
from ..importer import writeback
from ..importer.axes import Stage
from ..importer.stored import state
from ..model.errors import SpriteError
from ..sequencer import source
from .handles import scratch_folder


def render(scene: bpy.types.Scene, path: Path, background: bool, overwrite: bool, device: str) -> Task:
    """A video, or numbered PNGs if `path` is as folder/####.png."""
    options = [f"--output={path}", f"--device={device}", *["--no-background"] * (not background)]
    _, notes = yield from _deliver(scene, ["render", *options, *["--overwrite"] * overwrite])
    return Outcome(f"Rendered {(path.parent if path.suffix == '.png' else path).name}", notes, str(path.parent))


def export(scene: bpy.types.Scene, format: str, folder: Path, overwrite: bool) -> Task:
    """In one of the core's formats; or, with "result", as a result folder for its command line."""
    if format == "result":
        results.write_whole(_as_edited(scene), folder)
        return Outcome(f"Exported {folder.name}", writeback.losses(scene), str(folder))
    options = [f"--format={format}", f"--output={folder}", *["--overwrite"] * overwrite]
    _, notes = yield from _deliver(scene, ["export", *options])
    return Outcome(f"Exported {folder.name}", notes, str(folder))


def publish(scene: bpy.types.Scene, root: Path, formats: Sequence[str], plugins: Path | None) -> Task:
    if not formats:
        raise SpriteError("Choose at least one format to publish.")
    options = [f"--to={root}", f"--formats={','.join(formats)}", *([f"--plugins={plugins}"] if plugins else [])]
    state(scene).publish_root = str(root)
    version, notes = yield from _deliver(scene, ["publish", *options])
    return Outcome(f"Published {Path(version).name}", notes, version)


def _deliver(scene: bpy.types.Scene, command: list[str]) -> Generator[list[str], list[Message], tuple[str, list[str]]]:
    """Run a command on the scene. Returns its output's path, and all that could not be carried."""
    losses = writeback.losses(scene)
    with scratch_folder() as folder:
        # A publish records the folder's name.
        result = folder / bpy.path.clean_name(scene.name)
        results.write(_as_edited(scene), result)
        messages = yield [*command, str(result)]
    output = next(message["output"] for message in messages if message["type"] == "done")
    return output, [*losses, *notes_in(messages)]


def _as_edited(scene: bpy.types.Scene) -> results.Result:
    strip = source.source_of(scene)
    result = writeback.to_result(scene, writeback.rendered_sprites(scene), Stage.as_edited(scene))
    # The strip knows where the video is now, if the project has been moved.
    return replace(result, source=str(source.file_of(strip)) if strip else state(scene).source or None)
