"""What the user means by "the strip" and "the sprites", wherever they click."""

import bpy

from ..editing import arrange
from ..importer.scene import is_sprite_scene
from ..importer.stored import state
from ..model.errors import SpriteError
from ..sequencer import showing, source, strips
from ..sequencer.strips import Strip


def edit_scene(context: bpy.types.Context) -> bpy.types.Scene:
    scene = strips.edit_scene(context)
    return state(scene).edit_scene or scene


def source_strip(context: bpy.types.Context) -> Strip | None:
    """The active strip; or, for a result, the strip that it was made from."""
    strip = strips.active(edit_scene(context))
    if strip and strip.type == "SCENE" and is_sprite_scene(strip.scene):
        return source.source_of(strip.scene)
    return strip if source.is_source(strip) else None


def sprite_scene(context: bpy.types.Context) -> bpy.types.Scene | None:
    """The window's scene, the active strip's, or the latest that was made from the active strip."""
    if is_sprite_scene(context.scene):
        return context.scene
    strip = strips.active(edit_scene(context))
    if source.is_source(strip):
        strip = next(reversed(showing.results_of(strip)), None)
    return strip.scene if strip and strip.type == "SCENE" and is_sprite_scene(strip.scene) else None


def active_sprite(context: bpy.types.Context) -> bpy.types.Object | None:
    scene = sprite_scene(context)
    return arrange.active(scene) if scene else None


def need_strip(context: bpy.types.Context) -> Strip:
    if (strip := source_strip(context)) is None:
        raise SpriteError("Select a movie strip or an image sequence in the sequencer.")
    return strip


def need_scene(context: bpy.types.Context) -> bpy.types.Scene:
    if (scene := sprite_scene(context)) is None:
        raise SpriteError("Select a strip that has been decomposed, or its result.")
    return scene
