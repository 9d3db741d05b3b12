"""The demo's last step, run by Blender or with the bpy wheel: `demo_in_blender.py -- EXTENSION.zip FOLDER`."""

import json
import os
import sys
from pathlib import Path

import bpy


def save_demo(package: str, folder: Path) -> None:
    bpy.ops.wm.read_homefile(app_template="Video_Editing", use_factory_startup=True)
    bpy.ops.extensions.package_install_files(filepath=package, repo="user_default", enable_on_install=True)
    scene = bpy.context.scene
    editor = scene.sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    strip = editor.active_strip = strips.new_movie("Sample ad", str(folder / "clip.mp4"), 1, 1)
    scene.render.resolution_x, scene.render.resolution_y = strip.elements[0].orig_width, strip.elements[0].orig_height
    scene.render.fps, scene.frame_end = round(strip.fps), strip.frame_final_duration
    # With its boxes in place, the strip can be decomposed again with one click.
    for box in json.loads((folder / "boxes.json").read_text("utf-8"))["boxes"]:
        bpy.ops.sprites.add_box(frame=box["frame"], box=box["box"], name=box["name"])
        scene.frame_current = 1 + box["frame"]
    bpy.ops.sprites.import_result(directory=str(folder / "sprites"))
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "demo.blend"))


if __name__ == "__main__":
    save_demo(sys.argv[-2], Path(sys.argv[-1]))
    # The 4.x wheels crash or hang at an ordinary exit while an add-on is registered.
    os._exit(0)
