"""Ways to check a result against its source. They end with a render or a save, so that no output shows them."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..importer import materials, planes
from ..importer.scene import is_sprite_scene
from ..model.errors import SpriteError
from ..sequencer import showing

MARKING = 0.75
"""How strongly invented pixels are tinted."""


def set_view(scene: bpy.types.Scene, view: str) -> None:
    """Show the "RESULT", the "SOURCE" under it, their "DIFFERENCE", or the result with its "INVENTED" pixels marked."""
    shown = showing.strips_of(scene)
    if view in ("SOURCE", "DIFFERENCE") and not shown:
        raise SpriteError(f"{scene.name} has no strip over a source to compare with.")
    for strip in shown:
        strip.mute, strip.blend_type = view == "SOURCE", "DIFFERENCE" if view == "DIFFERENCE" else "ALPHA_OVER"
        strip[showing.CHECKED_AS] = view
    for socket in _tints(scene):
        socket.default_value = MARKING if view == "INVENTED" else 0


def view_of(scene: bpy.types.Scene) -> str:
    shown = showing.strips_of(scene)
    if any(socket.default_value for socket in _tints(scene)):
        return "INVENTED"
    if shown and shown[0].mute:
        return "SOURCE"
    return "DIFFERENCE" if shown and shown[0].blend_type == "DIFFERENCE" else "RESULT"


def _tints(scene: bpy.types.Scene) -> list[Any]:
    return list(filter(None, map(materials.highlight, planes.sprites_in(scene))))


@persistent
def _end_checks(*_: Any) -> None:
    for scene in (each for each in bpy.data.scenes if is_sprite_scene(each) and not each.library):
        checked = [strip for strip in showing.strips_of(scene) if showing.CHECKED_AS in strip]
        tinted = [socket for socket in _tints(scene) if socket.default_value]
        for strip in checked:
            showing.end_check(strip)
        for socket in tinted:
            socket.default_value = 0
        if checked or tinted:
            showing.refresh(scene)


@persistent
def _before_render(scene: bpy.types.Scene, *_: Any) -> None:
    """The sequencer's preview renders a sprite scene too, but not as a job, and there the view must stay."""
    if not is_sprite_scene(scene) or bpy.app.background or bpy.app.is_job_running("RENDER"):
        _end_checks()


def register() -> None:
    bpy.app.handlers.render_init.append(_before_render)
    bpy.app.handlers.save_pre.append(_end_checks)


def unregister() -> None:
    bpy.app.handlers.render_init.remove(_before_render)
    bpy.app.handlers.save_pre.remove(_end_checks)
