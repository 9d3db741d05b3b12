"""Frames that Blender renders, for a scene that the core cannot draw.

A second Blender renders a copy of the scene. So the user goes on working, no edit of theirs reaches the frames
half-way, and none of their settings has to change.
"""

import json
import os
import sys
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np

from ..bridge.job import Message
from ..bridge.runner import Command, notes_in
from ..importer import materials, planes, textures, writeback
from ..importer.axes import Stage
from ..importer.scene import colour_space
from ..importer.stored import state
from ..model.errors import SpriteError
from .handles import scratch_folder


@contextmanager
def frames_folder(output: Path) -> Iterator[Path]:
    """A hidden one on the output's disk. A long clip's frames take gigabytes, and the system's may be in memory."""
    beside = next(parent for parent in output.parents if parent.exists())
    if not beside.is_dir() or not os.access(beside, os.W_OK):
        raise SpriteError(f"Could not write {output}: {beside} is not a folder that you may write to.")
    with tempfile.TemporaryDirectory(prefix=".sprite-frames-", dir=beside, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def render(scene: bpy.types.Scene, frames: Path, background: bool) -> Generator[Command, list[Message], list[str]]:
    """A PNG in the folder for each frame that the core would draw. Returns what there is to tell."""
    if not scene.camera:
        raise SpriteError(f"{scene.name} has no camera, and Blender needs one to render it. Undo its removal.")
    for image in filter(None, map(materials.image_of, planes.sprites_in(scene))):
        if image.is_dirty and image.source == "TILED":
            textures.unpack(image)  # refuses it by name, as a script can read only the first tile's paint
    stage, preferences = Stage.as_edited(scene), bpy.context.preferences
    is_trusted = preferences.filepaths.use_scripts_auto_execute and not preferences.autoexec_paths
    with scratch_folder() as folder:
        order = {
            "file": str(_save_copy(scene, folder / "scene.blend")),
            "scene": scene.name,
            "runs_scripts": is_trusted and not bpy.app.autoexec_fail,
            "painted": _save_painting(folder),
            "hidden": [each.name_full for each in scene.objects if state(each).is_background and not background],
            "is_transparent": not background,
            "colour_space": colour_space(writeback.header(scene, stage).source_facts),
            "frames": stage.frames,
            "folder": str(frames),
        }
        (folder / "order.json").write_text(json.dumps(order), encoding="utf-8")
        # A Blender that is stopped leaves its temporary files behind, so they go where they are cleared up.
        variables = os.environ | dict.fromkeys(("TMPDIR", "TEMP"), str(folder))
        messages = yield Command("Blender", [*_script_command(), str(folder / "order.json")], variables)
    return notes_in(messages)


def _script_command() -> list[str]:
    script = str(Path(__file__).with_name("render_script.py"))
    if not bpy.app.binary_path:  # Blender as a Python module
        return [sys.executable, "-P", script]
    return [bpy.app.binary_path, "--background", "-noaudio", "--python-exit-code", "1", "--python", script, "--"]


def _save_copy(scene: bpy.types.Scene, path: Path) -> Path:
    """The scene and all that it uses, without the tint that marks invented pixels."""
    tints = [(each, each.default_value) for each in map(materials.highlight, planes.sprites_in(scene)) if each]
    try:
        for socket, _ in tints:
            socket.default_value = 0
        bpy.data.libraries.write(str(path), {scene}, path_remap="ABSOLUTE")
    finally:
        for socket, amount in tints:
            socket.default_value = amount
    return path


def _save_painting(folder: Path) -> dict[str, str]:
    """What has been painted since an image was last saved is in no .blend. Gives a file of pixels for each name."""
    files = {}
    for number, image in enumerate(each for each in bpy.data.images if each.is_dirty and each.users):
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        files[image.name_full] = str(folder / f"painted-{number}.npy")
        np.save(files[image.name_full], pixels)
    return files
