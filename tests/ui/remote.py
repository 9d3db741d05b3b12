"""Runs inside a Blender window: evaluates each line of standard input, and answers in a file. See conftest.py."""

import json
import os
import queue
import sys
import threading
import traceback
from pathlib import Path

import bpy

PACKAGE = "bl_ext.user_default.sprite_decompose"
requests = queue.Queue()


def window():
    return bpy.context.window_manager.windows[0]


def module(name):
    return sys.modules[f"{PACKAGE}.{name}"]


def main_area():
    """The sequencer's preview, or the 3D view that has taken its place."""
    areas = window().screen.areas
    shown = (a for a in areas if a.type == "VIEW_3D" or getattr(a.spaces[0], "view_type", "") == "PREVIEW")
    return next(shown, areas[0])


def region(kind):
    return next(each for each in main_area().regions if each.type == kind)


def rectangle(part):
    """Left, top, right and bottom on the screen."""
    return part.x, window().height - part.y - part.height, part.x + part.width, window().height - part.y


def on_screen(x, y):
    """Where a pixel of the frame is shown."""
    scene = window().scene
    x, y = x - scene.render.resolution_x / 2, scene.render.resolution_y / 2 - y
    if main_area().type == "VIEW_3D":
        from bpy_extras.view3d_utils import location_3d_to_region_2d

        shown = region("WINDOW")
        x, y = location_3d_to_region_2d(shown, shown.data, (x / 100, y / 100, 0))
    else:
        shown = region("PREVIEW")
        x, y = shown.view2d.view_to_region(x, y, clip=False)
    return round(shown.x + x), round(window().height - 1 - shown.y - y)


def hovered():
    """The operator of the sidebar's button under the mouse. Blender tells no one where its buttons are."""
    with bpy.context.temp_override(region=region("UI")):
        if not bpy.ops.ui.copy_python_command_button.poll():
            return ""
        bpy.ops.ui.copy_python_command_button()
    return bpy.context.window_manager.clipboard


def serve():
    while not requests.empty():
        path, code = json.loads(requests.get())
        *statements, last = code.strip().splitlines()
        try:
            with bpy.context.temp_override(window=window(), area=main_area()):
                exec("\n".join(statements), globals())
                answer = json.dumps({"value": eval(last, globals())}, default=list)
        except Exception:
            answer = json.dumps({"error": traceback.format_exc()})
        Path(f"{path}.part").write_text(answer)
        Path(f"{path}.part").rename(path)
    return 0.01


bpy.context.preferences.view.show_splash = bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
bpy.ops.extensions.package_install_files(
    filepath=os.environ["SPRITE_EXTENSION_ZIP"], repo="user_default", enable_on_install=True
)
threading.Thread(target=lambda: [requests.put(line) for line in sys.stdin], daemon=True).start()
bpy.app.timers.register(serve, persistent=True)
