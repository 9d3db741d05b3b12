"""Ways to check a result against its source."""

import bpy

from ..importer import materials, planes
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
    for socket in filter(None, map(materials.highlight, planes.sprites_in(scene))):
        socket.default_value = MARKING if view == "INVENTED" else 0


def view_of(scene: bpy.types.Scene) -> str:
    shown = showing.strips_of(scene)
    if any(socket and socket.default_value for socket in map(materials.highlight, planes.sprites_in(scene))):
        return "INVENTED"
    if shown and shown[0].mute:
        return "SOURCE"
    return "DIFFERENCE" if shown and shown[0].blend_type == "DIFFERENCE" else "RESULT"
