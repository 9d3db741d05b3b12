"""The program of the second Blender, which renders a copy of a scene as PNGs. Its last argument is the order's file.

It runs by itself, without the add-on. Like the core, it prints JSON lines and ends when its standard input does.
"""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

import bpy
import numpy as np


def main(order: dict[str, Any]) -> None:
    bpy.ops.wm.open_mainfile(filepath=order["file"], load_ui=False, use_scripts=order["runs_scripts"])
    scene = bpy.data.scenes[order["scene"], None]
    _restore_painting(order["painted"])
    _leave_out(scene, order["hidden"])
    _write_whole_pngs(scene)
    _suit_compositor(scene, order["colour_space"])
    scene.render.film_transparent |= order["is_transparent"]
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        for index, frame in enumerate(order["frames"]):
            _say(type="progress", stage="Rendering with Blender", fraction=index / len(order["frames"]))
            scene.frame_set(int(frame // 1), subframe=frame % 1)
            bpy.ops.render.render()
            bpy.data.images["Render Result"].save_render(f"{order['folder']}/{index:04}.png", scene=scene)
    if bpy.app.autoexec_fail:
        _say(type="note", message="A driver needs Auto Run Python Scripts, which is off, so it stood still.")
    _say(type="done")


def _restore_painting(painted: dict[str, str]) -> None:
    for image in bpy.data.images:
        if image.name_full in painted:
            image.pixels.foreach_set(np.load(painted[image.name_full]))


def _leave_out(scene: bpy.types.Scene, names: list[str]) -> None:
    """Unlinked and not hidden, since a key would show it again."""
    for each in [each for each in scene.objects if each.name_full in names]:
        for collection in each.users_collection:
            collection.objects.unlink(each)


def _write_whole_pngs(scene: bpy.types.Scene) -> None:
    render, file = scene.render, scene.render.image_settings
    render.resolution_percentage, render.use_crop_to_border, render.use_multiview = 100, False, False
    render.use_persistent_data = True
    if hasattr(file, "media_type"):
        file.media_type = "IMAGE"
    file.file_format = "PNG"
    file.color_mode, file.color_depth, file.compression, file.color_management = "RGBA", "8", 15, "FOLLOW_SCENE"


def _suit_compositor(scene: bpy.types.Scene, colour_space: str) -> None:
    for tree in filter(None, [getattr(scene, "node_tree", None), *bpy.data.node_groups]):
        for node in tree.nodes:
            # It would write over the files of the user's own renders.
            node.mute |= node.bl_idname == "CompositorNodeOutputFile"
            # The video is tagged with the source's primaries, so a wide gamut's values must pass unconverted.
            if getattr(node, "from_color_space", None) == colour_space:
                node.from_color_space = "sRGB"


def _say(**message: Any) -> None:
    # Blender prints to the same pipe, and may be in the middle of a line.
    os.write(1, f"\n{json.dumps(message)}\n".encode())


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        main(json.loads(Path(sys.argv[-1]).read_bytes()))
    except RuntimeError as error:  # how Blender reports a failed render, or a full disk
        _say(type="error", message=f"Blender could not render the scene. {str(error).removeprefix('Error: ').strip()}")
        os._exit(1)
    os._exit(0)  # the bpy wheels may hang at an ordinary exit
