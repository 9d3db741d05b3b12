"""Finding strips, under the names that each Blender release gives them."""

from typing import Any

import bpy

Strip = Any
"""bpy.types.Strip, which was Sequence before 4.4."""
MOST_CHANNELS = 128
RENAMED = {
    "frame_start": "content_start",
    "frame_offset_start": "left_handle_offset",
    "frame_offset_end": "right_handle_offset",
    "frame_final_start": "left_handle",
    "frame_final_end": "right_handle",
    "animation_offset_start": "content_trim_start",
    "animation_offset_end": "content_trim_end",
}
"""The names before and from 5.2."""


def time(strip: Strip, name: str) -> Any:
    return getattr(strip, _current(strip, name))


def set_time(strip: Strip, name: str, value: int) -> None:
    setattr(strip, _current(strip, name), value)


def _current(strip: Strip, name: str) -> str:
    return RENAMED[name] if hasattr(strip, RENAMED[name]) else name


def span(strip: Strip) -> tuple[int, int]:
    """The first frame that it shows, and the one after its last."""
    return time(strip, "frame_final_start"), time(strip, "frame_final_end")


def set_span(strip: Strip, start: int, end: int) -> None:
    # A handle cannot pass the other one, so the end may have to be set both before and after the start.
    for name, frame in (("frame_final_end", end), ("frame_final_start", start), ("frame_final_end", end)):
        set_time(strip, name, frame)


def edit_scene(context: bpy.types.Context) -> bpy.types.Scene:
    """The scene that the sequencer shows. From 5.0 it need not be the window's."""
    return getattr(context, "sequencer_scene", None) or context.scene


def inside(holder: Any) -> Any:
    """The strips directly in a sequence editor or a meta strip."""
    return holder.strips if hasattr(holder, "strips") else holder.sequences


def every(scene: bpy.types.Scene | None) -> list[Strip]:
    editor = scene.sequence_editor if scene else None
    if not editor:
        return []
    return list(editor.strips_all if hasattr(editor, "strips_all") else editor.sequences_all)


def siblings(scene: bpy.types.Scene, strip: Strip | None) -> Any:
    """The collection that holds the strip; with none, the scene's top level."""
    return inside((strip and strip.parent_meta()) or scene.sequence_editor or scene.sequence_editor_create())


def active(scene: bpy.types.Scene) -> Strip | None:
    return scene.sequence_editor.active_strip if scene.sequence_editor else None


def rate(scene: bpy.types.Scene) -> float:
    return scene.render.fps / scene.render.fps_base
