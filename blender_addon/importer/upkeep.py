"""Handlers that follow Blender's own commands: Delete, Parent, Duplicate, editing keys, saving and opening."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..model.errors import SpriteError
from . import sampling, videos, wiring
from .scene import follow_backdrop, is_sprite_scene


@persistent
def _follow_edits(scene: bpy.types.Scene, graph: bpy.types.Depsgraph) -> None:
    if graph.mode != "VIEWPORT" or not is_sprite_scene(scene) or scene.library or bpy.app.is_job_running("RENDER"):
        return
    changed = {each.id.original for each in graph.updates}
    moved = {each for each in scene.objects if each in changed or getattr(each.animation_data, "action", 0) in changed}
    moved |= {child for each in moved if each.type == "EMPTY" for child in each.children_recursive}
    wiring.rewire(scene, moved)
    moved &= set(scene.objects)  # a deleted sprite's window has just gone
    with suppress(SpriteError):  # its picture cannot be read
        follow_backdrop(scene)
    sampling.suit_blur(scene, moved)


@persistent
def _take_videos_along(path: str, *_: Any) -> None:
    if path:  # the startup file has none
        videos.take_along(Path(path))


@persistent
def _relink_videos(*_: Any) -> None:
    videos.relink()


HANDLERS = (
    ("depsgraph_update_post", _follow_edits),
    ("save_pre", _take_videos_along),
    *((event, _relink_videos) for event in ("save_post", "save_post_fail", "load_post", "undo_post", "redo_post")),
)


def register() -> None:
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
